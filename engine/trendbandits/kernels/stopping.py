"""The best rule for when to stop pulling one arm, which gives its exact index.

A rule makes the arm's next pull, and may stop after any. The (j + 1)-th pull from now costs
`costs[j]` > 0. At a cost of 1 a pull, the best ratio of reward to cost is the FH-Gittins index.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.jit import inline, kernel, subroutine, triangle
from trendbandits.kernels.outcomes import ArmTables, chance, payout, scale
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import CONVERGED
from trendbandits.runtime import rates
from trendbandits.runtime.work import Work


class ArmState(NamedTuple):
    arm: int
    pulls: int
    successes: int


class Scratch(NamedTuple):
    """By further successes: what the best rule earns and spends from there on."""

    earned: np.ndarray
    spent: np.ndarray
    means: np.ndarray  # the tables' posteriors, flat


def work(arms: int, rounds: float) -> Work:
    """Of one `best_rule` for each arm."""
    states = rounds**2 / 2
    one = rates.STOPPING_RULE + rates.STOPPING_ROUND * rounds + rates.STOPPING_STATE * states
    return one * arms


@kernel
def best_rule(
    tables: ArmTables, state: ArmState, costs: np.ndarray, price: float
) -> tuple[float, float]:
    """E[reward] and E[cost] of the rule with the most reward − price·cost."""
    return _best_rule(tables, state, costs, price, new_scratch(tables, costs.size))


@kernel
def best_ratio(tables: ArmTables, state: ArmState, costs: np.ndarray, price: float) -> float:
    """The largest E[reward] / E[cost] by Dinkelbach's iteration, if it is at least `price`.

    Otherwise the result is some ratio below `price`.
    """
    return _best_ratio(tables, state, costs, price, new_scratch(tables, costs.size))


@subroutine
def index_near(
    tables: ArmTables, state: ArmState, costs: np.ndarray, guess: float, scratch: Scratch
) -> float:
    """The largest E[reward] / E[cost], on whichever side of it the guess lies."""
    reward, spent = _best_rule(tables, state, costs, guess, scratch)
    ratio = reward / spent
    if abs(ratio - guess) <= guess * CONVERGED:
        return ratio
    return _best_ratio(tables, state, costs, ratio, scratch)


@inline
def _best_ratio(
    tables: ArmTables, state: ArmState, costs: np.ndarray, price: float, scratch: Scratch
) -> float:
    while True:
        reward, spent = _best_rule(tables, state, costs, price, scratch)
        ratio = reward / spent
        if ratio <= price * (1 + CONVERGED):
            return ratio
        price = ratio


@kernel
def new_scratch(tables: ArmTables, rounds: int) -> Scratch:
    size = rounds + LANES
    return Scratch(np.empty(size), np.empty(size), tables.posteriors.reshape(-1))


@subroutine
def _best_rule(
    tables: ArmTables, state: ArmState, costs: np.ndarray, price: float, scratch: Scratch
) -> tuple[float, float]:
    arm, pulls, successes = state
    earned, spent, means = scratch
    earned[:] = 0
    spent[:] = 0
    alpha = tables.priors[arm, 0] + successes
    beta = tables.priors[arm, 1] + (pulls - successes)
    tabled = means.size > 0
    fewest = costs.size + 1  # with fewer further successes the rule stops
    for n in range(costs.size - 1, 0, -1):
        pays = payout(tables, arm, pulls + n)
        cost = costs[n]
        row = arm * tables.posteriors.shape[1] + triangle(pulls + n, successes)
        # The rule goes on only if a success would let it go on again, or if this pull pays its way.
        fewest = max(0, min(fewest - 1, n + 1))
        if tabled:
            factor = scale(tables, arm, pulls + n)
            while fewest and means[row + fewest - 1] * factor * pays >= price * cost:
                fewest -= 1
        else:
            factor = 1 / (alpha + beta + n)
            if pays > 0:
                break_even = min(price * cost / (pays * factor) - alpha, n + 1.0)
                fewest = min(fewest, int(max(break_even, 0.0)))
        # A vector that runs past n successes spoils only places that no earlier pull reads.
        for s in range(fewest, n + 1, LANES):
            unscaled = simd.load(means, row + s) if tabled else simd.count_from(alpha + s)
            p = simd.multiply(unscaled, simd.splat(factor))
            reward = simd.expected(p, pays, won=simd.load(earned, s + 1), lost=simd.load(earned, s))
            paid = simd.expected(p, 0.0, won=simd.load(spent, s + 1), lost=simd.load(spent, s))
            paid = simd.add(paid, simd.splat(cost))
            asked = simd.multiply(paid, simd.splat(price))
            simd.store(earned, s, simd.where_at_least(reward, asked, reward))
            simd.store(spent, s, simd.where_at_least(reward, asked, paid))
        while fewest <= n and spent[fewest] == 0:
            fewest += 1
    first = chance(tables, arm, pulls, successes)
    total_reward = first * (payout(tables, arm, pulls) + earned[1]) + (1 - first) * earned[0]
    total_cost = costs[0] + first * spent[1] + (1 - first) * spent[0]
    return total_reward, total_cost
