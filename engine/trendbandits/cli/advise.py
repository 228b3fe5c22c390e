"""`trendbandits advise`."""

from pathlib import Path
from typing import Annotated

import typer

from trendbandits.cli import columns, options, output
from trendbandits.data.log import Log
from trendbandits.model.validation import Count, Horizon, checked
from trendbandits.runtime import limits
from trendbandits.scenario.advice import AdviceView, History
from trendbandits.scenario.logs import histories, with_log
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.outlook import outlook
from trendbandits.words import listing


def advise(
    file: options.ProblemFile = None,
    log: Annotated[
        Path | None, typer.Option(help="A CSV, text or .xlsx file with the pulls so far.")
    ] = None,
    arm_column: columns.ArmColumn = None,
    outcome_column: columns.OutcomeColumn = None,
    count_column: columns.CountColumn = None,
    successes_column: columns.SuccessesColumn = None,
    failures_column: columns.FailuresColumn = None,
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
    trend_scales: options.TrendScales = None,
    as_json: options.Json = False,
) -> None:
    """Say which arm to pull next, and what choosing another would cost. Arms count from 1.

    \b
    trendbandits advise --successes 3,9 --failures 2,5 --remaining 40
    """
    base = options.scenario(file) if file else None
    described = max(len(base.problem.arms) if base else 0, len(trends or ()), len(priors or ()))
    stated = arms or (described if described > 1 else None)

    def design(count: int) -> Scenario:
        given = base.problem if base else None
        problem = options.problem(given, count, 1, trends, priors, trend_scales)
        return Scenario(problem=problem, advice=base.advice if base else AdviceView())

    if log is not None and successes is None and failures is None:
        found = columns.read(
            log,
            arm=arm_column,
            outcome=outcome_column,
            count=count_column,
            successes=successes_column,
            failures=failures_column,
        )
        now = _with_log(design(stated or len(found.names)), found, stated, log)
    elif base is not None and successes is None and failures is None:
        now = design(len(base.problem.arms))
    else:
        typed = _typed(log, successes, failures, stated)
        now = design(len(typed)).replace(advice=AdviceView(arms=typed))
    problem, past = now.problem, now.advice.replace(arms=now.advice.histories(now.problem))
    left = _rounds_left(base, horizon, remaining, past.played(problem))
    with output.progress_bar("Solving") as progress:
        advice = outlook(problem, past.replace(remaining=left), progress=progress).advice
    names = past.names(problem)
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
            raise ValueError(f"horizon: the pulls so far use up all {horizon:,}; give --remaining")
        remaining = horizon - played
    return checked("remaining", Horizon, remaining)


def _typed(
    log: Path | None, successes: str | None, failures: str | None, arms: int | None
) -> tuple[History, ...]:
    if log is not None or successes is None or failures is None:
        raise ValueError("give either --log, or both --successes and --failures")
    won = checked("successes", tuple[Count, ...], options.listed(successes))
    lost = checked("failures", tuple[Count, ...], options.listed(failures))
    if not len(won) == len(lost) == (arms or len(won)):
        raise ValueError(f"successes, failures: give {arms or 'equally many'} of each, one an arm")
    return tuple(History(successes=s, failures=f) for s, f in zip(won, lost, strict=True))


def _with_log(design: Scenario, log: Log, arms: int | None, path: Path) -> Scenario:
    merged = with_log(design, histories(log))
    if arms is not None and merged.added:
        known = design.advice.names(design.problem)
        raise ValueError(
            f"{path}: it has {listing(log.names)}, but the arms are {listing(known)}; "
            "check the spelling, or describe more arms"
        )
    if arms is None and len(merged.scenario.problem.arms) < 2:
        raise ValueError(f"{path}: it shows fewer than two arms; say how many with --arms")
    if log.left_out or merged.dropped:
        output.tell(f"{path}: {log.summary()}. {merged.changes()}".strip())
    return merged.scenario
