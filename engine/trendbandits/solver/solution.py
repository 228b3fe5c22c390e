"""`solve` and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from trendbandits import backends
from trendbandits.backends.base import Backend
from trendbandits.backends.cpu import CPU
from trendbandits.kernels import blocks
from trendbandits.kernels.run_lengths import RunLengths, optimal_chances
from trendbandits.model.bandit import Bandit, one_state
from trendbandits.model.problem import Problem
from trendbandits.runtime.control import Control, Progress
from trendbandits.solver import cost, induction, two_arms

JOB = "the optimal policy"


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
    value: float  # the expected total reward of the optimal policy under the priors
    device: str
    device_note: str  # why the GPU did not run
    _policy: PolicyTable = field(repr=False, compare=False)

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
        needs.seconds,
        needs.bytes,
    )
    return Solution(value, device, note, policy)


def solve_on(
    backend: Backend, bandit: Bandit, keep_policy: bool, control: Control
) -> tuple[float, PolicyTable]:
    if backend is CPU and cost.in_place(bandit, keep_policy):
        with backend.reserve(two_arms.value_bytes(bandit), JOB, control):
            return two_arms.value(bandit, control), PolicyTable(bandit, [])
    with backend.reserve(cost.by_stages(bandit, keep_policy).bytes, JOB, control):
        value, rounds = induction.induct(bandit, backend, keep_policy, control)
    return value, PolicyTable(bandit, rounds)
