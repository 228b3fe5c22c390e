"""`trendbandits sweep`."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import typer

from trendbandits import saving
from trendbandits.cli import options, output
from trendbandits.evaluation.spread import MEASURES
from trendbandits.model.rounding import only_rounding
from trendbandits.runtime.control import Control
from trendbandits.scenario import files
from trendbandits.sweeps import journal
from trendbandits.sweeps.axes import with_axes
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.points import Point
from trendbandits.sweeps.run import stream
from trendbandits.words import counted

_PRINTED_POINTS = 50


def sweep(
    file: options.ScenarioFile,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FIRST:LAST:STEPS",
            help="A parameter to vary, in place of the scenario's. Give one or two. "
            "NAME is horizon, mean, alpha, beta, batch, delay, floor, a trend's parameter or a "
            "policy's setting. mean@2 varies arm 2 alone.",
        ),
    ] = None,
    policies: options.Policies = None,
    csv: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The CSV file. SCENARIO-sweep.csv unless given."),
    ] = None,
    measure: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"What to print, in place of the scenario's: regret, loss, {', '.join(MEASURES)}. "
            "Any of the last four adds all four to the file.",
        ),
    ] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Overwrite the CSV file.")] = False,
    scheduler: options.Scheduler = None,
    trend_scales: options.WhatTrendScales = None,
    batch: options.Batch = None,
    delay: options.Delay = None,
    floor: options.Floor = None,
    backend: options.BackendChoice = None,
    as_json: options.Json = False,
) -> None:
    """Evaluate a scenario over one or two parameters.

    It prints each policy's final regret, or another measure, at each point. Each point goes into
    the CSV file as it finishes. After an interruption the same command goes on where it stopped.

    \b
    trendbandits sweep gear.json --vary horizon=10:100:10 --vary mean@1=0.1:0.9:9
    """
    batching = options.Batching(batch, delay, floor)
    scenario = options.scenario(file, policies, backend, trend_scales, batching)
    scenario = with_axes(scenario, vary or ())
    if measure:
        scenario = scenario.replace(sweep=scenario.sweep.replace(measure=measure))
    grid = Grid(scenario)
    stem = "link" if files.is_link(file) else file.stem
    path = csv or Path(f"{stem}-sweep.csv")
    saving.check_output(path, file)
    log = journal.Journal(path, grid, restart=restart)
    resumed = len(log.points)
    try:
        with output.progress_bar(counted(grid.size, "point")) as progress:
            control = Control(progress)
            for point in stream(grid, control=control, done=log.points, scheduler=scheduler):
                log.add(point)
    except KeyboardInterrupt:
        stopped = f"stopped at {len(log.points):,} of {counted(grid.size, 'point')}"
        output.tell(f"{stopped}; run again to go on" if log.resumable else stopped)
        raise typer.Exit(130) from None
    log.tidy()
    _report_gaps(log)
    if as_json:
        output.print_json(
            output=str(path), points=grid.size, resumed=resumed, results=_records(log)
        )
        return
    if grid.size <= _PRINTED_POINTS:
        _print_measure(log)
    before = f" ({resumed:,} from before)" if resumed else ""
    output.print_line(f"{counted(grid.size, 'point')} in {path}{before}")


def _records(log: journal.Journal) -> list[dict[str, Any]]:
    """The file's rows for JSON, which has no NaN."""
    head = journal.head(log.grid)
    records = []
    for row in journal.rows(log.grid, log.points.values()):
        cells = [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in row]
        records.append(dict(zip(head, cells, strict=True)))
    return records


def _report_gaps(log: journal.Journal) -> None:
    """Name each policy that was out of reach somewhere. Raises ValueError if nothing ran."""
    reasons = defaultdict(list)
    any_ran = False
    for _, point in sorted(log.points.items()):
        for name, score in point.scores.items():
            if score.note:
                reasons[name].append(score.note)
            else:
                any_ran = True
    for name, notes in reasons.items():
        if not any_ran:
            raise ValueError(notes[0])
        where = f"{len(notes):,} of {log.grid.size:,} points"
        output.tell(f"no result for {name} at {where}: {notes[0]}")


def _print_measure(log: journal.Journal) -> None:
    grid = log.grid
    measure = grid.scenario.sweep.measure
    if measure in MEASURES:
        output.print_line(MEASURES[measure])
    else:
        title = "Regret beyond the optimal policy's" if measure == "loss" else "Regret"
        if measure == "loss" and any(math.isfinite(p.bound) for p in log.points.values()):
            title += ", or beyond the bound where that is out of reach,"
        output.print_line(f"{title} after the last round (± 2 standard errors where simulated)")
    rows = []
    for number, point in sorted(log.points.items()):
        figures = [_shown(point, policy, measure) for policy in point.scores]
        rows.append([*grid.coordinates(number), *figures, " = ".join(point.winners)])
    axis_names = [axis.name for axis in grid.axes]
    output.print_table([*axis_names, *grid.policies, "least regret"], rows)


def _shown(point: Point, policy: str, measure: str) -> float | str:
    score = point.scores[policy]
    if measure in MEASURES:
        return getattr(score, measure)
    if measure == "loss":
        value = point.loss(policy)
        error = point.loss_se(policy)
    else:
        value = score.regret
        error = score.regret_se
    if only_rounding(value, score.reward):
        return 0.0
    return f"{value:.4g} ± {2 * error:.2g}" if error > 0 else value
