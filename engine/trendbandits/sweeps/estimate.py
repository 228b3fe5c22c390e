"""How long a sweep will take, from the plans of a few of its points."""

from bisect import bisect
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trendbandits.evaluation import bound
from trendbandits.evaluation.plan import plan_of
from trendbandits.evaluation.request import Request
from trendbandits.policies import AnyPolicy

# Two points that are planned may have horizons so many times apart.
_GAP_AT_A_CHANGE = 1.15  # such horizons cost much the same, whatever changes between them
_GAP_ON_A_POWER_LAW = 4


class _Planned(NamedTuple):
    method: str = ""  # empty where the policy is out of reach
    seconds: float = 0.0
    oracle_seconds: float = 0.0


def line_seconds(
    request_at: Callable[[int], Request], horizons: Sequence[float], policies: Sequence[AnyPolicy]
) -> float:
    """Nominal seconds for the points 0, 1, … of a line, whose `horizons` never fall.

    Time grows like a power of the horizon, but drops where a policy goes from exact to simulated
    or out of reach, and is highest just before. So those places are found first, by bisection.
    """
    request_at = cache(request_at)
    total = 0.0
    oracle = np.zeros(len(horizons))  # one serves all of a point's policies
    for policy in policies:
        planned = _sample(partial(_plan, request_at, policy), horizons)
        total += _between(planned, "seconds", horizons).sum()
        oracle = np.maximum(oracle, _between(planned, "oracle_seconds", horizons))
    return float(total + oracle.sum())


def _plan(request_at: Callable[[int], Request], policy: AnyPolicy, place: int) -> _Planned:
    try:
        request = request_at(place)
    except ValueError:
        return _Planned()
    try:
        found = plan_of(request, policy)
    except ValueError:
        if policy == "optimal" and bound.stands_in(request, evaluated=()):
            return _Planned("bound", bound.work(request).seconds())
        return _Planned()
    return _Planned(found.method, found.seconds, found.oracle_seconds)


def _sample(plan: Callable[[int], _Planned], horizons: Sequence[float]) -> dict[int, _Planned]:
    last = len(horizons) - 1
    planned = {place: plan(place) for place in {0, last // 2, last}}
    pending = list(pairwise(sorted(planned)))
    while pending:
        low, high = pending.pop()
        widest = _widest_gap(planned[low], planned[high])
        if high - low > 1 and horizons[high] > widest * horizons[low]:
            halfway = np.sqrt(horizons[low] * horizons[high])
            middle = bisect(horizons, halfway, lo=low + 1, hi=high - 1)
            planned[middle] = plan(middle)
            pending += [(low, middle), (middle, high)]
    return planned


def _widest_gap(before: _Planned, after: _Planned) -> float:
    if before.method != after.method:
        return _GAP_AT_A_CHANGE
    return _GAP_ON_A_POWER_LAW if before.method else np.inf


def _between(planned: dict[int, _Planned], field: str, horizons: Sequence[float]) -> np.ndarray:
    """Every point's seconds: a power law between like samples, and else the dearer of the two."""
    seconds = np.zeros(len(horizons))
    for low, high in pairwise(sorted(planned)):
        ends = [getattr(planned[low], field), getattr(planned[high], field)]
        alike = planned[low].method == planned[high].method
        if alike and min(ends) > 0 and horizons[low] < horizons[high]:
            logs = np.log(horizons[low : high + 1])
            seconds[low:high] = np.exp(np.interp(logs[:-1], logs[[0, -1]], np.log(ends)))
        else:
            seconds[low:high] = max(ends)
    for place, each in planned.items():
        seconds[place] = getattr(each, field)
    return seconds
