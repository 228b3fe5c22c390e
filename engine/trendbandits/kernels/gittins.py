"""The FH-Gittins index on the CPU: bracketed for whole tables, exact where that decides.

At a price λ per pull, the advantage of pulling is A = p·f − λ + p·A⁺(success) + (1 − p)·A⁺(failure)
and the index is its root. A is convex and falling in λ.
"""

from typing import Any, NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.jit import inline, kernel, signed, triangle, unsigned
from trendbandits.kernels.scores import share_among_best
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import CONVERGED, TIE

WIDENING = 2e-7  # covers the rounding of a bound to float32
TINY = 1e-44  # the same, below float32's normal numbers


class Slice(NamedTuple):
    """The indices for one number of rounds left, by kind and `triangle`."""

    remaining: int
    payouts: Any  # [kind, n]
    priors: Any  # [kind, 2]
    brackets: Any  # the whole table [kind, entry, 2], float32
    start: int  # this slice's first entry in it
    exact: Any  # [kind, triangle]: NaN until settled


@inline
def slice_start(horizon: int, remaining: int) -> int:
    """Slices lie in order of rounds, and round t holds every state with fewer than t pulls."""
    played = horizon - remaining
    return played * (played + 1) * (played + 2) // 6


@kernel
def bracket(
    payouts: np.ndarray, prior: np.ndarray, prices: np.ndarray, end: int, out: np.ndarray
) -> None:
    """Bound the index of every state with pulls + remaining = end.

    `prices` rise from 0, and the last three are above every payout.
    """
    advantage = np.zeros((end + 1, prices.size))  # by successes and price
    paying = np.zeros(end + 1, np.int64)  # by successes: how many prices have A > 0
    for n in range(end - 1, -1, -1):
        first = slice_start(payouts.size, end - n) + triangle(n, 0)
        myopic = 0
        for s in range(n + 1):
            p = (prior[0] + s) / (prior[0] + prior[1] + n)
            reward = p * payouts[n]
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
    payouts: np.ndarray, costs: np.ndarray, alpha: float, beta: float, price: float
) -> tuple[float, float]:
    """E[reward] and E[cost] of the stopping rule with the most reward − price·cost.

    The rule makes the first pull, and pull n + 1 pays `payouts[n]` and costs `costs[n]` > 0.
    """
    reward, spent = np.zeros(payouts.size + LANES), np.zeros(payouts.size + LANES)  # by successes
    fewest = payouts.size + 1  # with fewer successes the rule stops
    for n in range(payouts.size - 1, 0, -1):
        scale, payout, cost = 1 / (alpha + beta + n), payouts[n], costs[n]
        myopic = min(price * cost / (payout * scale) - alpha, n + 1.0) if payout > 0 else n + 1.0
        fewest = max(0, min(fewest - 1, int(max(myopic, 0.0))))
        # A vector that runs past n successes spoils only places that no earlier pull reads.
        for s in range(fewest, n + 1, LANES):
            p = simd.multiply(simd.count_from(alpha + s), simd.spread(scale))
            earned = simd.expected(p, payout, simd.load(reward, s + 1), simd.load(reward, s))
            paid = simd.expected(p, 0.0, simd.load(spent, s + 1), simd.load(spent, s))
            paid = simd.add(paid, simd.spread(cost))
            asked = simd.multiply(paid, simd.spread(price))
            simd.store(reward, s, simd.where_at_least(earned, asked, earned))
            simd.store(spent, s, simd.where_at_least(earned, asked, paid))
        while fewest <= n and spent[fewest] == 0:
            fewest += 1
    p = alpha / (alpha + beta)
    return (
        p * (payouts[0] + reward[1]) + (1 - p) * reward[0],
        costs[0] + p * spent[1] + (1 - p) * spent[0],
    )


@kernel
def best_ratio(
    payouts: np.ndarray, costs: np.ndarray, alpha: float, beta: float, price: float
) -> float:
    """The largest E[reward] / E[cost] by Dinkelbach's iteration, if it is at least `price`.

    Otherwise some ratio below `price`.
    """
    while True:
        reward, spent = best_rule(payouts, costs, alpha, beta, price)
        if reward / spent <= price * (1 + CONVERGED):
            return reward / spent
        price = reward / spent


@kernel
def exact_index(payouts: np.ndarray, alpha: float, beta: float, price: float) -> float:
    """The index over the `payouts` ahead, from a `price` that is not above it."""
    return best_ratio(payouts, np.ones(payouts.size), alpha, beta, price)


@kernel
def settle(table: Slice, kind: int, n: int, s: int) -> float:
    entry = triangle(n, s)
    if np.isnan(table.exact[kind, entry]):
        low, high = table.brackets[kind, table.start + entry]
        alpha, beta = table.priors[kind, 0] + s, table.priors[kind, 1] + (n - s)
        ahead = table.payouts[kind, n : n + table.remaining]
        table.exact[kind, entry] = exact_index(ahead, alpha, beta, np.float64(low)) if high else 0.0
    return table.exact[kind, entry]


@kernel
def settle_each(table: Slice, kinds: np.ndarray, pulls: np.ndarray, successes: np.ndarray) -> Any:
    """[state, arm]: the exact indices."""
    indices = np.empty(pulls.shape)
    for state in range(pulls.shape[0]):
        for arm in range(pulls.shape[1]):
            n, s = signed(pulls[state, arm]), signed(successes[state, arm])
            known = table.exact[kinds[arm], triangle(n, s)]  # the call costs more than this
            indices[state, arm] = settle(table, kinds[arm], n, s) if np.isnan(known) else known
    return indices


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
