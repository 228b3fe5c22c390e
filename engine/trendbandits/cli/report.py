"""`trendbandits report`. The lesson draws the dashboard's own figures, so this imports them."""

from pathlib import Path
from typing import Annotated

import typer

from trendbandits import saving
from trendbandits.cli import options, output
from trendbandits.runtime.control import Control
from trendbandits.scenario import files
from trendbandits.sweeps.axes import with_axes
from trendbandits.words import counted


def report(
    file: options.ScenarioFile,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FIRST:LAST:STEPS",
            help="What a slider moves through, as for sweep; give one or two. Unless given, the "
            "axes of the scenario's Sweep tab.",
        ),
    ] = None,
    policies: options.Policies = None,
    target: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The HTML file. SCENARIO-lesson.html unless given."),
    ] = None,
    trend_scales: options.WhatTrendScales = None,
    batch: options.Batch = None,
    delay: options.Delay = None,
    floor: options.Floor = None,
    backend: options.BackendChoice = None,
) -> None:
    """Write a lesson: one HTML file that works offline.

    In it a slider moves through a sweep, and the trend, the curves and the ranking follow.

    \b
    trendbandits report gear.json --vary off=0:40:21 --output lesson.html
    """
    batching = options.Batching(batch, delay, floor)
    scenario = options.scenario(file, policies, backend, trend_scales, batching)
    scenario = with_axes(scenario, vary or ())
    stem = "link" if files.is_link(file) else file.stem
    path = target or Path(f"{stem}-lesson.html")
    saving.check_output(path, file)

    from trendbandits_app.views.sweep.lesson import page

    grid = page.grid_of(scenario)
    with output.progress_bar(counted(grid.size, "point")) as progress:
        content = page.lesson(grid, Control(progress)).encode()
    saving.save(path, content)
    output.print_line(f"{counted(grid.size, 'point')} in {path} ({len(content) / 1e6:.1f} MB)")
