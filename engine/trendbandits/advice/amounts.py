"""What a past of amounts says of Gaussian arms' means.

A tally's mean is μ times the trend's average over it, plus noise. So the beliefs are the exact
posteriors given the tallies, unless the periods scatter by more than that noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trendbandits.model import amount_scatter, evidence, scatter
from trendbandits.model.outcomes import DEVIATION, GAUSSIAN, MEAN, NOISE
from trendbandits.model.problem import Problem, law_of
from trendbandits.model.scatter import Scatter
from trendbandits.model.tallies import AmountTable, AmountTally
from trendbandits.words import arm_called, counted, listing

_SCATTERED = (
    "The log's periods differ by more than its noise and the assumed trend explain. Arms are "
    "compared within each, and the chance of being best allows for the rest."
)
_FAR = 4.0  # standard deviations


@dataclass(frozen=True)
class AmountPast:
    """What one Gaussian arm has done. The rest is as for a `Past`."""

    pulls: int
    total: float
    tallies: Sequence[AmountTally] = ()
    by_exposure: bool = False

    @property
    def place(self) -> int:
        return self._later_pulls if self.by_exposure else self.pulls

    @property
    def _later_pulls(self) -> int:
        return self.pulls - sum(tally.pulls for tally in self.tallies)

    def all_tallies(self, next_period: int) -> list[AmountTally]:
        pulls = self._later_pulls
        if not pulls:
            return list(self.tallies)
        total = self.total - sum(tally.total for tally in self.tallies)
        later = AmountTally(next_period, self.place - pulls + 1, self.place, pulls, total)
        return [*self.tallies, later]


class NormalBeliefs(NamedTuple):
    beliefs: np.ndarray  # [arm, parameter]
    warnings: list[str]


def beliefs_after(problem: Problem, pasts: Sequence[AmountPast]) -> NormalBeliefs:
    priors = np.array([law_of(arm) for arm in problem.arms])
    next_period = 1 + max((tally.period for past in pasts for tally in past.tallies), default=0)
    tallies = [past.all_tallies(next_period) for past in pasts]
    if not any(tallies):
        return NormalBeliefs(priors, [])
    table = AmountTable.with_noises(tallies, priors[:, NOISE].tolist())
    pairs = zip(problem.arms, tallies, strict=True)
    trend = np.concatenate([evidence.mean_levels(arm.trend, own) for arm, own in pairs])

    squares = np.bincount(table.arm, table.pulls * trend**2, len(pasts))
    weighted = np.bincount(table.arm, table.totals * trend, len(pasts))
    beliefs = GAUSSIAN.beliefs(priors, squares, weighted)
    warnings = _against_the_prior(problem.names, priors, squares, weighted)
    if not any(past.tallies for past in pasts):
        return NormalBeliefs(beliefs, warnings)

    # Users' views are compared like with like: the same view in the same period.
    by_exposure = any(past.by_exposure for past in pasts)
    alike = np.column_stack([table.period, table.first if by_exposure else table.period])
    table = replace(table, period=np.unique(alike, axis=0, return_inverse=True)[1].ravel())
    estimates = np.divide(weighted, squares, out=np.zeros_like(weighted), where=squares > 0)
    found = amount_scatter.estimate(table, expected=estimates[table.arm] * trend)
    if found is None:
        return NormalBeliefs(beliefs, warnings)
    pulled = slice(table.arm.max() + 1)
    beliefs[pulled] = _with_scatter(priors[pulled], table, trend, found)
    return NormalBeliefs(beliefs, [_SCATTERED, *warnings])


def _with_scatter(
    priors: np.ndarray, table: AmountTable, trend: np.ndarray, found: Scatter
) -> np.ndarray:
    """Generalised least squares. Luck that arms shared cancels between them, so it widens none."""
    weights = table.precisions / found.own[table.arm, table.period]

    def sums(values: np.ndarray) -> np.ndarray:
        return amount_scatter.by_arm_and_period(table, weights * values)

    along = sums(trend)
    forgiven = (1 - 1 / found.shared) / sums(np.ones_like(trend)).sum(axis=0)
    prior_precisions = priors[:, DEVIATION] ** -2
    alone = prior_precisions + sums(trend**2).sum(axis=1)
    covariance = np.linalg.inv(np.diag(alone) - (along * forgiven) @ along.T)
    shifted = prior_precisions * priors[:, MEAN] + sums(trend * table.means).sum(axis=1)
    means = covariance @ (shifted - (along * forgiven) @ sums(table.means).sum(axis=0))
    worth = scatter.worth_beside_rivals(alone, covariance, leaders=np.argsort(-means))
    return np.column_stack([means, (alone * worth) ** -0.5, priors[:, NOISE]])


def _against_the_prior(
    names: Sequence[str], priors: np.ndarray, squares: np.ndarray, weighted: np.ndarray
) -> list[str]:
    """A normal prior never gives way, so one in the wrong units would spoil the advice unseen."""
    miss = weighted - squares * priors[:, MEAN]
    variance = squares * priors[:, NOISE] ** 2 + (squares * priors[:, DEVIATION]) ** 2
    far = np.flatnonzero((squares > 0) & (miss**2 > _FAR**2 * variance))
    if not far.size:
        return []
    arms = listing([arm_called(names, arm) for arm in far.tolist()])
    return [f"The rewards of {arms} lie far from what the prior expects. Check it, and the noise."]


def too_few(names: Sequence[str], counts: Sequence[int], needed: Sequence[int]) -> tuple[str, ...]:
    """A warning, if any arm that was pulled has fewer pulls than a normal mean needs."""
    short = [arm for arm, count in enumerate(counts) if 0 < count < needed[arm]]
    if not short:
        return ()
    worst = min(short, key=lambda arm: counts[arm] / needed[arm])
    rounded = float(f"{needed[worst]:.2g}")
    words = (
        f"There are too few pulls to trust a normal mean: {arm_called(names, worst)} has "
        f"{counts[worst]:,}, and amounts like its own need about {rounded:,.0f}."
    )
    if len(short) > 1:
        words += f" The same goes for {counted(len(short) - 1, 'other arm')}."
    return (f"{words} One large amount could still change the advice.",)
