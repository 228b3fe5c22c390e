"""One arm against a safe one, with or without a discount: its index, and when to retire from it.

The tables here have the trend on the payout. With the trend on the chance of success they hold
each state's whole chance in place of its posterior mean, and every success pays 1.
"""

import numpy as np

from trendbandits.kernels.jit import kernel, signed, unsigned
from trendbandits.kernels.outcomes import ArmTables, fill_chances
from trendbandits.kernels.stopping import ArmState, best_ratio

FIRST_LOOK = 8  # a first look ahead is so many times shorter than the last


@kernel
def indices(
    tables: ArmTables,
    payouts: np.ndarray,
    weights: np.ndarray,
    pulls: np.ndarray,
    successes: np.ndarray,
) -> np.ndarray:
    """[state]: the index, when the k-th pull from now has the weight `weights[k]`.

    This overwrites the tables' trend with the weighted `payouts`.
    """
    found = np.empty(pulls.size)
    nearest = weights[: 1 + weights.size // FIRST_LOOK]
    for place in range(pulls.size):
        state = ArmState(signed(0), pulls[place], successes[place])
        for k in range(weights.size):
            tables.trends[0, state.pulls + k] = weights[k] * payouts[state.pulls + k]
        # A short look costs little, and gives a lower bound from which few steps remain.
        at_least = best_ratio(tables, state, nearest, np.float64(0))
        found[place] = max(at_least, best_ratio(tables, state, weights, at_least))
    return found


@kernel
def step_back(
    tables: ArmTables, discount: float, price: float, start: int, stop: int, advantages: np.ndarray
) -> None:
    """Turn the advantages [successes] after `start` pulls into those after `stop`, which is fewer.

    A = p·f − λ + γ·(p·A⁺(success) + (1 − p)·A⁺(failure)), where λ is the safe arm's `price`.
    """
    chances = np.empty(start + 1)
    for n in range(start - 1, stop - 1, -1):
        fill_chances(tables, 0, n, chances, 0)
        pays = tables.trends[0, n]
        for s in range(unsigned(n + 1)):
            p = chances[s]
            won = max(advantages[s + unsigned(1)], 0.0)
            lost = max(advantages[s], 0.0)
            advantages[s] = p * pays - price + discount * (p * won + (1 - p) * lost)
