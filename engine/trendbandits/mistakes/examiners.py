"""One policy beside the optimal one, stage by stage, on the CPU and on a card."""

from functools import lru_cache, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from trendbandits.backends.base import Backend, PlacedStep, PlacedTables
from trendbandits.backends.cpu import CPU, EVERYWHERE, parts, rows_of
from trendbandits.backends.gpu import Gpu
from trendbandits.evaluation.walkers import CardWalker, CpuWalker, Walker, decided
from trendbandits.kernels import arms, counting, shortfalls
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import Policy, Rule
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control

_KEPT_RULES = 32


class FullStage(NamedTuple):
    step: PlacedStep
    mass: Any  # the policy's chance of each state, under the priors
    values: Any
    next_values: Any


class Examiner(Protocol):
    bandit: Bandit
    backend: Backend
    tables: PlacedTables

    @property
    def walker(self) -> Walker: ...

    def tally(self, stage: FullStage) -> None: ...

    def tallies(self) -> list[np.ndarray]:
        """By pulls: [block, column of `kernels.shortfalls`]."""

    def choose(self, states: States) -> np.ndarray: ...


def examiner(
    bandit: Bandit, policy: Policy, backend: Backend, preparing: Control, control: Control
) -> Examiner:
    if isinstance(backend, Gpu):
        return _OnCard(bandit, policy, backend, preparing)
    return _OnCpu(bandit, policy, preparing, control)


def _first_blocks(bandit: Bandit) -> list[int]:
    counts = counting.blocks_per_stage(bandit.kinds, bandit.horizon - 1).astype(int)
    return np.cumulative_sum(counts, include_initial=True).tolist()


class _OnCpu:
    backend: Backend = CPU

    def __init__(
        self, bandit: Bandit, policy: Policy, preparing: Control, control: Control
    ) -> None:
        self.bandit, self.tables, self._control = bandit, CPU.place(arms.believed(bandit)), control
        # The walk and the tally share a round's tables, within the late segments that matter.
        rules, firsts = (
            lru_cache(_KEPT_RULES)(policy.rules(bandit, preparing)),
            _first_blocks(bandit),
        )
        self.walker = CpuWalker(self.tables.on_host, rules, control, gain=False)
        self._tallies = np.split(np.zeros((firsts[-1], shortfalls.TALLY_COLUMNS)), firsts[1:-1])

    def tally(self, stage: FullStage) -> None:
        """Several stages are tallied at once, so only a large one is split among threads."""
        step = stage.step.on_host
        rule = self.walker.rules(step.pulls + 1)
        threads.parallel(partial(self._tally, stage, rule), parts(step.stage, workers=1))

    def _tally(self, stage: FullStage, rule: Rule, part: tuple[int, int]) -> None:
        step = stage.step.on_host
        out, known = self._tallies[step.pulls], (self.tables.on_host, self.bandit.most_successes)
        for rows in rows_of(step.stage, EVERYWHERE, part, by_rows=bool(rule.cut)):
            self._control.check()
            choices = decided(rule, rows, EVERYWHERE, step.pulls + 1)
            shortfalls.tally(step, *choices, *known, *stage[1:], out)

    def tallies(self) -> list[np.ndarray]:
        return self._tallies

    def choose(self, states: States) -> np.ndarray:
        return self.walker.rules(states.round).choose(states)


class _OnCard:
    def __init__(self, bandit: Bandit, policy: Policy, card: Gpu, preparing: Control) -> None:
        self.bandit, self._card, believed = bandit, card, arms.believed(bandit)
        self.backend: Backend = card
        self.walker = CardWalker(card, bandit, believed, [policy.on_card(bandit, card, preparing)])
        self.tables, self._firsts = PlacedTables(believed, self.walker.truth), _first_blocks(bandit)
        (self._most_successes,) = card.put([bandit.most_successes])
        self._tallies = card.xp.zeros((self._firsts[-1], shortfalls.TALLY_COLUMNS))

    def tally(self, stage: FullStage) -> None:
        step, *arrays = stage
        choosers = self.walker.choosers.for_stage(step, stage.mass, 0, everywhere=True)
        known = self.tables.on_device, self._most_successes, *choosers
        out = self._tallies[self._firsts[step.on_host.pulls] :]
        self._card.launch_tiles("tally", step.on_host, *step.on_device, *known, *arrays, out)

    def tallies(self) -> list[np.ndarray]:
        return np.split(self._card.get(self._tallies), self._firsts[1:-1])

    def choose(self, states: States) -> np.ndarray:
        card, (count, arm_count) = self._card, states.pulls.shape
        counts = *card.put([states.pulls.T, states.successes.T]), count
        choosers = self.walker.choosers.for_runs(states.round, *counts)
        chances = card.xp.empty((count, arm_count))
        card.launch("choose", arm_count, count, *counts, *choosers, chances)
        return card.get(chances)
