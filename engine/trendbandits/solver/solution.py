"""`solve` and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event

import numpy as np

from trendbandits.backends import choice
from trendbandits.backends.cpu import batch_optimum
from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.jobs import Solving, SolvingInBatches
from trendbandits.kernels import blocks
from trendbandits.kernels.run_lengths import RunLengths, optimal_chances
from trendbandits.model.bandit import Bandit, one_state
from trendbandits.model.problem import Problem, require_successes
from trendbandits.model.validation import checked
from trendbandits.runtime.control import Control, Progress

_NOT_KEPT = "keep_policy: the policy was not kept; solve with keep_policy=True"


@dataclass(frozen=True)
class Solution:
    """The optimal policy of a problem, as `solve` returns it.

    - `value` is the policy's expected total reward under the priors: the Bayes value.
    - `exact` is false if the policy is only near the optimum. That can happen when the trend scales
      the chance of success: it then matters which pulls failed, but the policy goes by how many
      did. `value` is then the policy's own estimate.
    - `best_arms` and `best_splits` say what the policy does after given outcomes.
    - `first_split` has each arm's pulls in the first batch.
    - `device` says what solved the problem, and `device_note` why the GPU did not.

    >>> import trendbandits as tb
    >>> solution = tb.solve(tb.Problem([tb.Arm(), tb.Arm()], horizon=20, batch=5))
    >>> solution.first_split
    (2, 3)
    >>> solution.best_splits(successes=(2, 0), failures=(0, 3))
    ((5, 0),)
    """

    value: float  # the expected total reward of the optimal policy under the priors
    device: str
    device_note: str  # why the GPU did not run
    _bandit: Bandit = field(compare=False)
    _policy: list[RunLengths] = field(compare=False)  # by stage
    _splits: batch_optimum.BestSplits | None = field(default=None, compare=False)  # in batches

    @property
    def exact(self) -> bool:
        return self._bandit.counts_suffice

    @property
    def first_split(self) -> tuple[int, ...]:
        """Each arm's pulls in the first batch. `best_splits` lists any that tie with it."""
        untried = [0] * self._bandit.arms
        return self.best_splits(untried, untried)[0]

    def __repr__(self) -> str:
        value = "value" if self.exact else "exact=False, estimated value"
        device = f"device={self.device!r}, device_note={self.device_note!r}"
        return f"Solution({value}={self.value!r}, {device})"

    def best_arms(self, successes: Sequence[int], failures: Sequence[int]) -> tuple[int, ...]:
        """The arms, from 0, that are optimal to pull after each arm's `successes` and `failures`.

        In batches they are those that get a pull in one of the `best_splits`.
        """
        if self._splits is not None:
            used = np.any(self.best_splits(successes, failures), axis=0)
            return tuple(np.flatnonzero(used).tolist())
        if not self._policy:
            raise ValueError(_NOT_KEPT)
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

    def best_splits(
        self, successes: Sequence[int], failures: Sequence[int]
    ) -> tuple[tuple[int, ...], ...]:
        """The optimal splits of the next batch after each arm's `successes` and `failures`.

        Each split is a tuple of pulls by arm. The outcomes must add up to whole batches.
        """
        bandit = self._bandit
        if self._splits is None:
            single = np.eye(bandit.arms, dtype=int)[list(self.best_arms(successes, failures))]
            return tuple(map(tuple, single.tolist()))
        state = one_state(bandit, successes, failures)
        if state.pulls.sum() != bandit.schedule.pulls_before(state.round):
            raise ValueError(
                f"successes and failures: {state.pulls.sum():,} pulls are not whole batches of "
                f"{bandit.schedule.batch:,}; `advise` goes on from any counts"
            )
        if state.round > len(self._splits.bits):
            raise ValueError(_NOT_KEPT)
        best = self._splits.in_state(state.pulls[0], state.successes[0])
        return tuple(map(tuple, best.tolist()))


def solve(
    problem: Problem,
    backend: str = "auto",
    keep_policy: bool = True,
    *,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> Solution:
    """The policy with the highest expected reward on a `problem`, by backward induction.

    The result is a `Solution`. Its `value` is that reward, averaged over the priors, and its
    `best_arms` says what to pull after any outcomes. In batches, which must have no delay, it also
    has the `first_split`. `keep_policy=False` is faster, and gives up the policy for the value.
    `estimate` says beforehand what a problem will take.

    `backend` is "cpu", "gpu", or "auto" to let the size of the job decide. `progress` is called
    with the share done, from any thread. `cancel` is a `threading.Event`, and setting it raises
    `Cancelled`.

    >>> import trendbandits as tb
    >>> solution = tb.solve(tb.Problem([tb.Arm(), tb.Arm()], horizon=60))
    >>> round(solution.value, 4)
    38.5623
    >>> solution.best_arms(successes=(1, 0), failures=(0, 0))
    (0,)
    """
    bandit = Bandit.of(problem)
    require_successes(problem, "the exact solution needs")
    control = Control(progress, cancel)
    if bandit.schedule.in_batches:
        return _in_batches(SolvingInBatches(bandit, bool(keep_policy)), backend, control)
    job = Solving(bandit, keep_policy=bool(keep_policy))
    placement = choice.place(job, backend)
    optimum, device, note = placement.run(lambda on: on.solve(job, control), control=control)
    return Solution(optimum.value, device, note, _bandit=job.bandit, _policy=optimum.policy)


def _in_batches(job: SolvingInBatches, backend: str, control: Control) -> Solution:
    note = ""
    if checked("backend", choice.BackendName, backend) != "cpu":
        note = "the optimum in batches has no GPU version"
    best = batch_optimum.solve(job, control)
    return Solution(best.value, CPU.name, note, _bandit=job.bandit, _policy=[], _splits=best)
