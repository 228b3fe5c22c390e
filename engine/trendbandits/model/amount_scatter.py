"""How much more a log's periods vary than the noise of its amounts explains.

As in `scatter.py`, but the two random parts are added to an arm's mean amount in a period, since a
mean may be 0 or negative. The information m of such a mean is its pulls over the noise's variance.
"""

import numpy as np

from trendbandits.model import scatter
from trendbandits.model.scatter import Misses, Scatter
from trendbandits.model.tallies import AmountTable

_SWEEPS = 30
_TINY = 1e-300


def by_arm_and_period(table: AmountTable, values: np.ndarray) -> np.ndarray:
    """[arm, period]: the sums of values by tally. The table's periods count from 0."""
    sums = np.zeros((table.arm.max() + 1, table.period.max() + 1))
    np.add.at(sums, (table.arm, table.period), values)
    return sums


def estimate(
    table: AmountTable,
    expected: np.ndarray,
    *,
    own_parameters: int = 0,
    shared_parameters: int | None = 0,
) -> Scatter | None:
    """None if the noise explains how the tallies' means miss the `expected` ones.

    The parameters are as for `scatter.estimate`.
    """
    information = by_arm_and_period(table, table.precisions)
    misses = by_arm_and_period(table, table.precisions * (table.means - expected))
    misses /= information + _TINY

    compared = information > 0
    compared &= compared.sum(axis=0) > 1  # an arm that is alone in its period has no comparison
    freedom = int(compared.sum() - compared.any(axis=0).sum() - compared.any(axis=1).sum()) + 1
    weights = information
    found = False
    for _ in range(3):  # the weights and the variance depend on each other
        left = _without_arms_and_periods(misses, weights)
        squares = (left**2 * information)[compared]
        own = Misses(squares, information[compared], freedom - own_parameters)
        found = found or own.significant()
        weights = information / (1 + own.variance() * information)

    pulled = weights.any(axis=0)
    of_periods = weights.sum(axis=0)[pulled]
    misses -= _mean(misses, weights, axis=1)
    squares = _mean(misses, weights, axis=0)[0, pulled] ** 2 * of_periods
    freedom = 0 if shared_parameters is None else int(pulled.sum()) - 1 - shared_parameters
    shared = Misses(squares, of_periods, freedom)
    if not (found or shared.significant()):
        return None
    return scatter.found_in(own, shared, information)


def _without_arms_and_periods(misses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    for _ in range(_SWEEPS):
        misses = misses - _mean(misses, weights, axis=0)
        misses = misses - _mean(misses, weights, axis=1)
    return misses


def _mean(values: np.ndarray, weights: np.ndarray, axis: int) -> np.ndarray:
    total = (weights * values).sum(axis=axis, keepdims=True)
    return total / (weights.sum(axis=axis, keepdims=True) + _TINY)
