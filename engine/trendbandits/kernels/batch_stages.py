"""The steps of the exact solver in batches, each on one block of states.

A block is an array over each arm's successes. A step on one arm sees it as [before, own, after].
"""

import numpy as np

from trendbandits.kernels import outcomes
from trendbandits.kernels.jit import kernel, unsigned
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.tolerances import lowest_tied


@kernel
def expect(values: np.ndarray, chances: np.ndarray, payouts: np.ndarray, pulls: int) -> np.ndarray:
    """The values before an arm's last so many pulls, from those after them.

    `chances` is [n, successes] and `payouts` is [n], for the pull that follows the first n.
    """
    before, size, after = values.shape
    out = np.empty((before, size - pulls, after))
    source = values.reshape(before, size * after)
    target = out.reshape(before, (size - pulls) * after)
    work = np.empty((2, size * after))  # a step reads one row and writes the other
    for row in range(before):
        ahead = source[row]
        for step in range(pulls):
            n = size - 2 - step
            here = target[row] if step == pulls - 1 else work[step % 2]
            payout = payouts[n]
            if after == 1:
                for s in range(unsigned(n + 1)):
                    lost = ahead[s]
                    here[s] = lost + chances[n, s] * (payout + ahead[s + unsigned(1)] - lost)
            else:
                for s in range(n + 1):
                    chance = chances[n, s]
                    for i in range(unsigned(s * after), unsigned((s + 1) * after)):
                        lost = ahead[i]
                        here[i] = lost + chance * (payout + ahead[i + unsigned(after)] - lost)
            ahead = here
    return out


@kernel
def push(mass: np.ndarray, chances: np.ndarray, pulls: int) -> np.ndarray:
    """The chance of each state after so many more pulls of an arm."""
    before, size, after = mass.shape
    out = np.zeros((before, size + pulls, after))
    for row in range(before):
        for s, i in np.ndindex(size, after):
            out[row, s, i] = mass[row, s, i]
        for n in range(size - 1, size - 1 + pulls):
            for s in range(n, -1, -1):
                for i in range(after):
                    won = out[row, s, i] * chances[n, s]
                    out[row, s + 1, i] += won
                    out[row, s, i] -= won
    return out


@kernel
def keep_best(q: np.ndarray, split: int, values: np.ndarray, best_splits: np.ndarray) -> None:
    """Take one more split's Q [state] into the values.

    `best_splits` [state, byte] has a bit for each split that ties for the best, unless it is empty.
    """
    if best_splits.size == 0:
        for state in range(unsigned(q.size)):
            values[state] = max(values[state], q[state])
        return
    byte = split >> 3
    bit = np.uint8(1 << (split & 7))
    for state in range(unsigned(q.size)):
        if q[state] >= lowest_tied(values[state]):
            if lowest_tied(q[state]) > values[state]:
                for each in range(best_splits.shape[1]):
                    best_splits[state, each] = 0
            best_splits[state, byte] |= bit
            values[state] = max(values[state], q[state])


@kernel
def chance_table(tables: ArmTables, arm: int, horizon: int) -> tuple[np.ndarray, np.ndarray]:
    """An arm's `chances` and `payouts`, as the steps take them."""
    chances = np.zeros((horizon, horizon))
    payouts = np.empty(horizon)
    for n in range(horizon):
        outcomes.fill_chances(tables, arm, n, chances[n], 0)
        payouts[n] = outcomes.payout(tables, arm, n)
    return chances, payouts
