"""The exact Q of each arm in chosen states, without keeping the policy."""

from collections.abc import Sequence

import numpy as np

from trendbandits.backends.cpu import CPU
from trendbandits.kernels import counting, forward
from trendbandits.kernels.forward import Visits
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control
from trendbandits.solver import cost, induction, solution


def seconds(bandit: Bandit) -> float:
    """Raises ValueError, with the reason, if the values are out of reach."""
    needs = cost.by_stages(bandit, keep_policy=False)
    memory.require(needs.bytes, solution.JOB)
    return needs.seconds


def along(bandit: Bandit, pulls: np.ndarray, successes: np.ndarray, control: Control) -> np.ndarray:
    """[state, arm]: Q in states of consecutive rounds, all from one backward induction."""
    first, q = int(pulls[0].sum()), np.empty(pulls.shape)
    sizes = counting.states_per_stage(bandit.kinds, bandit.horizon - 1)
    work = np.cumsum(sizes[::-1])[::-1]
    with CPU.reserve(cost.by_stages(bandit, keep_policy=False).bytes, solution.JOB, control):
        for solved in induction.stages(bandit, CPU, keep_policy=False):
            control.report(float(work[solved.pulls] / work[first]))
            if (state := solved.pulls - first) < len(q):
                q[state] = _q_in(bandit, solved, pulls[state], successes[state])
            if state == 0:
                break
    return q


def at_start(bandit: Bandit, control: Control) -> np.ndarray:
    """[arm]: Q of the first pull."""
    untried = np.zeros((1, bandit.arms), np.int32)
    return along(bandit, untried, untried, control)[0]


def _q_in(
    bandit: Bandit, solved: induction.Solved, pulls: np.ndarray, successes: np.ndarray
) -> np.ndarray:
    axis_of = stored_axes(bandit, pulls.tolist())
    stored = np.argsort(axis_of)
    block = np.flatnonzero((solved.step.counts == pulls[stored]).all(axis=1)).astype(np.int32)
    visit = Visits(block, pulls[stored][None], successes[stored][None], np.ones(1))
    q = forward.action_values(solved.step, visit, induction.beliefs(bandit), solved.next_values)
    return q[0, axis_of]


def stored_axes(bandit: Bandit, pulls: Sequence[int]) -> list[int]:
    """For each arm, its axis in the stored block, where exchangeable arms' counts descend."""
    axes = np.empty(bandit.arms, int)
    axes[np.lexsort(np.array([np.negative(pulls), bandit.kinds]))] = np.argsort(
        bandit.kinds, kind="stable"
    )
    return axes.tolist()
