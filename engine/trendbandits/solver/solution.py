"""`solve` and what it returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from trendbandits import backends
from trendbandits.backends import rates
from trendbandits.backends.base import Backend
from trendbandits.backends.cpu import CPU
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels import blocks, counting
from trendbandits.kernels.run_lengths import RunLengths, optimal_chances
from trendbandits.model.bandit import Bandit, one_state
from trendbandits.model.problem import Problem
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control, Progress
from trendbandits.solver import cost, induction, sliding, two_arms

_WITH_MASKS = 18 / 16  # a state of two stages has two doubles and two masks


@dataclass(frozen=True)
class PolicyTable:
    """The best arms in every state."""

    bandit: Bandit
    rounds: list[RunLengths]

    @property
    def nbytes(self) -> int:
        return sum(runs.nbytes for runs in self.rounds)


@dataclass(frozen=True)
class Solution:
    """With the trend on the chance of success, a plan on counts is mostly only near the optimum.

    `exact` is then false, and `value` is the plan's own estimate, not the Bayes value.
    """

    value: float  # the expected total reward of the optimal policy under the priors
    device: str
    device_note: str  # why the GPU did not run
    _policy: PolicyTable = field(compare=False)

    @property
    def exact(self) -> bool:
        return self._policy.bandit.counts_suffice

    def __repr__(self) -> str:
        value = "value" if self.exact else "exact=False, estimated value"
        device = f"device={self.device!r}, device_note={self.device_note!r}"
        return f"Solution({value}={self.value!r}, {device})"

    def best_arms(self, successes: Sequence[int], failures: Sequence[int]) -> tuple[int, ...]:
        """The arms, from 0, that are optimal to pull after these outcomes."""
        bandit, rounds = self._policy.bandit, self._policy.rounds
        if not rounds:
            raise ValueError("keep_policy: the policy was not kept; solve with keep_policy=True")
        round_, pulls, won = one_state(bandit, successes, failures)
        stage = blocks.stage(bandit.kinds, round_ - 1)
        chances = optimal_chances(stage, rounds[round_ - 1], np.array(bandit.kinds), pulls, won)
        return tuple(np.flatnonzero(chances).tolist())


def solve(
    problem: Problem,
    backend: str = "auto",
    keep_policy: bool = True,
    *,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> Solution:
    """The Bayes-optimal policy and its value, by backward induction.

    `progress` is called with the share done. Setting `cancel` raises `Cancelled`.
    """
    bandit, control = Bandit.of(problem), Control(progress, cancel)
    needs = cost.solving(bandit, keep_policy)
    (value, policy), device, note = backends.run_on(
        backend,
        lambda device: solve_on(device, bandit, bool(keep_policy), control),
        needs.seconds if needs.bytes <= memory.budget() else math.inf,
        rates.solving(bandit.horizon, needs.states * bandit.arms, copied_out=bool(keep_policy)),
    )
    return Solution(value, device, note, policy)


def solve_on(
    backend: Backend, bandit: Bandit, keep_policy: bool, control: Control
) -> tuple[float, PolicyTable]:
    size = cost.solving(bandit, keep_policy).bytes
    if isinstance(backend, Gpu):
        size = counting.two_stages_bytes(bandit.kinds, bandit.horizon - 1)
        size *= _WITH_MASKS if keep_policy else 1
        if size > backend.capacity and bandit.arms == 2 and not keep_policy:
            return sliding.value(bandit, backend, control), PolicyTable(bandit, [])
    with backend.reserve(size, induction.JOB, control):
        if backend is CPU and bandit.arms == 2:
            value, rounds = two_arms.induct(bandit, keep_policy, control)
        else:
            value, rounds = induction.induct(bandit, backend, keep_policy, control)
    return value, PolicyTable(bandit, rounds)
