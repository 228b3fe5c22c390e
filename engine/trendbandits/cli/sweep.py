"""`trendbandits sweep`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from trendbandits.cli import options, output
from trendbandits.kernels.tolerances import TIE
from trendbandits.runtime.control import Control
from trendbandits.sweeps import journal
from trendbandits.sweeps.axes import with_axes
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.points import Summary
from trendbandits.sweeps.run import stream

_PRINTED_POINTS = 50


def sweep(
    file: options.ScenarioFile,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FIRST:LAST:STEPS",
            help="An axis, in place of the scenario's; give one or two. NAME is horizon, mean, "
            "alpha, beta or a trend's parameter. mean@2 varies arm 2 alone.",
        ),
    ] = None,
    policies: options.Policies = None,
    csv: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The CSV file. SCENARIO-sweep.csv unless given."),
    ] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Overwrite the CSV file.")] = False,
    scheduler: options.Scheduler = None,
    backend: options.BackendChoice = None,
    as_json: options.Json = False,
) -> None:
    """Evaluate a scenario over one or two parameters.

    Each point goes into the CSV file as it finishes. After an interruption the same command goes
    on where it stopped.

    \b
    trendbandits sweep gear.json --vary horizon=10:100:10 --vary mean@1=0.1:0.9:9
    """
    grid = Grid(with_axes(options.scenario(file, policies, backend), vary or ()))
    path = csv or Path(f"{file.stem}-sweep.csv")
    if path.resolve() == file.resolve() or not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"output: cannot write to {path}; name another file in an existing folder")
    log = journal.Journal(path, grid, restart=restart)
    resumed = len(log.points)
    try:
        with output.progress_bar(f"{grid.size:,} points") as progress:
            control = Control(progress)
            for point in stream(grid, control=control, done=log.points, scheduler=scheduler):
                log.add(point)
    except KeyboardInterrupt:
        output.tell(f"stopped at {len(log.points):,} of {grid.size:,} points; run again to go on")
        raise typer.Exit(130) from None
    log.tidy()
    _report_gaps(log)
    if as_json:
        head, rows = journal.head(grid), journal.rows(grid, log.points.values())
        found = [{k: None if v != v else v for k, v in zip(head, row, strict=True)} for row in rows]
        output.print_json(output=str(path), points=grid.size, resumed=resumed, results=found)
        return
    if grid.size <= _PRINTED_POINTS:
        _print_regrets(log)
    typer.echo(
        f"{grid.size:,} points in {path}" + (f" ({resumed:,} from before)" if resumed else "")
    )


def _report_gaps(log: journal.Journal) -> None:
    scores = [pair for _, point in sorted(log.points.items()) for pair in point.scores.items()]
    gaps = [(name, score.note) for name, score in scores if score.note]
    if len(gaps) == len(scores):
        raise ValueError(gaps[0][1])
    for name, count in Counter(name for name, _ in gaps).items():
        reason = next(note for policy, note in gaps if policy == name)
        output.tell(f"no result for {name} at {count:,} of {log.grid.size:,} points: {reason}")


def _print_regrets(log: journal.Journal) -> None:
    grid = log.grid
    typer.echo("Regret after the last round")
    output.print_table(
        [*(axis.name for axis in grid.axes), *grid.policies, "least regret"],
        (
            [*grid.coordinates(n), *(_shown(s) for s in p.scores.values()), " = ".join(p.winners)]
            for n, p in sorted(log.points.items())
        ),
    )


def _shown(score: Summary) -> float:
    """A regret that is only the reward's rounding reads as 0."""
    return 0.0 if score.regret <= TIE * score.reward else score.regret
