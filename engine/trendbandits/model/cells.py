"""A trend over more pulls than a table should hold, as its means over cells of many pulls.

Up to `limits.MAX_HORIZON` pulls a cell is one pull, and nothing is lost. Beyond that the table no
longer grows, and the trend counts as level within each cell.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trendbandits.model.outcomes import OUTCOME_MODELS, OutcomeModel
from trendbandits.model.trend import Trend
from trendbandits.runtime import limits

_CELLS = 50_000
_SAMPLES_A_CELL = 8
_OUTLINED = 10_000
_GOLDEN = (5**0.5 - 1) / 2
MOST_PULLS_READ = limits.MAX_HORIZON + _CELLS * _SAMPLES_A_CELL


class Cells(NamedTuple):
    means: np.ndarray  # [cell]: of f
    squares: np.ndarray  # [cell]: the mean of f²


def spacing_for(pulls: int) -> int:
    """The pulls in one cell."""
    return 1 if pulls <= limits.MAX_HORIZON else math.ceil(pulls / _CELLS)


def of(outcome: OutcomeModel, trend: Trend, pulls: int, after: int = 0) -> Cells:
    """The trend over so many pulls from `after` on. Raises ValueError if it does not suit."""
    if spacing_for(pulls) > 1:
        return _averaged(outcome.name, trend, pulls, after)
    values = outcome.trend_values(trend, np.arange(after + 1.0, after + pulls + 1))
    return Cells(values, values**2)


def outline(trend: Trend, pulls: int) -> tuple[np.ndarray, np.ndarray]:
    """Pull numbers from 1 to `pulls`, and f at them: all, or over a long horizon enough to draw."""
    numbers = np.arange(1, min(pulls, limits.MAX_HORIZON) + 1)
    if pulls > limits.MAX_HORIZON:
        parts = np.arange(_OUTLINED)
        spread = 1 + np.floor((parts + parts * _GOLDEN % 1) * (pulls / _OUTLINED))
        early = np.geomspace(1, pulls, _OUTLINED // 10).round()
        numbers = np.union1d(spread, early).astype(int)
    return numbers, trend.values_at(numbers.astype(float))


@lru_cache(maxsize=16)
def _averaged(model: str, trend: Trend, pulls: int, after: int) -> Cells:
    outcome = OUTCOME_MODELS[model]
    spacing = spacing_for(pulls)
    count = math.ceil(pulls / spacing)

    def means_over(places: np.ndarray) -> Cells:
        """`places` is [cell, sample], from 0. The last cell may reach past the last pull."""
        numbers = after + 1.0 + np.minimum(places, pulls - 1)
        values = outcome.trend_values(trend, numbers.ravel()).reshape(places.shape)
        return Cells(values.mean(axis=1), (values**2).mean(axis=1))

    # The place taken within each part of a cell varies, so that a repeating trend is met fairly.
    samples = min(spacing, _SAMPLES_A_CELL)
    parts = np.arange(count * samples)
    places = np.floor((parts + parts * _GOLDEN % 1) * (spacing / samples))
    found = means_over(places.reshape(count, samples))  # which checks the values too
    if trend.pulls_on(0) is not None:
        on = np.diff(np.array([trend.pulls_on(after + spacing * c) for c in range(count + 1)]))
        level = trend.settings()["level"]
        return Cells(level * (on / spacing), level**2 * (on / spacing))

    # Trends change fastest at first, and tables of values end, so the first cells are read whole.
    whole = limits.MAX_HORIZON // spacing
    first = means_over(np.arange(whole * spacing).reshape(whole, spacing))
    found.means[:whole] = first.means
    found.squares[:whole] = first.squares
    return found
