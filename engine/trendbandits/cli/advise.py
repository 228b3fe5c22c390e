"""`trendbandits advise`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from trendbandits import saving
from trendbandits.advice import Advice
from trendbandits.cli import columns, options, output, splits
from trendbandits.data.log import Log
from trendbandits.data.trend_fit import fit_trend
from trendbandits.model.problem import require_successes
from trendbandits.model.validation import Count, LongHorizon, checked
from trendbandits.runtime import limits
from trendbandits.scenario.advice import AdviceView, History
from trendbandits.scenario.fitted import from_fit
from trendbandits.scenario.logs import Logged, with_log
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.outlook import outlook
from trendbandits.words import chance_among, listing


def advise(
    file: options.ProblemFile = None,
    logs: Annotated[
        list[Path] | None,
        typer.Option(
            "--log",
            metavar="FILE",
            help="A CSV, text or .xlsx file with the pulls so far. Repeat it for a log in parts.",
        ),
    ] = None,
    arm_column: columns.ArmColumn = None,
    outcome_column: columns.OutcomeColumns = None,
    count_column: columns.CountColumns = None,
    successes_column: columns.SuccessesColumns = None,
    failures_column: columns.FailuresColumns = None,
    amount_column: columns.AmountColumns = None,
    mean_column: columns.MeanColumns = None,
    sd_column: columns.SdColumns = None,
    time_column: columns.TimeColumn = None,
    user_column: columns.UserColumn = None,
    exposure_column: columns.ExposureColumn = None,
    cumulative: columns.Cumulative = None,
    day_first: columns.DayFirst = None,
    summaries: columns.Summaries = True,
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
        typer.Option(
            min=1,
            max=limits.MAX_ARMS,
            help="How many arms there are, if some are not in the log yet.",
        ),
    ] = None,
    batch: options.Batch = None,
    delay: options.Delay = None,
    floor: options.Floor = None,
    pending: Annotated[
        list[str] | None,
        typer.Option(
            metavar="N,N,…|CSV",
            help="Each arm's pulls whose outcomes have not come, or the CSV file of such a split. "
            "Repeat for more.",
        ),
    ] = None,
    gains: Annotated[
        bool, typer.Option(help="In batches, simulate what the advice gains, and when to stop.")
    ] = True,
    split_file: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the split to this CSV file.")
    ] = None,
    trends: options.Trends = None,
    priors: options.Priors = None,
    trend_scales: options.WhatTrendScales = None,
    as_json: options.Json = False,
) -> None:
    """Say which arm to pull next, or how to split the next batch.

    The past comes from --log, from --successes and --failures, or from the scenario's Advice tab.
    It prints each arm's chance of being the best, and the expected reward lost by pulling it now.
    With --batch it prints each arm's pulls in the next batch, and what that split gains. Arms count
    from 1.

    \b
    trendbandits advise --successes 3,9 --failures 2,5 --remaining 40
    trendbandits advise --log days.csv --remaining 400000 --batch 20000 -o split.csv
    """
    base = options.scenario(file) if file else None
    described = max(len(base.problem.arms) if base else 0, len(trends or ()), len(priors or ()))
    stated = arms or (described if described > 1 else None)
    has_counts = successes is not None or failures is not None

    def design(count: int, of_amounts: bool = False) -> Scenario:
        problem = options.problem(
            base.problem if base else None,
            arms=count,
            horizon=1,
            trends=trends,
            priors=None if of_amounts else priors,  # those follow the log, which sets its own
            trend_scales=trend_scales,
            batching=options.Batching(floor=0.0),  # a log may yet add arms
        )
        if base is None:
            return Scenario(problem=problem)
        # A trend that was typed here is no longer the file's fitted one.
        return Scenario(name="" if trends else base.name, problem=problem, advice=base.advice)

    notes: list[str] = []
    if logs and not has_counts:
        log = columns.read(
            logs,
            arm=arm_column,
            outcome=outcome_column,
            count=count_column,
            successes=successes_column,
            failures=failures_column,
            amount=amount_column,
            mean=mean_column,
            sd=sd_column,
            time=time_column,
            user=user_column,
            exposure=exposure_column,
            cumulative=cumulative,
            day_first=day_first,
            summaries=summaries,
        )
        if log.exposure is not None and not (base or trends):
            # Users' views matter only through a trend, so one is fitted to them.
            with output.progress_bar("Fitting") as progress:
                fit = fit_trend(log, progress=progress)
            base = from_fit(fit)
            notes.append(f"The advice is for one new user. {fit.verdict()}")
        else:
            notes += log.notes
        designed = design(stated or len(log.names), log.has_amounts)
        now = _with_log(designed, log, stated, columns.called(logs), notes)
        if log.has_amounts and priors:
            now = now.replace(problem=options.with_priors(now.problem, priors))
    elif base is not None and not has_counts:
        now = design(len(base.problem.arms))
    else:
        typed = _typed(successes, failures, stated, has_log=bool(logs))
        now = design(len(typed)).replace(advice=AdviceView(arms=typed))
        require_successes(now.problem, "--successes and --failures are for arms with")

    now = _in_batches(now, base, options.Batching(batch, delay, floor), pending)
    if split_file is not None:
        if not now.problem.in_batches:
            raise ValueError("output: only a batch has a split to write; give --batch")
        saving.check_output(split_file, *filter(None, [file, *(logs or ())]))
    left = _rounds_left(base, horizon, remaining, played=now.advice.played(now.problem))
    now = now.replace(advice=now.advice.replace(remaining=left))
    with output.progress_bar("Solving") as progress:
        advice = outlook(now.problem, now.advice, progress=progress, gains=gains).advice
    if split_file is not None:
        saving.save(split_file, splits.to_csv(now.advice.names(now.problem), advice).encode())
    _print(now, replace(advice, warnings=(*notes, *advice.warnings)), as_json=as_json)


def _in_batches(
    now: Scenario, base: Scenario | None, batching: options.Batching, pending: list[str] | None
) -> Scenario:
    """With the schedule and the pending pulls that the options give, or else the file."""
    problem = replace(now.problem, **batching.over(base.problem if base else None))
    if not pending:
        return now.replace(problem=problem)
    if not problem.in_batches:
        raise ValueError("pending: outcomes come late only in batches; give --batch or --delay")
    counts = splits.pending(pending, now.advice.names(problem))
    pairs = zip(now.advice.histories(problem), counts, strict=True)
    histories = [history.replace(pending=count) for history, count in pairs]
    return now.replace(problem=problem, advice=now.advice.replace(arms=histories))


def _print(scenario: Scenario, advice: Advice, *, as_json: bool) -> None:
    names = scenario.advice.names(scenario.problem)
    arms: list[dict[str, Any]] = [
        {
            "name": names[k],
            **history.in_columns(scenario.problem),
            "chance_best": advice.chance_best[k],
            **_advised(advice, k, history),
        }
        for k, history in enumerate(scenario.advice.histories(scenario.problem))
    ]
    if as_json:
        batched: dict[str, Any] = {"split": advice.split} if advice.split else {}
        if advice.prospects:
            batched |= splits.as_fields(advice.prospects)
        output.print_json(
            arm=advice.arm + 1,
            best_arms=[arm + 1 for arm in advice.best_arms],
            method=advice.method,
            reason=advice.reason,
            remaining=advice.remaining,
            warnings=advice.warnings,
            arms=arms,
            **batched,
        )
        return
    if advice.split:
        parts = [f"{n:,} to {name}" for name, n in zip(names, advice.split, strict=True) if n]
        output.print_line(f"Give {listing(parts)}.")
    else:
        output.print_line(f"Pull {' or '.join(names[arm] for arm in advice.best_arms)} next.")
    because = f", because {advice.reason}" if advice.reason else ""
    unit = "Pulls" if advice.split else "Rounds"
    typer.echo(f"{unit} left: {advice.remaining:,}. Method: {advice.method}{because}.")
    for warning in advice.warnings:
        typer.echo(f"Note: {warning}")
    typer.echo()
    head = ["arm", *History().in_columns(scenario.problem), "chance of best mean"]
    head += ["pending", "pulls"] if advice.split else ["cost"]
    rows = [arm | {"chance_best": chance_among(arm["chance_best"], len(arms))} for arm in arms]
    output.print_table(head, [list(row.values()) for row in rows])
    if advice.prospects:
        typer.echo()
        splits.print_prospects(names, advice.prospects)


def _advised(advice: Advice, arm: int, history: History) -> dict[str, float]:
    if advice.split:
        return {"pending": history.pending, "pulls": advice.split[arm]}
    return {"cost": advice.cost[arm]}


def _rounds_left(
    base: Scenario | None, horizon: int | None, remaining: int | None, played: int
) -> int:
    if horizon is not None and remaining is not None:
        raise ValueError("horizon: give --horizon or --remaining, not both")
    if horizon is None and base is not None:
        horizon = base.problem.horizon
        remaining = remaining or base.advice.remaining
    if remaining is None:
        if horizon is None:
            raise ValueError("horizon: give --remaining, --horizon or a scenario file")
        if horizon <= played:
            raise ValueError(f"horizon: the pulls so far use up all {horizon:,}; give --remaining")
        remaining = horizon - played
    return checked("remaining", LongHorizon, remaining)


def _typed(
    successes: str | None, failures: str | None, arms: int | None, *, has_log: bool
) -> tuple[History, ...]:
    if has_log or successes is None or failures is None:
        raise ValueError("give either --log, or both --successes and --failures")
    won = checked("successes", tuple[Count, ...], options.listed(successes))
    lost = checked("failures", tuple[Count, ...], options.listed(failures))
    if not len(won) == len(lost) == (arms or len(won)):
        raise ValueError(f"successes, failures: give {arms or 'equally many'} of each, one an arm")
    return tuple(History(successes=s, failures=f) for s, f in zip(won, lost, strict=True))


def _with_log(
    design: Scenario, log: Log, arms: int | None, called: str, notes: list[str]
) -> Scenario:
    merged = with_log(design, Logged.of(log), keep_placeholders=True)
    if arms is not None and merged.added:
        known = design.advice.names(design.problem)
        raise ValueError(
            f"{called}: it has {listing(log.names)}, but the arms are {listing(known)}; "
            "check the spelling, or describe more arms"
        )
    if arms is None and len(merged.scenario.problem.arms) < 2:
        raise ValueError(f"{called}: it shows fewer than two arms; say how many with --arms")
    if log.left_out or merged.dropped or merged.flattened or merged.widened:
        notes.append(f"{log.summary()}. {merged.changes()}".strip())
    return merged.scenario
