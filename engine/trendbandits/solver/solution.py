"""`solve` and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from trendbandits.backends import choice
from trendbandits.backends.jobs import Solving
from trendbandits.kernels import blocks
from trendbandits.kernels.run_lengths import RunLengths, optimal_chances
from trendbandits.model.bandit import Bandit, one_state
from trendbandits.model.problem import Problem
from trendbandits.runtime.control import Control, Progress


@dataclass(frozen=True)
class Solution:
    """With the trend on the chance of success, a plan on counts is mostly only near the optimum.

    `exact` is then false, and `value` is the plan's own estimate, not the Bayes value.
    """

    value: float  # the expected total reward of the optimal policy under the priors
    device: str
    device_note: str  # why the GPU did not run
    _bandit: Bandit = field(compare=False)
    _policy: list[RunLengths] = field(compare=False)  # by stage

    @property
    def exact(self) -> bool:
        return self._bandit.counts_suffice

    def __repr__(self) -> str:
        value = "value" if self.exact else "exact=False, estimated value"
        device = f"device={self.device!r}, device_note={self.device_note!r}"
        return f"Solution({value}={self.value!r}, {device})"

    def best_arms(self, successes: Sequence[int], failures: Sequence[int]) -> tuple[int, ...]:
        """The arms, from 0, that are optimal to pull after these outcomes."""
        if not self._policy:
            raise ValueError("keep_policy: the policy was not kept; solve with keep_policy=True")
        bandit = self._bandit
        state = one_state(bandit, successes, failures)
        played = bandit.schedule.pulls_before(state.round)
        chances = optimal_chances(
            stage=blocks.stage(bandit.kinds, played),
            policy=self._policy[played],
            kinds=np.array(bandit.kinds),
            pulls=state.pulls,
            successes=state.successes,
        )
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
    job = Solving(Bandit.of(problem), keep_policy=bool(keep_policy))
    control = Control(progress, cancel)
    placement = choice.place(job, backend)
    optimum, device, note = placement.run(lambda on: on.solve(job, control), control=control)
    return Solution(optimum.value, device, note, _bandit=job.bandit, _policy=optimum.policy)
