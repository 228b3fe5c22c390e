"""`planning.leading_indices` for two arms.

The one rival's mean only scales the costs. So an index is found against a mean of 1, once for all
of a round's states that the arm is in.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels.jit import inline, kernel, signed, triangle, unsigned
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.planning import RULED_OUT, least_cost, without_learning
from trendbandits.kernels.stopping import ArmState, Scratch, index_near, new_scratch


class Found(NamedTuple):
    """Indices against a mean of 1, by kind and `triangle`. They start as NaN."""

    kinds: np.ndarray  # [arm]
    this_round: np.ndarray
    latest: np.ndarray  # in any round, as a guess for the next


@kernel
def indices(
    tables: ArmTables,
    pulls: np.ndarray,
    successes: np.ndarray,
    hopes: np.ndarray,
    rounds: int,
    allowed: np.ndarray,
    found: Found,
) -> np.ndarray:
    """[state, arm]. An arm that alone is `allowed` needs no index, and gets 1."""
    out = np.empty(pulls.shape)
    costs = np.empty(rounds)
    scratch = new_scratch(tables, rounds)
    for arm in range(2):
        _fill(tables, arm, pulls, successes, hopes, allowed, found, costs, scratch, out)
    return out


@inline
def _fill(
    tables: ArmTables,
    arm: int,
    pulls: np.ndarray,
    successes: np.ndarray,
    hopes: np.ndarray,
    allowed: np.ndarray,
    found: Found,
    costs: np.ndarray,
    scratch: Scratch,
    out: np.ndarray,
) -> None:
    known = found.this_round[found.kinds[arm]]
    latest = found.latest[found.kinds[arm]]
    rival = 1 - arm
    costs_are_for = -1  # the arm's pulls, which within a round fix the rival's
    for state in range(unsigned(len(pulls))):
        if not (allowed[state, arm] and allowed[state, rival]):
            out[state, arm] = 1.0 if allowed[state, arm] else RULED_OUT
            continue
        own = ArmState(arm, signed(pulls[state, arm]), signed(successes[state, arm]))
        entry = unsigned(triangle(own.pulls, own.successes))
        if np.isnan(known[entry]):
            if costs_are_for != own.pulls:
                _set_costs(tables.trends, arm, own.pulls, signed(pulls[state, rival]), costs)
                costs_are_for = own.pulls
            guess = latest[entry]
            if not guess > 0:
                guess = without_learning(tables, own, costs)
            known[entry] = latest[entry] = index_near(tables, own, costs, guess, scratch)
        out[state, arm] = known[entry] / hopes[state, rival]


@inline
def _set_costs(
    trends: np.ndarray, arm: int, pulls: int, rivals_pulls: int, costs: np.ndarray
) -> None:
    """What each pull takes from a rival whose mean is 1, as in `planning.displaced`."""
    top = 0.0
    for j in range(costs.size):
        top = max(top, trends[arm, pulls + j], trends[1 - arm, rivals_pulls + j])
    floor = least_cost(top)
    for j in range(costs.size):
        costs[j] = max(trends[1 - arm, rivals_pulls + costs.size - 1 - j], floor)
