"""`planning.sure_values` for two arms, whose states can share most of the work.

States that differ only in one arm's successes leave that arm the same costs. So one backward pass
over a range of successes gives its sure value in all of them.
"""

import numpy as np

from trendbandits.kernels.jit import inline, kernel, signed, unsigned
from trendbandits.kernels.outcomes import ArmTables, mean, payout, scale
from trendbandits.kernels.planning import FLOOR


@kernel
def sure_values(
    tables: ArmTables, pulls: np.ndarray, successes: np.ndarray, rounds: int
) -> np.ndarray:
    """[state, arm]. The states must all be in one round."""
    values = np.empty(pulls.shape)
    size = tables.trends.shape[1] - rounds + 1
    costs = np.empty(rounds)
    surplus = np.empty(size + rounds + 1)
    first_state = np.empty((size, size), np.int32)  # by the arm's pulls and the rival's successes
    next_state = np.empty(len(pulls), np.int32)  # that has the same two
    for arm in range(2):
        first_state[:] = -1
        for state in range(len(pulls)):
            group = pulls[state, arm], successes[state, 1 - arm]
            next_state[state] = first_state[group]
            first_state[group] = state
        for state in range(len(pulls)):
            if first_state[pulls[state, arm], successes[state, 1 - arm]] != state:
                continue
            fewest = most = signed(successes[state, arm])
            member = state
            while member >= 0:
                fewest = min(fewest, successes[member, arm])
                most = max(most, successes[member, arm])
                member = next_state[member]
            rivals_reward = _set_costs(tables, arm, pulls[state], successes[state], costs)
            _induct(tables, arm, signed(pulls[state, arm]), fewest, most, costs, surplus)
            member = state
            while member >= 0:
                values[member, arm] = rivals_reward + surplus[successes[member, arm]]
                member = next_state[member]
    return values


@inline
def _set_costs(
    tables: ArmTables, arm: int, pulls: np.ndarray, successes: np.ndarray, costs: np.ndarray
) -> float:
    """What each pull takes from the rival at its mean, as in `planning.displaced`, and the sum."""
    rival = 1 - arm
    rivals_mean = mean(tables, rival, signed(pulls[rival]), signed(successes[rival]))
    top = 0.0
    for j in range(costs.size):
        top = max(top, tables.trends[0, pulls[0] + j], tables.trends[1, pulls[1] + j])
    floor = FLOOR * (top if top > 0 else 1.0)
    total = 0.0
    for j in range(costs.size):
        costs[j] = rivals_mean * max(tables.trends[rival, pulls[rival] + costs.size - 1 - j], floor)
        total += costs[j]
    return total


@inline
def _induct(
    tables: ArmTables,
    arm: int,
    pulls: int,
    fewest: int,
    most: int,
    costs: np.ndarray,
    surplus: np.ndarray,
) -> None:
    """Fill `surplus` [successes], from `fewest` to `most`: the best rule's reward less costs."""
    for s in range(fewest, most + costs.size + 1):
        surplus[s] = 0.0
    for j in range(costs.size - 1, -1, -1):
        n = pulls + j
        pays = payout(tables, arm, n)
        cost = costs[j]
        least = 0.0 if j else -np.inf  # the first pull is not a choice
        if tables.posteriors.size:
            for s in range(fewest, most + j + 1):
                p = scale(tables, arm, n) * mean(tables, arm, n, s)
                surplus[s] = max(
                    surplus[s] + p * (pays + surplus[s + 1] - surplus[s]) - cost, least
                )
            continue
        alpha = tables.priors[arm, 0]
        share = 1 / (alpha + tables.priors[arm, 1] + n)
        for s in range(unsigned(fewest), unsigned(most + j + 1)):
            lost = surplus[s]
            won = pays + surplus[s + unsigned(1)]
            going_on = lost + (alpha + np.int32(s)) * share * (won - lost) - cost
            surplus[s] = going_on if going_on > least else least
