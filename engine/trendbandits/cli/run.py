"""`trendbandits run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from trendbandits import saving
from trendbandits.cli import options, output
from trendbandits.evaluation.spread import MEASURES
from trendbandits.runtime.control import Control
from trendbandits.scenario import results
from trendbandits.scenario import run as engine
from trendbandits.scenario.model import LOCAL_DASHBOARD, Scenario


def run(
    file: options.ScenarioFile,
    policies: options.Policies = None,
    csv: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write every round to this CSV file.")
    ] = None,
    trend_scales: options.TrendScales = None,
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
    """Evaluate a scenario's policies and rank them by their regret after the last round.

    A policy that is out of reach is named on standard error, and the others still run.
    """
    scenario = options.scenario(file, policies, backend, trend_scales)
    links = {"link": scenario.link(dashboard)} if link else {}
    if csv is not None:
        saving.check_output(csv, file)
    spread |= scenario.spread.shown
    curves, skipped = _evaluate(scenario, spread)
    if csv is not None:
        saving.save(csv, results.curves_csv((scenario, curves)).encode())
    finals = {name: _final(data) for name, data in curves.items()}
    for name, reason in skipped.items():
        output.tell(f"no result for {name}: {reason}")
    for name, data in curves.items():
        if caveat := data["caveat"].item():
            output.tell(f"{name}: {caveat}")
    if as_json:
        horizon = scenario.problem.horizon
        output.print_json(
            scenario=scenario.name, horizon=horizon, policies=finals, skipped=skipped, **links
        )
        return
    head = ["regret", "regret_se", "reward", "greedy_gain", *(MEASURES if spread else ()), "method"]
    ranked = sorted(finals.items(), key=lambda item: item[1]["regret"])
    output.print_table(["policy", *head], ([name, *map(f.get, head)] for name, f in ranked))
    if link:
        typer.echo(links["link"])


def _evaluate(scenario: Scenario, spread: bool) -> tuple[dict[str, Any], dict[str, str]]:
    curves, skipped, count = {}, {}, len(scenario.policies)
    with output.progress_bar("Evaluating") as progress:
        for k, name in enumerate(scenario.policies):
            part = Control(progress).part(k / count, (k + 1) / count)
            try:
                curves[name] = engine.run(
                    scenario, [name], spread=spread, progress=part.report
                ).isel(policy=0)
            except ValueError as error:
                skipped[name] = str(error)
    if not curves:
        raise ValueError(next(iter(skipped.values()), "policies: choose at least one"))
    return curves, skipped


def _final(curves: Any) -> dict[str, Any]:
    last, names = curves.isel(round=-1), ["regret", "regret_se", "reward", "greedy_gain", "pulls"]
    names += ["method", "oracle", "device", "caveat"]
    names += [*MEASURES, "spread_method"] if "spread_method" in last.coords else []
    return {name: last[name].values.tolist() if name in last else 0.0 for name in names}
