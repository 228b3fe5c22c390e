"""The FH-Gittins index on the CPU: bracketed for whole tables, exact where that decides.

At a price λ per pull, the advantage of pulling is A = p·f − λ + p·A⁺(success) + (1 − p)·A⁺(failure)
and the index is its root. A is convex and falling in λ.
"""

from typing import Any, NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.arms import ArmTables, chance, payout, scale
from trendbandits.kernels.jit import inline, kernel, signed, subroutine, triangle, unsigned
from trendbandits.kernels.scores import share_among_best
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import CONVERGED, TIE

WIDENING = 2e-7  # covers the rounding of a bound to float32
TINY = 1e-44  # the same, below float32's normal numbers


class Slice(NamedTuple):
    """The indices for one number of rounds left, by kind and `triangle`."""

    remaining: int
    tables: ArmTables  # with one arm of each kind
    brackets: Any  # the whole table [kind, entry, 2], float32
    start: int  # this slice's first entry in it
    exact: Any  # [kind, triangle]: NaN until settled


@inline
def slice_start(horizon: int, remaining: int) -> int:
    """Slices lie in order of rounds, and round t holds every state with fewer than t pulls."""
    played = horizon - remaining
    return played * (played + 1) * (played + 2) // 6


@kernel
def bracket(tables: ArmTables, arm: int, prices: np.ndarray, end: int, out: np.ndarray) -> None:
    """Bound the index of every state with pulls + remaining = end.

    `prices` rise from 0, and the last three are above every payout.
    """
    advantage = np.zeros((end + 1, prices.size))  # by successes and price
    paying = np.zeros(end + 1, np.int64)  # by successes: how many prices have A > 0
    for n in range(end - 1, -1, -1):
        first = slice_start(tables.trends.shape[1], end - n) + triangle(n, 0)
        myopic, pays = 0, payout(tables, arm, n)
        for s in range(n + 1):
            p = chance(tables, arm, n, s)
            reward = p * pays
            while prices[myopic] < reward:
                myopic += 1
            # No index exceeds both its own reward and its successors' indices.
            needed = min(max(myopic, paying[s], paying[s + 1]) + 2, prices.size)
            here, won, count = unsigned(s), unsigned(s + 1), 0
            for j in range(unsigned(needed)):
                ahead = p * max(advantage[won, j], 0.0) + (1 - p) * max(advantage[here, j], 0.0)
                advantage[here, j] = reward - prices[j] + ahead
                count += advantage[here, j] > 0
            paying[s] = count
            low = high = 0.0
            if count:
                low, high = _around_root(prices, advantage, s, count - 1)
                low, high = max(0.0, low * (1 - WIDENING) - TINY), high * (1 + WIDENING) + TINY
            out[first + s, 0], out[first + s, 1] = low, high


@inline
def _around_root(prices: np.ndarray, advantage: np.ndarray, s: int, j: int) -> tuple[float, float]:
    """A chord lies above a convex function between its ends, and below it outside them."""
    left, right = prices[j], prices[j + 1]
    above, below, width = advantage[s, j], advantage[s, j + 1], right - left
    low = left
    # A chord much shorter than the cell would magnify its rounding.
    if j and left - prices[j - 1] > 1e-3 * width:
        low = left + above * (left - prices[j - 1]) / (advantage[s, j - 1] - above)
    if prices[j + 2] - right > 1e-3 * width:
        low = max(low, right + below * (prices[j + 2] - right) / (below - advantage[s, j + 2]))
    return low - 1e-9 * width, left + width * (above / (above - below))


@kernel
def best_rule(
    tables: ArmTables, arm: int, pulls: int, successes: int, costs: np.ndarray, price: float
) -> tuple[float, float]:
    """E[reward] and E[cost] of the stopping rule with the most reward − price·cost.

    The rule makes the arm's next pull, and the (j + 1)-th from now costs `costs[j]` > 0.
    """
    reward, spent = np.zeros(costs.size + LANES), np.zeros(costs.size + LANES)  # by successes
    means = tables.posteriors.reshape(-1)
    return _best_rule(tables, means, arm, pulls, successes, costs, price, reward, spent)


@subroutine
def _best_rule(
    tables: ArmTables,
    means: np.ndarray,
    arm: int,
    pulls: int,
    successes: int,
    costs: np.ndarray,
    price: float,
    reward: np.ndarray,
    spent: np.ndarray,
) -> tuple[float, float]:
    """`means` are the posteriors, flat. `reward` and `spent` start as zeros."""
    alpha, beta = tables.priors[arm, 0] + successes, tables.priors[arm, 1] + (pulls - successes)
    tabled = means.size > 0
    fewest = costs.size + 1  # with fewer successes the rule stops
    for n in range(costs.size - 1, 0, -1):
        pays, cost = payout(tables, arm, pulls + n), costs[n]
        row = arm * tables.posteriors.shape[1] + triangle(pulls + n, successes)
        if tabled:
            factor, fewest = scale(tables, arm, pulls + n), max(0, min(fewest - 1, n + 1))
            while fewest and means[row + fewest - 1] * factor * pays >= price * cost:
                fewest -= 1
        else:
            factor = 1 / (alpha + beta + n)
            myopic = min(price * cost / (pays * factor) - alpha, n + 1.0) if pays > 0 else n + 1.0
            fewest = max(0, min(fewest - 1, int(max(myopic, 0.0))))
        # A vector that runs past n successes spoils only places that no earlier pull reads.
        for s in range(fewest, n + 1, LANES):
            unscaled = simd.load(means, row + s) if tabled else simd.count_from(alpha + s)
            p = simd.multiply(unscaled, simd.spread(factor))
            earned = simd.expected(p, pays, simd.load(reward, s + 1), simd.load(reward, s))
            paid = simd.expected(p, 0.0, simd.load(spent, s + 1), simd.load(spent, s))
            paid = simd.add(paid, simd.spread(cost))
            asked = simd.multiply(paid, simd.spread(price))
            simd.store(reward, s, simd.where_at_least(earned, asked, earned))
            simd.store(spent, s, simd.where_at_least(earned, asked, paid))
        while fewest <= n and spent[fewest] == 0:
            fewest += 1
    first = chance(tables, arm, pulls, successes)
    return (
        first * (payout(tables, arm, pulls) + reward[1]) + (1 - first) * reward[0],
        costs[0] + first * spent[1] + (1 - first) * spent[0],
    )


@kernel
def best_ratio(
    tables: ArmTables, arm: int, pulls: int, successes: int, costs: np.ndarray, price: float
) -> float:
    """The largest E[reward] / E[cost] by Dinkelbach's iteration, if it is at least `price`.

    Otherwise some ratio below `price`. At a cost of 1 a pull, this is the FH-Gittins index.
    """
    rewards, spending = np.empty(costs.size + LANES), np.empty(costs.size + LANES)
    means = tables.posteriors.reshape(-1)
    while True:
        rewards[:] = spending[:] = 0
        reward, spent = _best_rule(
            tables, means, arm, pulls, successes, costs, price, rewards, spending
        )
        if reward / spent <= price * (1 + CONVERGED):
            return reward / spent
        price = reward / spent


@kernel
def settle(table: Slice, kind: int, n: int, s: int) -> float:
    entry = triangle(n, s)
    if np.isnan(table.exact[kind, entry]):
        low, high = table.brackets[kind, table.start + entry]
        costs, price = np.ones(table.remaining), np.float64(low)
        table.exact[kind, entry] = best_ratio(table.tables, kind, n, s, costs, price) if high else 0
    return table.exact[kind, entry]


@kernel
def settle_row(table: Slice, n: int) -> None:
    for s in range(n + 1):
        settle(table, signed(0), n, s)


@kernel
def choose(table: Slice, kinds: np.ndarray, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
    """[state, arm]: the arms with the highest exact index share the pull evenly."""
    states, arms = pulls.shape
    chances, floors, rivals = np.empty((states, arms)), np.zeros(states), np.zeros(states, np.int8)
    # Arm by arm, so that the loops are long and have no branches.
    for arm in range(unsigned(arms)):
        brackets = table.brackets[kinds[arm], table.start :].reshape(-1)
        for state in range(unsigned(states)):
            entry = unsigned(2 * triangle(pulls[state, arm], successes[state, arm]))
            floors[state] = max(floors[state], brackets[entry] * (1 - TIE))
            chances[state, arm] = brackets[entry + unsigned(1)]
    for arm in range(unsigned(arms)):
        for state in range(unsigned(states)):
            contends = chances[state, arm] >= floors[state]
            chances[state, arm] = contends
            rivals[state] += contends
    for contested in np.flatnonzero(rivals > 1):
        state = signed(contested)
        best = 0.0
        for arm in range(arms):
            index = -1.0
            if chances[state, arm]:
                n, s = signed(pulls[state, arm]), signed(successes[state, arm])
                index = table.exact[kinds[arm], triangle(n, s)]
                if np.isnan(index):
                    index = settle(table, kinds[arm], n, s)
            chances[state, arm], best = index, max(best, index)
        share_among_best(chances, state, best)
    return chances
