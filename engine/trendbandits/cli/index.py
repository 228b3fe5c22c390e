"""`trendbandits index`."""

import math
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from trendbandits import saving
from trendbandits.cli import options, output
from trendbandits.model.problem import Problem
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control
from trendbandits.scenario import index_table
from trendbandits.scenario.index import IndexView
from trendbandits.scenario.model import Scenario
from trendbandits.solver import retirement
from trendbandits.solver.index import checked_discount
from trendbandits.solver.lookahead import Lookahead
from trendbandits.words import counted

_MOST_PRINTED = 20  # successes, and failures
_MOST_SECONDS = 3600  # nominal


def index(
    file: options.ProblemFile = None,
    discount: Annotated[
        float | None,
        typer.Option(help="The factor by which each later pull counts less, such as 0.9."),
    ] = None,
    remaining: Annotated[
        int | None, typer.Option(min=1, max=limits.MAX_INDEX_ROUNDS, help="The rounds left.")
    ] = None,
    up_to: Annotated[
        int, typer.Option(min=0, max=500, help="Tabulate up to this many successes and failures.")
    ] = 7,
    arm: Annotated[
        int | None, typer.Option(min=1, help="Which of the scenario's arms to tabulate, from 1.")
    ] = None,
    trends: options.Trends = None,
    trend_scales: options.WhatTrendScales = None,
    priors: options.Priors = None,
    csv: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the table to this CSV file.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Tabulate an arm's Gittins index by successes and failures.

    The index is the payout of a safe arm at which going on with this arm and retiring to the safe
    one are equally good. Give --discount, --remaining or both. Without them, the settings of the
    scenario's Index tab are used.

    \b
    trendbandits index --discount 0.9 --trend gear:on=3,off=4
    """
    base = options.scenario(file) if file else None
    if csv:
        saving.check_output(csv, *([file] if file else []))
    problem = options.problem(
        base.problem if base else None,
        arms=None,
        horizon=None if base else 2 * up_to + 1,
        trends=trends,
        priors=priors,
        trend_scales=trend_scales,
    )
    scenario = base.replace(problem=problem) if base else Scenario(problem=problem)
    view = _with_arm(scenario.index, arm, problem)
    if base and discount is None and remaining is None:
        discount = view.discount if view.discounted else None
        remaining = None if view.discounted else view.remaining
    ahead = Lookahead(
        problem.arms[view.arm],
        most_pulls=2 * up_to,
        discount=checked_discount(discount),
        remaining=remaining,
        trend_scales=problem.trend_scales,
    )
    grid = _computed(ahead, counts=range(up_to + 1))
    least = float(np.nanmin(grid.indices))
    for doubt in ahead.doubts(least):
        output.tell(doubt)
    if csv:
        source = scenario.replace(tab="index", index=_showing(view, ahead))
        saving.save(csv, index_table.as_csv(source, ahead, [grid]).encode())
    if as_json:
        entries = index_table.entries([grid])
        output.print_json(
            discount=ahead.discount,
            remaining=ahead.remaining,
            error_bound=ahead.error(least),
            indices=[dict(zip(index_table.HEAD, entry, strict=True)) for entry in entries],
        )
    else:
        _print(ahead, grid)


def _with_arm(view: IndexView, arm: int | None, problem: Problem) -> IndexView:
    if arm is None:
        return view.within(problem)
    if arm > len(problem.arms):
        raise ValueError(f"arm: there is no arm {arm}, only {counted(len(problem.arms), 'arm')}")
    return view.replace(arm=arm - 1).within(problem)


def _showing(view: IndexView, ahead: Lookahead) -> IndexView:
    """The settings of the tab that come nearest to this table."""
    if ahead.discount is None:
        return view.replace(discounted=False, remaining=ahead.remaining)
    return view.replace(discounted=True, discount=ahead.discount)


def _computed(ahead: Lookahead, counts: range) -> retirement.IndexGrid:
    if retirement.grid_work(ahead, counts, counts).seconds() > _MOST_SECONDS:
        raise ValueError(
            "up-to: so large a table would take over an hour; "
            "lower --up-to, --discount or --remaining"
        )
    with output.progress_bar("Indices") as progress:
        return retirement.index_grid(ahead, counts, counts, Control(progress))


def _print(ahead: Lookahead, grid: retirement.IndexGrid) -> None:
    shown = grid.indices[: _MOST_PRINTED + 1, : _MOST_PRINTED + 1]
    places = index_table.places_for(shown, digits=4)
    rows = [
        [won, *("–" if math.isnan(each) else f"{each:.{places}f}" for each in row)]
        for won, row in enumerate(shown)
    ]
    output.print_line(f"{index_table.title(ahead)}, by successes (down) and failures (across)")
    output.print_table(["s \\ f", *map(str, range(len(shown)))], rows)
    if shown.size < grid.indices.size:
        output.tell(f"Printed up to {_MOST_PRINTED}; --output and --json have the whole table.")
