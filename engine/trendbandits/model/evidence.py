"""What a past of any length says of an arm's mean, when the trend scales the chance of success.

The likelihood is μ^s·Π(1 − μ·f(n)) over the failed pulls. The belief is the Beta law with the
posterior's mean and variance, which is the posterior itself where f is only ever 0 or 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trendbandits.model.problem import Arm

_MOST_PULLS = 1 << 18  # a longer past is sampled
_LEVELS = 256
_GOLDEN = (5**0.5 - 1) / 2


class Failures(NamedTuple):
    """How many pulls failed at each level of the trend."""

    levels: np.ndarray
    counts: np.ndarray

    @property
    def leave_a_beta(self) -> bool:
        return bool(np.isin(self.levels[self.counts > 0], (0, 1)).all())


def in_order(arm: Arm, failed_at: Sequence[tuple[float, float]]) -> Failures:
    """From pairs of a pull's number and the failures at or around it."""
    pulls, counts = np.reshape(failed_at, (-1, 2)).T
    return _grouped(arm.trend.chances_at(np.maximum(1.0, pulls.round())), counts)


def in_any_order(arm: Arm, successes: int, failures: int) -> Failures:
    """Spreads the successes over the pulls in proportion to the trend."""
    pulls = successes + failures
    size = min(pulls, _MOST_PULLS)
    each, places = max(pulls, 1) / max(size, 1), np.arange(size)
    # Uneven steps, so that a repeating trend is sampled fairly.
    numbers = 1 + np.floor(each * (places + places * _GOLDEN % 1))
    levels, counts = _grouped(arm.trend.chances_at(numbers), np.full(size, each))
    live = counts[levels > 0].sum()
    if successes > live + (each - 1) * 100:
        raise ValueError(
            f"successes: there are {successes:,}, but the trend lets only {live:,.0f} of that "
            "arm's pulls succeed; check the counts and the trend"
        )
    won, certain = np.zeros(levels.size), levels == 0
    while not certain.all():
        open_ = ~certain
        won[open_] = (
            levels[open_]
            * (successes - counts[certain] @ won[certain])
            / (counts @ (levels * open_))
        )
        if (won <= 1).all():
            break
        won, certain = np.minimum(won, 1), certain | (won > 1)
    return Failures(levels, counts * (1 - won))


def _grouped(levels: np.ndarray, counts: np.ndarray) -> Failures:
    """Levels that are nearly equal count as their mean. 0 and 1 stay apart."""
    groups = np.unique(np.ceil(levels * _LEVELS) + (levels == 1), return_inverse=True)[1]
    totals = np.bincount(groups, counts)
    used = totals > 0
    return Failures(np.bincount(groups, levels * counts)[used] / totals[used], totals[used])


def belief(arm: Arm, successes: int, failures: Failures) -> tuple[float, float]:
    from scipy import optimize, special

    alpha, (levels, counts) = arm.prior[0] + successes, failures
    if failures.leave_a_beta:
        return alpha, arm.prior[1] + float(levels @ counts)

    def log_density(x: np.ndarray, more: float = 0.0) -> np.ndarray:
        """Over the log-odds x, where no prior has a pole."""
        low, high = special.log_expit(x), special.log_expit(-x)
        with np.errstate(divide="ignore"):
            failing = np.logaddexp(np.log1p(-levels), np.log(levels) + high[..., None])
        return (alpha + more) * low + (arm.prior[1] + more) * high + failing @ counts

    peak = optimize.minimize_scalar(lambda x: -log_density(np.array(x), 1), bounds=(-45, 45)).x
    # Nodes as dense at the peak as the narrowest posterior needs, and reaching any tail.
    steps = np.linspace(-40, 40, 8001)
    x = peak + 1e-6 * np.sinh(steps)
    logs = log_density(x) + np.log(np.cosh(steps))
    weights, means = special.softmax(logs), special.expit(x)
    mean, rest = weights @ means, weights @ special.expit(-x)
    pulls = max(mean * rest / (weights @ (means - mean) ** 2) - 1, 1e-9)
    return float(mean * pulls), float(rest * pulls)
