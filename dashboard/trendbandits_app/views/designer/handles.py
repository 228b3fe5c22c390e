"""The points by which a trend is dragged."""

from collections.abc import Sequence

import numpy as np

from trendbandits.model.trend import Trend
from trendbandits.model.trends import Drawn

Handles = tuple[tuple[float, float], ...]

_MOST = 48
_TOLERANCE = 0.015  # of the highest payout


def handles(trend: Trend, horizon: int) -> Handles:
    """Few points whose straight joins follow the trend, and none very far from the next."""
    if isinstance(trend, Drawn):
        return trend.points
    payouts, n = trend.payouts(horizon), np.arange(horizon)
    knots = sorted({0, horizon - 1})
    while len(knots) < _MOST:
        misses = np.abs(np.interp(n, knots, payouts[knots]) - payouts)
        if misses.max() <= _TOLERANCE * payouts.max():
            break
        knots = sorted([*knots, int(misses.argmax())])
    while len(knots) > 1 and (gaps := np.diff(knots)).max() > max(horizon / 4, 1):
        knots = sorted([*knots, knots[gaps.argmax()] + int(gaps.max()) // 2])
    return tuple((float(k + 1), float(f"{payouts[k]:.4g}")) for k in knots)


def dropped(before: Handles, after: Sequence[tuple[float, float]], horizon: int) -> Drawn:
    """The trend after a gesture. A moved point lands on a whole pull, and replaces one there."""
    if not after:
        raise ValueError("A trend needs at least one point.")
    points = dict(point for point in after if point in before)
    for pull, payout in (point for point in after if point not in before):
        points[min(max(round(pull), 1), horizon)] = max(payout, 0)
    return Drawn(tuple(points.items()))
