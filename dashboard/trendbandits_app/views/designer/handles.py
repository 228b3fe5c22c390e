"""The points by which a trend is dragged."""

from collections.abc import Sequence

import numpy as np

from trendbandits.model.cells import outline
from trendbandits.model.trend import Trend
from trendbandits.model.trends import Drawn

Handles = tuple[tuple[float, float], ...]

_MOST = 48
_TOLERANCE = 0.015  # of the highest payout


def handles(trend: Trend, horizon: int) -> Handles:
    """Few points whose straight joins follow the trend, and none very far from the next."""
    if isinstance(trend, Drawn):
        return trend.points
    pulls, payouts = outline(trend, horizon)
    knots = sorted({0, pulls.size - 1})
    while len(knots) < _MOST:  # add the pull that the joins miss by most
        joined = np.interp(pulls, pulls[knots], payouts[knots])
        misses = np.abs(joined - payouts)
        if misses.max() <= _TOLERANCE * payouts.max():
            break
        knots = sorted([*knots, int(misses.argmax())])
    while len(knots) > 1:  # halve the widest gap
        gaps = np.diff(pulls[knots])
        if gaps.max() <= max(horizon / 4, 1):
            break
        middle = pulls[knots[gaps.argmax()]] + gaps.max() // 2
        knots = sorted([*knots, int(pulls.searchsorted(middle))])
    return tuple((float(pulls[knot]), float(f"{payouts[knot]:.4g}")) for knot in knots)


def dropped(before: Handles, after: Sequence[tuple[float, float]], horizon: int) -> Drawn:
    """The trend after a gesture. A moved point lands on a whole pull, and replaces one there."""
    if not after:
        raise ValueError("A trend needs at least one point.")
    points = dict(point for point in after if point in before)
    moved = [point for point in after if point not in before]
    for pull, payout in moved:
        whole_pull = min(max(round(pull), 1), horizon)
        points[whole_pull] = max(payout, 0)
    return Drawn(tuple(points.items()))
