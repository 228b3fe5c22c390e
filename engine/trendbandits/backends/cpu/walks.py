"""Exact walks on the CPU. Only the CPU can also show how a walk ends, and how its reward varies."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from trendbandits.backends import walking
from trendbandits.backends.base import PlacedTransition, Sums
from trendbandits.backends.cpu import needs, rules
from trendbandits.backends.cpu.device import HOST, rows_of
from trendbandits.backends.jobs import Walking
from trendbandits.choosers import Rules
from trendbandits.kernels import blocks, counting, cuts, forward, outcomes
from trendbandits.kernels.blocks import Transition
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.tolerances import NEGLIGIBLE, TIE
from trendbandits.runtime.control import Control

# Is shown a stage: its number of pulls, its blocks' counts [block, arm] and their chances [block].
StageWatcher = Callable[[int, np.ndarray, np.ndarray], None]


class CpuWalker:
    """Walks one policy. μ_g takes a pass of its own, so it is summed only `with_gain`."""

    policy_count = 1

    def __init__(self, job: Walking, by_round: Rules, control: Control, *, with_gain: bool) -> None:
        self.truth = outcomes.walked(job.environment)
        self._schedule = job.bandit.schedule
        self._rules = by_round
        self._control = control
        self._with_gain = with_gain
        stages = job.bandit.horizon + 1
        self._sums = Sums(
            pulled=np.zeros((stages, job.bandit.arms)),
            reward=np.zeros(stages),
            greedy_gain=np.zeros(stages),
        )

    def push(
        self, transition: PlacedTransition, mass: Any, next_mass: Any, *, clear: bool = False
    ) -> None:
        here = transition.on_host
        round_ = self._schedule.round_after(here.pulls)
        rule = self._rules(round_)
        for rows in rows_of(here.stage, mass, by_rows=rule.cut is not None):
            self._control.check()
            if self._with_gain:
                self._sums.greedy_gain[here.pulls] += forward.greedy_gain(rows, self.truth, mass)
            stretches, choices = rules.decided(rule, rows, mass, round_)
            self._before_moving(here, stretches, choices, mass)
            self._sums.reward[here.pulls] += forward.push(
                here,
                stretches,
                choices,
                self.truth,
                mass,
                next_mass,
                clear=clear,
                pulled=self._sums.pulled[here.pulls],
            )

    def _before_moving(
        self, transition: Transition, stretches: Stretches, choices: np.ndarray, mass: np.ndarray
    ) -> None:
        """For walkers that carry more than mass."""

    def finish(self, transition: PlacedTransition, mass: Any) -> None:
        here = transition.on_host
        if self._with_gain:
            for rows in rows_of(here.stage, mass, by_rows=True):
                self._control.check()
                self._sums.greedy_gain[here.pulls] += forward.greedy_gain(rows, self.truth, mass)

    def sums(self) -> list[Sums]:
        return [self._sums]


class _RewardWalker(CpuWalker):
    """Also carries, in each state, the reward received on the way there times its chance."""

    def __init__(
        self, job: Walking, by_round: Rules, control: Control, watcher: StageWatcher
    ) -> None:
        super().__init__(job, by_round, control, with_gain=False)
        length = int(counting.stage_lengths(job.kinds, job.bandit.horizon)[-1])
        self._carried = np.zeros(length)
        self._next_carried = np.zeros(length)
        self._mean_square = 0.0
        self._watcher = watcher

    def push(
        self, transition: PlacedTransition, mass: Any, next_mass: Any, *, clear: bool = False
    ) -> None:
        self._show(transition.on_host, mass)
        super().push(transition, mass, next_mass, clear=clear)
        self._carried[: transition.on_host.offsets[-1]] = 0
        self._carried, self._next_carried = self._next_carried, self._carried

    def _before_moving(
        self, transition: Transition, stretches: Stretches, choices: np.ndarray, mass: np.ndarray
    ) -> None:
        self._mean_square += forward.carry_reward(
            transition, stretches, choices, self.truth, mass, self._carried, self._next_carried
        )

    def finish(self, transition: PlacedTransition, mass: Any) -> None:
        self._show(transition.on_host, mass)

    def _show(self, here: Transition, mass: np.ndarray) -> None:
        chances = np.add.reduceat(mass[: here.offsets[-1]], here.offsets[:-1])
        self._watcher(here.pulls, here.counts, chances)

    def reward_sd(self) -> float:
        variance = self._mean_square - self._sums.reward.sum() ** 2
        return float(np.sqrt(variance)) if variance > TIE * self._mean_square else 0.0


class FinalStates(NamedTuple):
    """Some of the states after the last round. Each stands for its mirror images too."""

    probability: np.ndarray  # [state]
    pulls: np.ndarray  # [state, arm]
    successes: np.ndarray  # [state, arm]
    means: np.ndarray  # [state, arm]: the true ones, or under the priors their expectations


class LastStage(NamedTuple):
    job: Walking
    truth: outcomes.ArmTables
    mass: np.ndarray

    def state_count(self) -> int:
        return int((self.mass > NEGLIGIBLE).sum())

    def states(self) -> Iterator[FinalStates]:
        """Those with mass, in bundles."""
        stage = blocks.stage(self.job.kinds, self.job.bandit.horizon)
        for rows in rows_of(stage, self.mass):
            states = cuts.cut_by_states(rows, self.mass)
            means = outcomes.means_in(self.truth, states.pulls, states.successes)
            yield FinalStates(self.mass[states.starts], states.pulls, states.successes, means)


def sums(job: Walking, control: Control) -> Sums:
    by_round, running = _prepared(job, control)
    walker = CpuWalker(job, by_round, running, with_gain=True)
    with HOST.reserve(job.stages_bytes, job.name, running):
        walking.walk(job, walker, HOST, running)
    return walker.sums()[0]


@contextmanager
def to_the_end(job: Walking, control: Control) -> Iterator[LastStage]:
    """Walk, and hold the memory while the caller reads the last stage."""
    by_round, running = _prepared(job, control)
    walker = CpuWalker(job, by_round, running, with_gain=False)
    with HOST.reserve(job.stages_bytes, job.name, running):
        yield LastStage(job, walker.truth, mass=walking.walk(job, walker, HOST, running))


@contextmanager
def with_rewards(
    job: Walking, watcher: StageWatcher, control: Control
) -> Iterator[tuple[LastStage, float]]:
    """As `to_the_end`, with the standard deviation of the reward. The means must be fixed."""
    by_round, running = _prepared(job, control)
    with HOST.reserve(2 * job.stages_bytes, job.name, running):
        walker = _RewardWalker(job, by_round, running, watcher)
        mass = walking.walk(job, walker, HOST, running)
        yield LastStage(job, walker.truth, mass), walker.reward_sd()


def _prepared(job: Walking, control: Control) -> tuple[Rules, Control]:
    """The policy's rules, and the control of the rest of the job."""
    preparing, running = control.split(needs.of(job).preparing_share)
    return rules.prepare(job.chooser, preparing), running
