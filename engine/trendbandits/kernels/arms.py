"""An arm as two tables: the chance of success by pulls and successes, and the payout by pull.

The trend f scales one or the other. Every kernel reads arms through this file, and so serves both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import posteriors
from trendbandits.kernels.jit import inline, kernel, triangle, unsigned
from trendbandits.kernels.tolerances import lowest_tied
from trendbandits.model.bandit import Bandit

NO_EVIDENCE = -1.0  # in place of a rate of success
_NO_TABLE = np.empty((0, 0))


class ArmTables(NamedTuple):
    trends: np.ndarray  # [arm, n]: f(n + 1)
    cumulative: np.ndarray  # [arm, n + 1]: F(n)
    rounding: np.ndarray  # [arm, n + 1]: what rounding took from it
    priors: np.ndarray  # [arm, 2]
    means: np.ndarray  # [arm]; empty if they are drawn from the priors
    posteriors: np.ndarray  # [arm, triangle]: their expectations; empty where Beta's formula holds
    on_chance: bool


def known(bandit: Bandit, means: Sequence[float] = ()) -> ArmTables:
    """For kernels that are given the means, or need none."""
    sums = bandit.cumulative, bandit.cumulative_error
    fixed = np.array(means, float)
    return ArmTables(bandit.payouts, *sums, bandit.priors, fixed, _NO_TABLE, bandit.on_chance)


def believed(bandit: Bandit) -> ArmTables:
    """With the means as the priors and the counts have them."""
    tables = known(bandit)
    return tables._replace(posteriors=posteriors.table(bandit)) if bandit.on_chance else tables


@inline
def payout(tables: ArmTables, arm: int, n: int) -> float:
    return 1.0 if tables.on_chance else tables.trends[unsigned(arm), unsigned(n)]


@inline
def scale(tables: ArmTables, arm: int, n: int) -> float:
    return tables.trends[unsigned(arm), unsigned(n)] if tables.on_chance else 1.0


@inline
def evidence(tables: ArmTables, arm: int, n: int) -> float:
    """How many pulls at the full chance these n are worth."""
    return tables.cumulative[unsigned(arm), unsigned(n)] if tables.on_chance else float(n)


@inline
def mean(tables: ArmTables, arm: int, n: int, s: int) -> float:
    if tables.means.size:
        return tables.means[unsigned(arm)]
    if tables.posteriors.size:
        return tables.posteriors[unsigned(arm), unsigned(triangle(n, s))]
    alpha = tables.priors[unsigned(arm), 0]
    return (alpha + s) / (alpha + tables.priors[unsigned(arm), 1] + n)


@inline
def chance(tables: ArmTables, arm: int, n: int, s: int) -> float:
    return scale(tables, arm, n) * mean(tables, arm, n, s)


@inline
def fill_chances(tables: ArmTables, arm: int, n: int, out: np.ndarray, start: int) -> None:
    factor, first = scale(tables, arm, n), unsigned(start)
    if tables.means.size or tables.posteriors.size:
        for s in range(n + 1):
            out[first + unsigned(s)] = factor * mean(tables, arm, n, s)
        return
    alpha, beta = tables.priors[arm, 0], tables.priors[arm, 1]
    for s in range(unsigned(n + 1)):  # apart, so that it works on vectors
        out[first + s] = factor * ((alpha + s) / (alpha + beta + n))


@kernel
def chances(tables: ArmTables, arm: int, n: int) -> np.ndarray:
    """By successes."""
    out = np.empty(n + 1)
    fill_chances(tables, arm, n, out, 0)
    return out


@kernel
def means_in(tables: ArmTables, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
    """[state, arm]."""
    out = np.empty(pulls.shape)
    for state, arm in np.ndindex(pulls.shape):
        out[state, arm] = mean(tables, arm, pulls[state, arm], successes[state, arm])
    return out


@inline
def observed_rate(successes: float, evidence: float) -> float:
    return successes / evidence if evidence > 0 else NO_EVIDENCE


@inline
def join_greedy(
    best: float, means: float, tied: float, rate: float, mean: float
) -> tuple[float, float, float]:
    """μ_g's choice, arm by arm: the best rate, and the sum and number of the means that share it.

    Start from (2·NO_EVIDENCE, 0, 0).
    """
    stays, joins = lowest_tied(rate) <= best, rate >= lowest_tied(best)
    means = (means if stays else 0.0) + (mean if joins else 0.0)
    return best if stays else rate, means, (tied if stays else 0.0) + (1.0 if joins else 0.0)
