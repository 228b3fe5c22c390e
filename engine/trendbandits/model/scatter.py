"""How much more a log's periods vary than coin flips do.

An arm's chance in one period is its usual chance times two random factors with mean 1. One is the
arm's own, and the other is shared by all arms in that period. A count whose relative variance
would be 1/m by coin flips alone then has the dispersion φ = 1 + m·v, where v is the factor's
variance. Each v is set so that Pearson's χ² equals its degrees of freedom. The shared factor
cancels between arms, so the own one is estimated first, from the arms' shares in each period.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trendbandits.model.tallies import TallyTable

_SIGNIFICANCE = 0.025  # of each of the two tests for more than coin flips
_LEAST_EXPECTED = 2.0  # of either outcome; Pearson's χ² is erratic below that
_SWEEPS = 30
_TINY = 1e-12


@dataclass(frozen=True)
class Scatter:
    """The dispersions, widened as Student's t widens an interval whose variance is estimated."""

    own: np.ndarray  # [arm, period]
    shared: np.ndarray  # [period]: of all arms' total, after `own` has been divided out
    own_variance: float
    shared_variance: float
    shares: np.ndarray  # [arm, period]: of the period's information

    def of_one_arm(self, arm: int) -> "Scatter":
        """For a fit to that arm alone."""
        shared = 1 + (self.shared - 1) * self.shares[arm]
        return replace(self, own=self.own[[arm]], shared=shared, shares=np.ones((1, shared.size)))

    @property
    def relative_size(self) -> float:
        """The standard deviation of both factors together, such as 0.3 for ±30%."""
        return float(np.sqrt(self.own_variance + self.shared_variance))


class Grid(NamedTuple):
    """Totals by [arm, period]."""

    pulls: np.ndarray
    successes: np.ndarray
    expected: np.ndarray  # successes, by the means and the trend

    @classmethod
    def of(cls, table: TallyTable, chances: np.ndarray) -> "Grid":
        """`chances` are by tally. The table's periods count from 0."""
        shape = table.arm.max() + 1, table.period.max() + 1
        places = np.ravel_multi_index((table.arm, table.period), shape)

        def totals(values: np.ndarray) -> np.ndarray:
            return np.bincount(places, values, shape[0] * shape[1]).reshape(shape)

        return cls(totals(table.pulls), totals(table.successes), totals(table.pulls * chances))


class Misses(NamedTuple):
    """The counts that are large enough to test."""

    squares: np.ndarray  # Pearson's residuals, squared
    information: np.ndarray  # m
    freedom: float

    def significant(self) -> bool:
        from scipy import special

        return (
            self.freedom >= 1 and special.chdtrc(self.freedom, self.squares.sum()) < _SIGNIFICANCE
        )

    def variance(self) -> float:
        from scipy import optimize

        def excess(variance: float) -> float:
            return (self.squares / (1 + variance * self.information)).sum() - self.freedom

        if self.freedom < 1 or excess(0) <= 0:
            return 0.0
        too_large = 2 * (self.squares / self.information).sum() / self.freedom
        return optimize.brentq(excess, 0, too_large, xtol=1e-300, rtol=1e-6)

    def widening(self) -> float:
        from scipy import special

        if self.freedom < 1:
            return 1.0
        return (special.stdtrit(self.freedom, 0.975) / special.ndtri(0.975)) ** 2


def estimate(
    grid: Grid, *, own_parameters: int = 0, shared_parameters: int | None = 0
) -> Scatter | None:
    """None if coin flips explain the grid.

    The parameters count what was fitted to it besides the means: to differences between the
    arms' trends, and to their common course. None says that periods share no factor.
    """
    weights = np.ones_like(grid.pulls)
    found = False
    for _ in range(3):  # the weights and the variance depend on each other
        arm_factors, period_factors = factors(grid, weights)
        usual = grid.expected * arm_factors[:, None]
        own = _own_misses(grid, usual * period_factors, own_parameters)
        found = found or own.significant()
        information = _information(usual * period_factors, grid.pulls)
        weights = 1 / (1 + own.variance() * information)
    # A period that was lucky must not weigh less for it, so the weights go by the usual chances.
    usual *= (weights * grid.successes).sum() / max((weights * usual).sum(), _TINY)
    information = _information(usual, grid.pulls)
    dispersion = 1 + own.variance() * information
    shared = _shared_misses(grid, usual, 1 / dispersion, shared_parameters)
    if not (found or shared.significant()):
        return None
    return found_in(own, shared, information)


def found_in(own: Misses, shared: Misses, information: np.ndarray) -> Scatter:
    """`information` [arm, period] is that of chance alone."""
    dispersion = 1 + own.variance() * information
    information = information / dispersion
    of_totals = 1 + shared.variance() * information.sum(axis=0)
    return Scatter(
        own=dispersion * own.widening(),
        shared=of_totals * max(shared.widening() / own.widening(), 1),
        own_variance=own.variance(),
        shared_variance=shared.variance(),
        shares=information / (information.sum(axis=0) + _TINY),
    )


def factors(
    grid: Grid, weights: np.ndarray, shrinking: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """What to multiply each arm's and each period's expected successes by to fit the grid best.

    `shrinking` is 1/v of the periods' factors, and pulls them towards 1.
    """
    won = weights * grid.successes
    expected = weights * grid.expected
    by_period = np.ones(won.shape[1])
    for _ in range(_SWEEPS):
        by_arm = won.sum(axis=1) / (expected @ by_period + _TINY)
        by_period = (shrinking + won.sum(axis=0)) / (shrinking + by_arm @ expected + _TINY)
        by_period /= max(by_period[expected.any(axis=0)].mean(), _TINY)
    return won.sum(axis=1) / (expected @ by_period + _TINY), by_period


def _information(expected: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """m: one over the relative variance that coin flips give the successes."""
    return expected * pulls / np.maximum(pulls - expected, 0.01 * pulls + _TINY)


def _misses(
    pulls: np.ndarray, successes: np.ndarray, expected: np.ndarray, freedom: float
) -> Misses:
    """`freedom` is that of all the counts, and shrinks with the share that can be tested."""
    large = np.minimum(expected, pulls - expected) >= _LEAST_EXPECTED
    information = _information(expected[large], pulls[large])
    squares = (successes[large] / expected[large] - 1) ** 2 * information
    return Misses(squares, information, freedom * large.sum() / max(np.count_nonzero(pulls), 1))


def _own_misses(grid: Grid, expected: np.ndarray, parameters: int) -> Misses:
    """An arm that is alone in its period cannot be compared, and is left out."""
    pulled = grid.expected > 0
    pulled &= pulled.sum(axis=0) > 1
    freedom = int(pulled.sum() - pulled.any(axis=0).sum() - pulled.any(axis=1).sum()) + 1
    freedom -= parameters
    return _misses(grid.pulls[pulled], grid.successes[pulled], expected[pulled], freedom)


def _shared_misses(
    grid: Grid, expected: np.ndarray, weights: np.ndarray, parameters: int | None
) -> Misses:
    pulled = expected.any(axis=0)
    freedom = 0 if parameters is None else int(pulled.sum()) - 1 - parameters
    return _misses(
        pulls=(weights * grid.pulls).sum(axis=0)[pulled],
        successes=(weights * grid.successes).sum(axis=0)[pulled],
        expected=(weights * expected).sum(axis=0)[pulled],
        freedom=freedom,
    )


def comparable(grid: Grid, scatter: Scatter) -> Grid:
    """Each arm's totals, reduced to the coin flips that would tell as much about which is best.

    `expected` allows for how good the arm's periods were, so an arm that ran on better days gets
    no credit for them. The result has one column.
    """
    weights = 1 / scatter.own
    shrinking = 1 / max(scatter.shared_variance, _TINY)
    by_arm, by_period = factors(grid, weights, shrinking)
    expected = weights * grid.expected * by_period
    information = _information(expected * by_arm[:, None], weights * grid.pulls)
    worth = _worth_in_comparisons(information, shrinking, leaders=np.argsort(-by_arm))
    columns = weights * grid.pulls, weights * grid.successes, expected
    return Grid(*(worth * column.sum(axis=1) for column in columns))


def _worth_in_comparisons(
    information: np.ndarray, shrinking: float, leaders: np.ndarray
) -> np.ndarray:
    """[arm]: 1 if it ran beside its strongest rival, and less if their periods differ."""
    alone = information.sum(axis=1) + 1
    by_period = information / (shrinking + information.sum(axis=0))
    covariance = np.linalg.inv(np.diag(alone) - by_period @ information.T)
    return worth_beside_rivals(alone, covariance, leaders)


def worth_beside_rivals(
    alone: np.ndarray, covariance: np.ndarray, leaders: np.ndarray
) -> np.ndarray:
    """The same from the arms' precisions if no period had any luck, and their true covariance."""
    arms = np.arange(alone.size)
    if arms.size == 1:
        return 1 / (alone * covariance.diagonal())
    rivals = np.where(arms == leaders[0], leaders[1], leaders[0])
    of_gap = covariance[arms, arms] + covariance[rivals, rivals] - 2 * covariance[arms, rivals]
    return np.minimum((1 / alone + 1 / alone[rivals]) / of_gap, 1)
