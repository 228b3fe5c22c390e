"""`trendbandits advise`."""

from pathlib import Path
from typing import Annotated

import typer

from trendbandits import advice as engine
from trendbandits.cli import options, output
from trendbandits.data.outcomes import Log, read_log
from trendbandits.model.validation import Horizon, checked
from trendbandits.runtime import limits
from trendbandits.scenario.advice import AdviceView, History, Tally
from trendbandits.scenario.model import Scenario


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
        int | None,
        typer.Option(min=1, max=limits.MAX_ARMS, help="How many arms, if the log lacks some."),
    ] = None,
    trends: options.Trends = None,
    priors: options.Priors = None,
    as_json: options.Json = False,
) -> None:
    """Say which arm to pull next, and what choosing another would cost. Arms count from 1.

    \b
    trendbandits advise --successes 3,9 --failures 2,5 --remaining 40
    """
    base = options.scenario(file) if file else None
    described = max(len(base.problem.arms) if base else 0, len(trends or ()), len(priors or ()))
    past = _history(base, log, successes, failures, arms or (described if described > 1 else None))
    count, played = len(past.arms), sum(arm.pulls for arm in past.arms)
    left = _rounds_left(base, horizon, remaining, played)
    problem = options.problem(base.problem if base else None, count, left, trends, priors)
    ahead = past.replace(remaining=left).ahead(problem)  # so that no horizon bounds the past
    with output.progress_bar("Solving") as progress:
        advice = engine.advise(ahead, [0] * count, [0] * count, progress=progress)
    names = [arm.name or f"Arm {k + 1}" for k, arm in enumerate(past.arms)]
    won, lost = [arm.successes for arm in past.arms], [arm.failures for arm in past.arms]
    head = ["name", "successes", "failures", "chance_best", "cost"]
    rows = list(zip(names, won, lost, advice.chance_best, advice.cost, strict=True))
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
    because = f", because {advice.reason}" if advice.reason else ""
    typer.echo(f"Rounds left: {advice.remaining:,}. Method: {advice.method}{because}.\n")
    output.print_table(["arm", "successes", "failures", "chance of best mean", "cost"], rows)


def _rounds_left(
    base: Scenario | None, horizon: int | None, remaining: int | None, played: int
) -> int:
    if horizon is not None and remaining is not None:
        raise ValueError("horizon: give --horizon or --remaining, not both")
    if horizon is None and base is not None:
        horizon, remaining = base.problem.horizon, remaining or base.advice.remaining
    if remaining is None:
        if horizon is None:
            raise ValueError("horizon: give --remaining, --horizon or a scenario file")
        if horizon <= played:
            raise ValueError(f"horizon: {played:,} pulls use up all {horizon:,}; give --remaining")
        remaining = horizon - played
    return checked("remaining", Horizon, remaining)


def _history(
    base: Scenario | None,
    log: Path | None,
    successes: str | None,
    failures: str | None,
    arms: int | None,
) -> AdviceView:
    if successes is None and failures is None:
        if log is not None:
            return AdviceView().with_log(_read(log, arms))
        if base is not None:
            return AdviceView(arms=base.advice.histories(base.problem))
    if log is not None or successes is None or failures is None:
        raise ValueError("give either --log, or both --successes and --failures")
    won = checked("successes", tuple[Tally, ...], options.listed(successes))
    lost = checked("failures", tuple[Tally, ...], options.listed(failures))
    if not len(won) == len(lost) == (arms or len(won)):
        raise ValueError(f"successes, failures: give {arms or 'equally many'} of each, one an arm")
    pairs = zip(won, lost, strict=True)
    return AdviceView(arms=tuple(History(successes=s, failures=f) for s, f in pairs))


def _read(path: Path, arms: int | None) -> Log:
    with path.open("rb") as file:
        content = file.read(limits.MAX_UPLOAD_BYTES + 1)
    try:
        log = read_log(content, arms)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if arms is None and len(log.names) < 2:
        raise ValueError(f"{path}: it shows fewer than two arms; say how many with --arms")
    return log
