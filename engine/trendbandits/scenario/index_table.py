"""A table of indices, as the page and the command show it and write it."""

import math
from collections.abc import Iterable

import numpy as np

from trendbandits.scenario.model import Scenario
from trendbandits.scenario.results import to_csv
from trendbandits.solver.lookahead import Lookahead
from trendbandits.solver.retirement import IndexGrid
from trendbandits.words import counted

HEAD = ("successes", "failures", "index")


def title(ahead: Lookahead) -> str:
    """Which index this is."""
    left = f" with {counted(ahead.remaining, 'round')} left" if ahead.remaining else ""
    if ahead.discount is None:
        return f"FH-Gittins index{left}"
    return f"Index at a discount of {ahead.discount:g}{left}"


def places_for(indices: np.ndarray, digits: int) -> int:
    """The decimal places that give the largest index so many digits."""
    largest = np.nanmax(indices, initial=0) or 0.1
    return max(digits - 1 - math.floor(math.log10(largest)), 0)


def entries(grids: Iterable[IndexGrid]) -> list[tuple[int, int, float]]:
    """The successes, the failures and the index of each state that can occur, once and in order."""
    by_state = {}
    for grid in grids:
        for row, column in np.argwhere(np.isfinite(grid.indices)):
            state = int(grid.successes[row]), int(grid.failures[column])
            by_state[state] = float(grid.indices[row, column])
    return [(won, lost, index) for (won, lost), index in sorted(by_state.items())]


def as_csv(scenario: Scenario, ahead: Lookahead, grids: Iterable[IndexGrid]) -> str:
    method = "truncated" if ahead.error() else "exact"
    rows = [
        [won, lost, index, ahead.error(index), ahead.discount, ahead.remaining, method]
        for won, lost, index in entries(grids)
    ]
    return to_csv(scenario, [*HEAD, "error_bound", "discount", "remaining", "method"], rows)
