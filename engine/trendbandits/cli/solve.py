"""`trendbandits solve`."""

from typing import Annotated

import typer

from trendbandits.cli import options, output
from trendbandits.policies.bayesian import NEAR_OPTIMAL
from trendbandits.runtime import limits
from trendbandits.solver import cost, solution


def solve(
    file: options.ProblemFile = None,
    arms: Annotated[int | None, typer.Option(help="How many arms. 2 unless given.")] = None,
    horizon: Annotated[
        int | None, typer.Option(help=f"How many rounds, up to {limits.MAX_HORIZON:,}.")
    ] = None,
    trends: options.Trends = None,
    trend_scales: options.TrendScales = None,
    priors: options.Priors = None,
    backend: options.BackendChoice = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only say what it would take.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Find the expected total reward of the Bayes-optimal policy.

    \b
    trendbandits solve --arms 2 --horizon 60 --trend "1 - 0.8*exp(-n/16)"
    """
    base = options.scenario(file) if file else None
    problem = options.problem(
        base.problem if base else None, arms, horizon, trends, priors, trend_scales
    )
    needs = cost.estimate(problem, keep_policy=False)
    facts: dict[str, object] = {"arms": len(problem.arms), "horizon": problem.horizon}
    facts["states"] = round(needs.states)
    if estimate:
        facts |= {"bytes": round(needs.bytes), "seconds": float(f"{needs.seconds:.2g}")}
    else:
        backend = backend or (base.backend if base else "auto")
        with output.progress_bar("Solving") as progress:
            found = solution.solve(problem, backend, keep_policy=False, progress=progress)
        facts = {
            "value" if found.exact else "estimate": found.value,
            **facts,
            "device": found.device,
        }
        if not found.exact:
            output.tell(NEAR_OPTIMAL)
    if as_json:
        output.print_json(**facts)
    else:
        for name, value in facts.items():
            typer.echo(f"{name:8} {value:,}" if isinstance(value, int) else f"{name:8} {value}")
