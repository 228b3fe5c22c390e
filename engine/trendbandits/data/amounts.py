"""A log's amounts: how noisy each arm's are, and how many a normal mean needs.

The mean of skewed amounts, such as revenue that is mostly 0, becomes normal only slowly. By Sugden,
Smith and Jones's form of Cochran's rule, it takes 28 + 25·g² of them at the skewness g.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.runtime import limits

_MOST_BLOCKS = 8  # of an arm's single amounts; the trend counts as level within each
_FEWEST_IN_A_BLOCK = 10
_BORROWED_PULLS = 2  # that an arm's noise takes from all arms', if the amounts are not skewed


class AmountRows(NamedTuple):
    """One arm's rows, in their order along its trend."""

    pulls: np.ndarray
    totals: np.ndarray
    squares: np.ndarray | None  # Σ y², if standard deviations were given


class Noises(NamedTuple):
    """By arm."""

    deviations: tuple[float, ...]
    needed: tuple[int, ...]  # pulls, for the mean to be about normal


class _Moments(NamedTuple):
    """Sums of the deviations' powers."""

    freedom: float
    squares: float
    cubes: float = 0.0  # unknown for rows of many pulls


def noises(by_arm: list[AmountRows], *, in_order: bool) -> Noises:
    """Empty if the amounts show no noise."""
    moments = [_moments(rows, in_order=in_order) for rows in by_arm]
    together = _Moments(*np.sum(moments, axis=0))
    if not together.freedom or together.squares / together.freedom < limits.MIN_DEVIATION**2:
        return Noises((), ())
    variance = together.squares / together.freedom
    common = abs(_skewness(together))
    deviations = []
    needed = []
    for rows, own in zip(by_arm, moments, strict=True):
        # An arm that has not yet met a rare large amount looks both calm and symmetric.
        skewness = max(abs(_skewness(own)), common)
        borrowed = _BORROWED_PULLS * (1 + common**2)
        shrunk = (own.squares + borrowed * variance) / (own.freedom + borrowed)
        deviation = max(shrunk, own.squares / max(own.freedom, 1)) ** 0.5
        if (rows.pulls > 1).any():
            skewness = _least_skewness(rows, deviation)
        deviations.append(
            float(np.clip(float(f"{deviation:.4g}"), limits.MIN_DEVIATION, limits.MAX_PAYOUT))
        )
        needed.append(int(min(28 + 25 * skewness**2, limits.MAX_COUNT)))
    return Noises(tuple(deviations), tuple(needed))


def _moments(rows: AmountRows, *, in_order: bool) -> _Moments:
    pulls, totals, squares = rows
    if not pulls.size:
        return _Moments(0, 0)
    means = totals / pulls
    if (pulls == 1).all():
        count = np.clip(pulls.size // _FEWEST_IN_A_BLOCK, 1, _MOST_BLOCKS) if in_order else 1
        left = np.concatenate([block - block.mean() for block in np.array_split(means, count)])
        return _Moments(pulls.size - count, left @ left, (left**3).sum())
    if squares is not None:
        return _Moments(pulls.sum() - pulls.size, max((squares - totals * means).sum(), 0.0))
    # Neighbouring rows stand at about the same place on the trend.
    steps = np.diff(means) ** 2 / (1 / pulls[1:] + 1 / pulls[:-1])
    return _Moments(steps.size, steps.sum())


def _skewness(moments: _Moments) -> float:
    if not moments.squares:
        return 0.0
    return moments.cubes * moments.freedom**0.5 / moments.squares**1.5


def _least_skewness(rows: AmountRows, deviation: float) -> float:
    """That of amounts which are either 0 or all alike. None that are never negative have less."""
    if (rows.totals < 0).any():
        return 0.0
    mean = max(rows.totals.sum() / rows.pulls.sum(), deviation / rows.pulls.sum() ** 0.5)
    return max(deviation / mean - mean / deviation, 0.0)
