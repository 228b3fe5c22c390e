"""The exact Q of each arm in chosen states, on the CPU and without keeping the policy."""

from collections.abc import Callable, Sequence

import numpy as np

from trendbandits.backends import induction
from trendbandits.backends.cpu.device import HOST
from trendbandits.backends.cpu.needs import by_stages
from trendbandits.backends.jobs import Needs, Solving
from trendbandits.kernels import blocks, outcomes
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work


def needs(bandit: Bandit) -> Needs:
    """What one call of `along` takes at most."""
    return by_stages(Solving(bandit, keep_policy=False))


def work(bandit: Bandit) -> Work:
    """The same. Raises ValueError, with the reason, if the values are out of reach."""
    found = needs(bandit)
    found.require_on_host()
    return found.work


def along(bandit: Bandit, pulls: np.ndarray, successes: np.ndarray, control: Control) -> np.ndarray:
    """[state, arm]: Q in these states, all from one backward induction."""
    stage_of = pulls.sum(axis=1)
    needed = range(int(stage_of.min()), bandit.horizon)
    q = np.empty(pulls.shape)
    with HOST.reserve(needs(bandit).bytes, Solving.name, control):
        for stage in induction.stages(bandit, HOST, control, needed):
            HOST.induct(stage)
            states = np.flatnonzero(stage_of == stage.pulls)
            for counts in {tuple(row) for row in pulls[states].tolist()}:
                block = in_block(
                    stage.tables.on_host, bandit, counts, stage.next_values.__getitem__
                )
                inside = states[(pulls[states] == counts).all(axis=1)]
                q[inside] = block[tuple(successes[inside].T)]
    return q


def at_start(bandit: Bandit, control: Control) -> np.ndarray:
    """[arm]: Q of the first pull."""
    untried = np.zeros((1, bandit.arms), np.int32)
    return along(bandit, pulls=untried, successes=untried, control=control)[0]


def in_block(
    tables: ArmTables,
    bandit: Bandit,
    pulls: Sequence[int],
    next_values: Callable[[slice], np.ndarray],
) -> np.ndarray:
    """Q by each arm's successes and the arm pulled. `next_values` reads the next stage's array."""
    q = np.empty((*np.add(pulls, 1), bandit.arms))
    for arm, n in enumerate(pulls):
        following = list(pulls)
        following[arm] += 1
        # With the pulled arm's axis last, its chances broadcast along it.
        if sum(following) < bandit.horizon:
            ahead = np.moveaxis(blocks.read_block(bandit.kinds, following, next_values), arm, -1)
        else:
            ahead = np.zeros(n + 2)
        lost = ahead[..., :-1]
        won = ahead[..., 1:]
        gain = outcomes.payout.py_func(tables, arm, n) + won - lost
        np.moveaxis(q[..., arm], arm, -1)[...] = lost + outcomes.chances(tables, arm, n) * gain
    return q
