"""`trendbandits advise`."""

from pathlib import Path
from typing import Annotated

import typer

import trendbandits as tb
from trendbandits import limits
from trendbandits.cli import options, output
from trendbandits.data.outcomes import read_log
from trendbandits.model.validation import Count, checked


def advise(
    file: options.ProblemFile = None,
    log: Annotated[
        Path | None, typer.Option(help="A CSV file with the arm and outcome of each pull so far.")
    ] = None,
    successes: Annotated[
        str | None, typer.Option(metavar="N,N,…", help="Each arm's successes, in place of a log.")
    ] = None,
    failures: Annotated[
        str | None, typer.Option(metavar="N,N,…", help="Each arm's failures.")
    ] = None,
    horizon: Annotated[int | None, typer.Option(help="All rounds, past and future.")] = None,
    remaining: Annotated[
        int | None, typer.Option(min=1, help="The rounds still to play, in place of --horizon.")
    ] = None,
    arms: Annotated[
        int | None, typer.Option(min=1, help="How many arms, if the log does not show them all.")
    ] = None,
    trends: options.Trends = None,
    priors: options.Priors = None,
    as_json: options.Json = False,
) -> None:
    """Say which arm to pull next, and what choosing another would cost. Arms count from 1.

    \b
    trendbandits advise --successes 3,9 --failures 2,5 --remaining 40
    """
    base = options.scenario(file).problem if file else None
    if horizon is not None and remaining is not None:
        raise ValueError("horizon: give --horizon or --remaining, not both")
    described = max(len(base.arms) if base else 0, len(trends or ()), len(priors or ()))
    names, won, lost = _history(
        log, successes, failures, arms or (described > 1 and described) or None
    )
    if remaining is not None:
        horizon = sum(won + lost) + remaining
    problem = options.problem(base, arms or (None if base else len(won)), horizon, trends, priors)
    with output.progress_bar("Solving") as progress:
        advice = tb.advise(problem, won, lost, progress=progress)
    head = ["name", "successes", "failures", "chance_best", "cost"]
    rows = list(
        zip(names, won, lost, map(float, advice.chance_best), map(float, advice.cost), strict=True)
    )
    if as_json:
        output.print_json(
            arm=advice.arm + 1,
            best_arms=[arm + 1 for arm in advice.best_arms],
            method=advice.method,
            reason=advice.reason,
            remaining=advice.remaining,
            arms=[dict(zip(head, row, strict=True)) for row in rows],
        )
        return
    typer.echo(f"Pull {' or '.join(names[arm] for arm in advice.best_arms)} next.")
    typer.echo(f"Rounds left: {advice.remaining:,}. Method: {advice.method}. {advice.reason}\n")
    output.print_table(["arm", "successes", "failures", "chance of best mean", "cost"], rows)


def _history(
    log: Path | None, successes: str | None, failures: str | None, arms: int | None
) -> tuple[tuple[str, ...], tuple[int, ...], tuple[int, ...]]:
    if log is not None and successes is None and failures is None:
        with log.open("rb") as file:
            content = file.read(limits.MAX_UPLOAD_BYTES + 1)
        try:
            read = read_log(content, arms)
        except ValueError as error:
            raise ValueError(f"{log}: {error}") from None
        if arms is None and len(read.names) < 2:
            raise ValueError(f"{log}: it shows fewer than two arms; say how many with --arms")
        return read.names, read.successes, read.failures
    if log is not None or successes is None or failures is None:
        raise ValueError("give either --log, or both --successes and --failures")
    won = checked("successes", tuple[Count, ...], options.listed(successes))
    lost = checked("failures", tuple[Count, ...], options.listed(failures))
    return tuple(f"Arm {arm + 1}" for arm in range(len(won))), won, lost
