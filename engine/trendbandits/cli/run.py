"""`trendbandits run`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from trendbandits import saving
from trendbandits.cli import options, output
from trendbandits.evaluation import bound
from trendbandits.evaluation.bound import Bound
from trendbandits.evaluation.evaluate import answer_by_run
from trendbandits.evaluation.request import Request
from trendbandits.evaluation.spread import MEASURES
from trendbandits.runtime.control import Control
from trendbandits.scenario import results
from trendbandits.scenario.model import LOCAL_DASHBOARD
from trendbandits.scenario.run import request_of


def run(
    file: options.ScenarioFile,
    policies: options.Policies = None,
    csv: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write every round to this CSV file.")
    ] = None,
    trend_scales: options.WhatTrendScales = None,
    batch: options.Batch = None,
    delay: options.Delay = None,
    floor: options.Floor = None,
    backend: options.BackendChoice = None,
    as_json: options.Json = False,
    spread: Annotated[
        bool, typer.Option("--spread", help=f"Add how single runs vary: {', '.join(MEASURES)}.")
    ] = False,
    link: Annotated[
        bool, typer.Option("--link", help="Also print a link that opens this in the dashboard.")
    ] = False,
    dashboard: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The dashboard that the link points to.")
    ] = LOCAL_DASHBOARD,
) -> None:
    """Evaluate a scenario's policies and rank them by regret.

    It prints each policy's figures after the last round. A policy that is out of reach is named on
    standard error, and the others still run. If the means are drawn from the priors and the optimal
    policy is not evaluated, it also prints a regret that no policy can beat.

    \b
    trendbandits run gear.json --policy optimal --policy ucb1:c=1 -o curves.csv
    """
    batching = options.Batching(batch, delay, floor)
    scenario = options.scenario(file, policies, backend, trend_scales, batching)
    links = {"link": scenario.link(dashboard)} if link else {}
    if csv is not None:
        saving.check_output(csv, file)
    spread = spread or scenario.spread.shown
    request = request_of(scenario, spread=spread)
    curves, skipped = _evaluate(request, scenario.policies)
    least = _bound(request) if bound.stands_in(request, curves) else None
    curves = results.compared(curves, least)
    if csv is not None:
        saving.save(csv, results.curves_csv((scenario, curves)).encode())
    finals = {name: _final(data) for name, data in curves.items()}
    for name, reason in skipped.items():
        output.tell(f"no result for {name}: {reason}")
    for name, data in curves.items():
        if caveat := data["caveat"].item():
            output.tell(f"{name}: {caveat}")
    if as_json:
        output.print_json(
            scenario=scenario.name,
            horizon=scenario.problem.horizon,
            policies=finals,
            skipped=skipped,
            bound=asdict(least) if least else None,
            **links,
        )
        return
    columns = ["regret", "regret_se", "reward", "greedy_gain"]
    if any("behind" in data for data in curves.values()):
        columns += ["behind", "behind_se"]
    if spread:
        columns.extend(MEASURES)
    columns.append("method")
    ranked = sorted(finals, key=lambda name: finals[name]["regret"])
    rows = [[name] + [finals[name][column] for column in columns] for name in ranked]
    output.print_table(["policy", *columns], rows)
    if least:
        output.print_line(
            f"No policy's regret is below {least.regret:.4g} (standard error {least.se:.2g})."
        )
    if link:
        output.print_line(links["link"])


def _evaluate(request: Request, policies: Sequence[str]) -> tuple[dict[str, Any], dict[str, str]]:
    """Each policy's curves, and why any other is out of reach."""
    curves = {}
    skipped = {}
    count = len(policies)
    with output.progress_bar("Evaluating") as progress:
        for k, name in enumerate(policies):
            part = Control(progress).part(k / count, (k + 1) / count)
            try:
                curves[name] = answer_by_run(request, [name], part).isel(policy=0)
            except ValueError as error:
                skipped[name] = str(error)
    if not curves:
        raise ValueError(next(iter(skipped.values()), "policies: choose at least one"))
    return curves, skipped


def _bound(request: Request) -> Bound | None:
    try:
        with output.progress_bar("Finding the bound") as progress:
            return bound.for_request(request, Control(progress))
    except ValueError as error:
        output.tell(f"no bound: {error}")
        return None


def _final(curves: Any) -> dict[str, Any]:
    """The figures after the last round. An exact curve has no standard error, and so gets 0."""
    last = curves.isel(round=-1)
    names = ["regret", "regret_se", "reward", "greedy_gain", "pulls"]
    names += ["method", "oracle", "device", "caveat"]
    if "behind" in last:
        names += ["behind", "behind_se"]
    if "spread_method" in last.coords:
        names += [*MEASURES, "spread_method"]
    return {name: last[name].values.tolist() if name in last else 0.0 for name in names}
