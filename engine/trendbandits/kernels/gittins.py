"""The FH-Gittins table on the CPU: every index bracketed, and exact where that decides.

At a price λ per pull, the advantage of pulling is A = p·f − λ + p·A⁺(success) + (1 − p)·A⁺(failure)
and the index is its root. A is convex and falling in λ.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels.jit import inline, kernel, signed, triangle, unsigned
from trendbandits.kernels.outcomes import ArmTables, chance, payout
from trendbandits.kernels.stopping import ArmState, best_ratio
from trendbandits.kernels.ties import share_among_best
from trendbandits.kernels.tolerances import TIE

WIDENING = 2e-7  # covers the rounding of a bound to float32
_TINY = 1e-44  # the same, below float32's normal numbers
LOW, HIGH = range(2)  # the last axis of a table of brackets


class Slice(NamedTuple):
    """The indices for one number of rounds left, by kind and `triangle`."""

    remaining: int
    tables: ArmTables  # with one arm of each kind
    brackets: np.ndarray  # the whole table [kind, entry, 2], float32
    start: int  # this slice's first entry in it
    exact: np.ndarray  # [kind, triangle]: NaN until settled


@inline
def _slice_start(horizon: int, remaining: int) -> int:
    """Slices lie in order of rounds, and round t holds every state with fewer than t pulls."""
    played = horizon - remaining
    return played * (played + 1) * (played + 2) // 6


def entries(horizon: int) -> int:
    """The size of one kind's table."""
    return _slice_start.py_func(horizon, 0)


def entries_with(horizon: int, remaining: int) -> slice:
    """Where a table holds the indices with so many rounds left."""
    start = _slice_start.py_func(horizon, remaining)
    return slice(start, _slice_start.py_func(horizon, remaining - 1))


@kernel
def bracket(tables: ArmTables, arm: int, prices: np.ndarray, end: int, out: np.ndarray) -> None:
    """Bound the index of every state with pulls + remaining = end, in the arm's table `out`.

    `prices` rise from 0, and the last three are above every payout.
    """
    horizon = tables.trends.shape[1]
    advantage = np.zeros((end + 1, prices.size))  # by successes and price
    paying = np.zeros(end + 1, np.int64)  # by successes: how many prices have A > 0
    for n in range(end - 1, -1, -1):
        first = _slice_start(horizon, end - n) + triangle(n, 0)
        pays = payout(tables, arm, n)
        myopic = 0  # how many prices are below the next pull's own reward
        for s in range(n + 1):
            p = chance(tables, arm, n, s)
            reward = p * pays
            while prices[myopic] < reward:
                myopic += 1
            # No index exceeds both its own reward and its successors' indices.
            needed = min(max(myopic, paying[s], paying[s + 1]) + 2, prices.size)
            here = unsigned(s)
            won = unsigned(s + 1)
            count = 0
            for j in range(unsigned(needed)):
                ahead = p * max(advantage[won, j], 0.0) + (1 - p) * max(advantage[here, j], 0.0)
                advantage[here, j] = reward - prices[j] + ahead
                count += 1 if advantage[here, j] > 0 else 0
            paying[s] = count
            if count == 0:
                out[first + s, LOW] = 0
                out[first + s, HIGH] = 0
                continue
            low, high = _around_root(prices, advantage, s, count - 1)
            out[first + s, LOW] = max(0.0, low * (1 - WIDENING) - _TINY)
            out[first + s, HIGH] = high * (1 + WIDENING) + _TINY


@inline
def _around_root(prices: np.ndarray, advantage: np.ndarray, s: int, j: int) -> tuple[float, float]:
    """Bounds on the root between prices j and j + 1.

    A chord lies above a convex function between its ends, and below it outside them.
    """
    left = prices[j]
    right = prices[j + 1]
    width = right - left
    above = advantage[s, j]
    below = advantage[s, j + 1]
    low = left
    # A chord much shorter than the cell would magnify its rounding.
    if j and left - prices[j - 1] > 1e-3 * width:
        low = left + above * (left - prices[j - 1]) / (advantage[s, j - 1] - above)
    if prices[j + 2] - right > 1e-3 * width:
        low = max(low, right + below * (prices[j + 2] - right) / (below - advantage[s, j + 2]))
    high = left + width * (above / (above - below))
    return low - 1e-9 * width, high


@kernel
def _settle(table: Slice, kind: int, n: int, s: int) -> float:
    """Find an exact index, and keep it in the slice."""
    entry = triangle(n, s)
    low, high = table.brackets[kind, table.start + entry]
    index = 0.0
    if high:
        costs = np.ones(table.remaining)
        index = best_ratio(table.tables, ArmState(kind, n, s), costs, np.float64(low))
    table.exact[kind, entry] = index
    return index


@kernel
def settle_row(table: Slice, n: int) -> None:
    """Settle the first kind's indices after n pulls."""
    for s in range(n + 1):
        _settle(table, signed(0), n, s)


@kernel
def choose(table: Slice, kinds: np.ndarray, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
    """[state, arm]: the arms with the highest exact index share the pull evenly."""
    states, arms = pulls.shape
    chances = np.empty((states, arms))
    floors = np.zeros(states)  # an arm whose upper bound is below this cannot tie for the lead
    contenders = np.zeros(states, np.int8)
    # Arm by arm, so that the loops are long and have no branches. `chances` first holds the upper
    # bounds, and then 1 for each contender.
    for arm in range(unsigned(arms)):
        brackets = table.brackets[kinds[arm], table.start :].reshape(-1)
        for state in range(unsigned(states)):
            entry = unsigned(2 * triangle(pulls[state, arm], successes[state, arm]))
            floors[state] = max(floors[state], brackets[entry] * (1 - TIE))
            chances[state, arm] = brackets[entry + unsigned(HIGH)]
    for arm in range(unsigned(arms)):
        for state in range(unsigned(states)):
            contends = 1 if chances[state, arm] >= floors[state] else 0
            chances[state, arm] = contends
            contenders[state] += contends

    for contested in np.flatnonzero(contenders > 1):
        state = signed(contested)
        best = 0.0
        for arm in range(arms):
            index = -1.0
            if chances[state, arm]:
                n = signed(pulls[state, arm])
                s = signed(successes[state, arm])
                index = table.exact[kinds[arm], triangle(n, s)]
                if np.isnan(index):
                    index = _settle(table, kinds[arm], n, s)
            chances[state, arm] = index
            best = max(best, index)
        share_among_best(chances, state, best)
    return chances
