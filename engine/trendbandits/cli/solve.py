"""`trendbandits solve`."""

import math
from typing import Annotated

import typer

from trendbandits.cli import options, output
from trendbandits.model.problem import Problem
from trendbandits.policies.bayesian import NEAR_OPTIMAL
from trendbandits.runtime import limits
from trendbandits.solver import solution
from trendbandits.solver.estimate import Estimate
from trendbandits.solver.estimate import estimate as estimate_of


def solve(
    file: options.ProblemFile = None,
    arms: Annotated[int | None, typer.Option(help="How many arms. 2 unless given.")] = None,
    horizon: Annotated[
        int | None,
        typer.Option(
            help=f"How many pulls in all: up to {limits.MAX_HORIZON:,}, or more in batches."
        ),
    ] = None,
    trends: options.Trends = None,
    trend_scales: options.WhatTrendScales = None,
    priors: options.Priors = None,
    batch: options.Batch = None,
    delay: options.Delay = None,
    floor: options.Floor = None,
    backend: options.BackendChoice = None,
    estimate: Annotated[
        bool,
        typer.Option("--estimate", help="Print the states, bytes and seconds, without solving."),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Find the expected total reward of the optimal policy.

    It prints that reward as `value`, averaged over the priors. In batches it also prints how to
    split the first batch.

    \b
    trendbandits solve --arms 2 --horizon 60 --trend "1 - 0.8*exp(-n/16)"
    """
    base = options.scenario(file) if file else None
    problem = options.problem(
        base.problem if base else None,
        arms=arms,
        horizon=horizon,
        trends=trends,
        priors=priors,
        trend_scales=trend_scales,
        batching=options.Batching(batch, delay, floor),
    )
    needs = estimate_of(problem, keep_policy=False)
    if math.isinf(needs.states):
        raise ValueError(
            "horizon: the states are too many to count; shorten the horizon or use fewer arms"
        )
    if estimate:
        facts = _size(problem, needs)
        facts["bytes"] = round(needs.bytes)
        facts["seconds"] = float(f"{needs.seconds:.2g}")
    else:
        facts = _solved(problem, needs, backend or (base.backend if base else "auto"))
    if as_json:
        output.print_json(**facts)
        return
    for name, value in facts.items():
        shown = f"{value:,}" if isinstance(value, int) else value
        output.print_line(f"{name:8} {shown}")


def _size(problem: Problem, needs: Estimate) -> dict[str, object]:
    return {"arms": len(problem.arms), "horizon": problem.horizon, "states": round(needs.states)}


def _solved(problem: Problem, needs: Estimate, backend: str) -> dict[str, object]:
    with output.progress_bar("Solving") as progress:
        found = solution.solve(problem, backend, keep_policy=False, progress=progress)
    if not found.exact:
        output.tell(NEAR_OPTIMAL)
    value_name = "value" if found.exact else "estimate"
    facts = {value_name: found.value, **_size(problem, needs), "device": found.device}
    if problem.in_batches:
        facts["split"] = list(found.first_split)
    return facts
