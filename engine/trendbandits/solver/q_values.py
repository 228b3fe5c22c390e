"""The exact Q of each arm in chosen states, without keeping the policy."""

from collections.abc import Callable, Sequence

import numpy as np

from trendbandits.backends.cpu import CPU
from trendbandits.kernels import arms, blocks
from trendbandits.kernels.arms import ArmTables
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control
from trendbandits.solver import cost, induction


def seconds(bandit: Bandit) -> float:
    """Raises ValueError, with the reason, if the values are out of reach."""
    needs = cost.by_stages(bandit, keep_policy=False)
    memory.require(needs.bytes, induction.JOB)
    return needs.seconds


def along(bandit: Bandit, pulls: np.ndarray, successes: np.ndarray, control: Control) -> np.ndarray:
    """[state, arm]: Q in these states, all from one backward induction."""
    played, q, tables = pulls.sum(axis=1), np.empty(pulls.shape), arms.believed(bandit)
    rounds = range(int(played.min()), bandit.horizon)
    with CPU.reserve(cost.by_stages(bandit, keep_policy=False).bytes, induction.JOB, control):
        for solved in induction.stages(bandit, CPU, control, rounds):
            states = np.flatnonzero(played == solved.pulls)
            for counts in {*map(tuple, pulls[states].tolist())}:
                block = in_block(bandit, tables, counts, solved.next_values.__getitem__)
                inside = states[(pulls[states] == counts).all(axis=1)]
                q[inside] = block[tuple(successes[inside].T)]
    return q


def at_start(bandit: Bandit, control: Control) -> np.ndarray:
    """[arm]: Q of the first pull."""
    untried = np.zeros((1, bandit.arms), np.int32)
    return along(bandit, untried, untried, control)[0]


def in_block(
    bandit: Bandit,
    tables: ArmTables,
    pulls: Sequence[int],
    next_values: Callable[[slice], np.ndarray],
) -> np.ndarray:
    """Q by each arm's successes and the arm pulled, from places of the next stage's values."""
    q = np.empty((*np.add(pulls, 1), bandit.arms))
    for arm, n in enumerate(pulls):
        following = [count + (k == arm) for k, count in enumerate(pulls)]
        lost = won = 0.0
        if sum(following) < bandit.horizon:
            ahead = np.moveaxis(blocks.read_block(bandit.kinds, following, next_values), arm, -1)
            lost, won = ahead[..., :-1], ahead[..., 1:]  # type: ignore[assignment]
        gain = arms.payout.py_func(tables, arm, n) + won - lost
        np.moveaxis(q[..., arm], arm, -1)[...] = lost + arms.chances(tables, arm, n) * gain
    return q
