"""`trendbandits sweep`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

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
            help="An axis, in place of the scenario's; give one or two. NAME is horizon, mean, "
            "alpha, beta or a parameter of a trend or a policy. mean@2 varies arm 2 alone.",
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
    trend_scales: options.TrendScales = None,
    backend: options.BackendChoice = None,
    as_json: options.Json = False,
) -> None:
    """Evaluate a scenario over one or two parameters.

    Each point goes into the CSV file as it finishes. After an interruption the same command goes
    on where it stopped.

    \b
    trendbandits sweep gear.json --vary horizon=10:100:10 --vary mean@1=0.1:0.9:9
    """
    scenario = with_axes(options.scenario(file, policies, backend, trend_scales), vary or ())
    grid = Grid(
        scenario.replace(sweep=scenario.sweep.replace(measure=measure or scenario.sweep.measure))
    )
    path = csv or Path(f"{'link' if files.is_link(file) else file.stem}-sweep.csv")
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
        output.tell(stopped + "; run again to go on" * log.resumable)
        raise typer.Exit(130) from None
    log.tidy()
    _report_gaps(log)
    if as_json:
        head, rows = journal.head(grid), journal.rows(grid, log.points.values())
        found = [{k: None if v != v else v for k, v in zip(head, row, strict=True)} for row in rows]
        output.print_json(output=str(path), points=grid.size, resumed=resumed, results=found)
        return
    if grid.size <= _PRINTED_POINTS:
        _print_measure(log)
    before = f" ({resumed:,} from before)" if resumed else ""
    typer.echo(f"{counted(grid.size, 'point')} in {path}{before}")


def _report_gaps(log: journal.Journal) -> None:
    scores = [pair for _, point in sorted(log.points.items()) for pair in point.scores.items()]
    gaps = [(name, score.note) for name, score in scores if score.note]
    if len(gaps) == len(scores):
        raise ValueError(gaps[0][1])
    for name, count in Counter(name for name, _ in gaps).items():
        reason = next(note for policy, note in gaps if policy == name)
        output.tell(f"no result for {name} at {count:,} of {log.grid.size:,} points: {reason}")


def _print_measure(log: journal.Journal) -> None:
    grid, measure = log.grid, log.grid.scenario.sweep.measure
    title = "Regret beyond the optimal policy's" if measure == "loss" else "Regret"
    typer.echo(
        MEASURES.get(measure, f"{title} after the last round (± 2 standard errors where simulated)")
    )
    output.print_table(
        [*(axis.name for axis in grid.axes), *grid.policies, "least regret"],
        (
            [
                *grid.coordinates(n),
                *(_shown(p, s, measure) for s in p.scores),
                " = ".join(p.winners),
            ]
            for n, p in sorted(log.points.items())
        ),
    )


def _shown(point: Point, policy: str, measure: str) -> float | str:
    score, loss = point.scores[policy], measure == "loss"
    if measure in MEASURES:
        return getattr(score, measure)
    value = point.loss(policy) if loss else score.regret
    error = point.loss_se(policy) if loss else score.regret_se
    if only_rounding(value, score.reward):
        return 0.0
    return f"{value:.4g} ± {2 * error:.2g}" if error > 0 else value
