"""m(n, s) = E[μ | s successes in n pulls], when pull n succeeds with the chance μ·f(n).

Call a pull *live* with the chance f(n), and let a live pull succeed with the chance μ. Given k live
pulls the posterior is Beta(α + s, β + k − s), and k's own law does not depend on μ. So

    m(n, s) = Σ_k w_k·(α + s) / (α + β + k),   w_k ∝ P(k live of n)·BetaBinomial(s | k).

The sum starts at its largest term and goes by ratios, so nothing underflows.
"""

from dataclasses import replace

import numpy as np

from trendbandits.kernels.jit import inline, kernel, triangle
from trendbandits.kernels.simd import LANES
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import cache, limits, threads
from trendbandits.runtime.control import Control

_NO_WEIGHT = 1e-25  # of the largest term; a prior's own pole gives back at most 1e9 of that


def seconds(bandit: Bandit) -> float:
    """Raises ValueError if the table is out of reach."""
    if not bandit.on_chance:
        return 0.0
    if bandit.horizon > limits.MAX_CHANCE_PLANNING_HORIZON:
        raise ValueError(
            "horizon: with the trend on the chance of success, posteriors reach "
            f"{limits.MAX_CHANCE_PLANNING_HORIZON:,} rounds; shorten the horizon"
        )
    return 1e-8 * bandit.one_of_each_kind.arms * bandit.horizon**2.5


def table(bandit: Bandit) -> np.ndarray:
    """[arm, triangle], for n up to the horizon."""
    if bandit.posteriors is not None:
        return bandit.posteriors
    seconds(bandit)
    distinct = bandit.one_of_each_kind

    def build() -> np.ndarray:
        given = list(zip(distinct.payouts, *distinct.priors.T, strict=True))
        return np.array(threads.parallel(lambda arm: _posterior_means(*arm), given))

    return cache.shared(("posteriors", distinct.key), build, Control())[list(bandit.kinds)]


def after(bandit: Bandit, pulls: np.ndarray, successes: np.ndarray) -> Bandit:
    """`Bandit.after`, which goes on with the very posteriors that the whole game has."""
    rest = bandit.after(successes, pulls - successes)
    if not bandit.on_chance:
        return rest
    n, s = np.tril_indices(rest.horizon + 1)
    places = triangle.py_func(pulls[:, None] + n, successes[:, None] + s)
    means = np.pad(np.take_along_axis(table(bandit), places, axis=1), ((0, 0), (0, LANES)))
    return replace(rest, posteriors=means)


@inline
def _growth(odds: np.ndarray, k: int, s: int, alpha: float, beta: float) -> float:
    """w_(k + 1) / w_k."""
    return odds[k] * (k + 1) * (beta + (k - s)) / ((k + 1 - s) * (alpha + beta + k))


@kernel
def _posterior_means(trend: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    means = np.zeros(triangle(trend.size + 1, 0) + LANES)
    log_chances, odds = np.full(trend.size + 1, -np.inf), np.zeros(trend.size + 1)  # by k
    log_chances[0], fewest, most, tame = 0.0, 0, 0, max(beta, 1.0)
    for n in range(trend.size + 1):
        peak = fewest
        for s in range(n + 1):
            first = max(s, fewest)
            peak = max(peak, first)  # a state that cannot occur takes its s pulls for live
            while peak < most and _growth(odds, peak, s, alpha, tame) > 1:
                peak += 1
            while peak > first and _growth(odds, peak - 1, s, alpha, tame) < 1:
                peak -= 1
            total, weighted = 1.0, 1 / (alpha + beta + peak)
            k, term = peak, 1.0
            while k < most and term > _NO_WEIGHT:
                k, term = k + 1, term * _growth(odds, k, s, alpha, beta)
                total, weighted = total + term, weighted + term / (alpha + beta + k)
            k, term = peak, 1.0
            while k > first and term > _NO_WEIGHT:
                k, term = k - 1, term / _growth(odds, k - 1, s, alpha, beta)
                total, weighted = total + term, weighted + term / (alpha + beta + k)
            means[triangle(n, s)] = (alpha + s) * weighted / total
        if n < trend.size and trend[n] > 0:
            live, idle = np.log(trend[n]), np.log1p(-trend[n])
            for k in range(most, fewest - 1, -1):
                log_chances[k + 1] = np.logaddexp(log_chances[k + 1], log_chances[k] + live)
                log_chances[k] += idle
            fewest, most = fewest + (trend[n] == 1), most + 1
            for k in range(fewest, most):
                odds[k] = np.exp(log_chances[k + 1] - log_chances[k])
    return means
