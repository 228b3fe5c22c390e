"""How long a sweep will take, from the plans of a few of its points."""

from bisect import bisect
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trendbandits.evaluation.plan import plan
from trendbandits.policies import AnyPolicy
from trendbandits.scenario.model import Scenario

_CLOSE = 1.15  # horizons within this ratio cost much the same, whatever changes between them


class _Cost(NamedTuple):
    method: str = ""  # empty where the policy is out of reach
    seconds: float = 0.0
    oracle_seconds: float = 0.0


def line_seconds(
    at: Callable[[int], Scenario],
    sizes: Sequence[float],
    policies: Sequence[AnyPolicy],
    spread: bool = False,
) -> float:
    """For the points `at(0)`, `at(1)`, … whose horizons are `sizes`, which never fall.

    Time grows like a power of the horizon, but drops where a policy goes from exact to simulated
    or out of reach, and is highest just before. So those places are found first, by bisection.
    """
    point, total, oracle = cache(at), 0.0, np.zeros(len(sizes))
    for policy in policies:
        costs = _sample(partial(_cost, point, policy, spread), sizes)
        total += _between(costs, "seconds", sizes).sum()
        oracle = np.maximum(oracle, _between(costs, "oracle_seconds", sizes))  # one serves all
    return float(total + oracle.sum())


def _cost(point: Callable[[int], Scenario], policy: AnyPolicy, spread: bool, place: int) -> _Cost:
    try:
        s = point(place)
        found = plan(
            s.problem,
            policy,
            s.means,
            s.method,
            runs=s.runs,
            true_trends=s.true_trends,
            backend=s.backend,
            spread=spread,
        )
    except ValueError:
        return _Cost()
    return _Cost(found.method, found.seconds, found.oracle_seconds)


def _sample(cost: Callable[[int], _Cost], sizes: Sequence[float]) -> dict[int, _Cost]:
    last = len(sizes) - 1
    costs = {place: cost(place) for place in {0, last // 2, last}}
    pending = list(pairwise(sorted(costs)))
    while pending:
        low, high = pending.pop()
        before, after = costs[low], costs[high]
        ratio = _CLOSE if before.method != after.method else 4 if before.method else np.inf
        if high - low > 1 and sizes[high] > ratio * sizes[low]:
            middle = bisect(sizes, np.sqrt(sizes[low] * sizes[high]), low + 1, high - 1)
            costs[middle] = cost(middle)
            pending += [(low, middle), (middle, high)]
    return costs


def _between(costs: dict[int, _Cost], field: str, sizes: Sequence[float]) -> np.ndarray:
    """Every point's seconds: a power law between like samples, else the dearer of the two."""
    seconds = np.zeros(len(sizes))
    for low, high in pairwise(sorted(costs)):
        ends = [getattr(costs[place], field) for place in (low, high)]
        seconds[low:high] = max(ends)
        if costs[low].method == costs[high].method and min(ends) and sizes[low] < sizes[high]:
            logs = np.log(sizes[low : high + 1])
            seconds[low:high] = np.exp(np.interp(logs[:-1], logs[[0, -1]], np.log(ends)))
    seconds[list(costs)] = [getattr(cost, field) for cost in costs.values()]
    return seconds
