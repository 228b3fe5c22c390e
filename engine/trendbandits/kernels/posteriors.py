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
from trendbandits.runtime import cache, limits, rates, threads
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import NO_WORK, Work

_NO_WEIGHT = 1e-25  # of the largest term; a prior's own pole gives back at most 1e9 of that


def out_of_reach(bandit: Bandit) -> str:
    """Why the horizon is too long for posterior means. Empty if it is not."""
    if bandit.outcome.conjugate or bandit.horizon <= limits.MAX_CHANCE_PLANNING_HORIZON:
        return ""
    return (
        "with the trend on the chance of success, posteriors reach "
        f"{limits.MAX_CHANCE_PLANNING_HORIZON:,} rounds"
    )


def work(bandit: Bandit) -> Work:
    """Of the `table`, where one is needed. Raises ValueError if that is out of reach."""
    limits.require_reach(out_of_reach(bandit))
    if bandit.outcome.conjugate:
        return NO_WORK
    return rates.POSTERIOR_TERM * (bandit.one_of_each_kind.arms * bandit.horizon**2.5)


def table(bandit: Bandit) -> np.ndarray:
    """[arm, triangle]: m(n, s), for n up to the horizon."""
    if bandit.posteriors is not None:
        return bandit.posteriors
    limits.require_reach(out_of_reach(bandit))
    distinct = bandit.one_of_each_kind

    def of_kind(kind: int) -> np.ndarray:
        alpha, beta = distinct.priors[kind]
        return _posterior_means(distinct.trends[kind], alpha, beta)

    def build() -> np.ndarray:
        return np.array(threads.parallel(of_kind, range(distinct.arms)))

    by_kind = cache.shared(("posteriors", distinct.key), build, Control())
    return by_kind[list(bandit.kinds)]


def after(bandit: Bandit, pulls: np.ndarray, successes: np.ndarray) -> Bandit:
    """As `Bandit.after`, but it goes on with the very posteriors that the whole game has."""
    rest = bandit.after(pulls, successes)
    if bandit.outcome.conjugate:
        return rest
    more_pulls, more_successes = np.tril_indices(rest.horizon + 1)
    places = triangle.py_func(pulls[:, None] + more_pulls, successes[:, None] + more_successes)
    means = np.take_along_axis(table(bandit), places, axis=1)
    return replace(rest, posteriors=np.pad(means, ((0, 0), (0, LANES))))


@kernel
def _posterior_means(trend: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    means = np.zeros(triangle(trend.size + 1, 0) + LANES)
    # The law of k after n pulls, which lies from `fewest` to `most`, and its ratios.
    log_chances = np.full(trend.size + 1, -np.inf)
    log_chances[0] = 0.0
    odds = np.zeros(trend.size + 1)  # P(k + 1) / P(k)
    fewest = 0
    most = 0
    tame_beta = max(beta, 1.0)  # below 1 the terms could have a second peak
    for n in range(trend.size + 1):
        peak = fewest
        for s in range(n + 1):
            first = max(s, fewest)
            peak = max(peak, first)  # a state that cannot occur takes its s pulls for live
            while peak < most and _growth(odds, peak, s, alpha, tame_beta) > 1:
                peak += 1
            while peak > first and _growth(odds, peak - 1, s, alpha, tame_beta) < 1:
                peak -= 1

            total = 1.0
            weighted = 1 / (alpha + beta + peak)
            term = 1.0
            for k in range(peak + 1, most + 1):
                term *= _growth(odds, k - 1, s, alpha, beta)
                total += term
                weighted += term / (alpha + beta + k)
                if term <= _NO_WEIGHT:
                    break
            term = 1.0
            for k in range(peak - 1, first - 1, -1):
                term /= _growth(odds, k, s, alpha, beta)
                total += term
                weighted += term / (alpha + beta + k)
                if term <= _NO_WEIGHT:
                    break
            means[triangle(n, s)] = (alpha + s) * weighted / total

        if n < trend.size and trend[n] > 0:
            live = np.log(trend[n])
            idle = np.log1p(-trend[n])
            for k in range(most, fewest - 1, -1):
                log_chances[k + 1] = np.logaddexp(log_chances[k + 1], log_chances[k] + live)
                log_chances[k] += idle
            most += 1
            if trend[n] == 1:
                fewest += 1
            for k in range(fewest, most):
                odds[k] = np.exp(log_chances[k + 1] - log_chances[k])
    return means


@inline
def _growth(odds: np.ndarray, k: int, s: int, alpha: float, beta: float) -> float:
    """w_(k + 1) / w_k."""
    return odds[k] * (k + 1) * (beta + (k - s)) / ((k + 1 - s) * (alpha + beta + k))
