"""Backward induction, from the last round to the first.

V = max over a of Q_a, with Q_a = p_a·(f_a(n_a + 1) + V(success)) + (1 − p_a)·V(failure), and V = 0
after the last round. Two stages of values suffice.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from trendbandits import backends
from trendbandits.backends.base import Backend
from trendbandits.kernels import blocks, counting
from trendbandits.kernels.blocks import PADDING, Step
from trendbandits.kernels.forward import Truth
from trendbandits.kernels.run_lengths import RunLengths
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control
from trendbandits.solver import cost


class Solved(NamedTuple):
    """A stage that is done or under way. Its values last until the next stage is taken."""

    pulls: int
    step: Step
    values: Any
    next_values: Any
    finish: Callable[[], RunLengths | None]


def beliefs(bandit: Bandit) -> Truth:
    """The environment as the player sees it: the assumed trends, and means from the priors."""
    return Truth(bandit.payouts, bandit.priors, np.empty(0))


def stages(bandit: Bandit, backend: Backend, keep_policy: bool) -> Iterator[Solved]:
    kinds, horizon = bandit.kinds, bandit.horizon
    truth = backend.put(beliefs(bandit))
    # The final stage is all zeros, so its blocks can share one short row.
    final = blocks.stage(kinds, horizon)
    following = final._replace(strides=np.ones_like(final.strides), offsets=0 * final.offsets)
    next_values = backend.xp.zeros(horizon + 2 * PADDING)
    spare = None
    for pulls in reversed(range(horizon)):
        here = blocks.stage(kinds, pulls)
        step = blocks.step(kinds, here, following)
        values = backend.xp.zeros(int(here.offsets[-1]) + PADDING) if spare is None else spare
        finish = backend.induct(step, truth, next_values, values, keep_policy)
        yield Solved(pulls, step, values, next_values, finish)
        spare = next_values if pulls < horizon - 1 else None
        following, next_values = here, values


def induct(
    bandit: Bandit, backend: Backend, keep_policy: bool, control: Control
) -> tuple[float, list[RunLengths]]:
    """The Bayes value, and the policy of each round if it is kept."""
    sizes = counting.states_per_stage(bandit.kinds, bandit.horizon - 1)
    share_left = np.cumsum(sizes) / sizes.sum()
    policy: list[RunLengths | None] = []
    previous = None
    kept = cost.policy_bytes(bandit) if keep_policy else 0
    with backends.reserve_on_host(backend, kept, "keeping the optimal policy", control):
        for solved in stages(bandit, backend, keep_policy):
            # One stage behind, so that a GPU has its next stage queued while this waits.
            if previous is not None:
                policy.append(previous.finish())
            control.report(max(0.0, 1 - float(share_left[solved.pulls])))
            previous = solved
        policy.append(solved.finish())
    control.report(1.0)
    value = float(backend.get(solved.values[:1])[0])
    return value, [runs for runs in reversed(policy) if runs is not None]
