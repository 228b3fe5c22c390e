"""The CPU's side of `Examiner`."""

from functools import lru_cache
from typing import Any

import numpy as np

from trendbandits.backends import segments
from trendbandits.backends.base import ValueStage
from trendbandits.backends.cpu import rules
from trendbandits.backends.cpu.device import EVERYWHERE, HOST, parts, rows_of
from trendbandits.backends.cpu.walks import CpuWalker
from trendbandits.backends.jobs import Surveying
from trendbandits.kernels import shortfalls
from trendbandits.model.bandit import States
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control

_KEPT_RULES = 32


class CpuExaminer:
    device = HOST

    def __init__(self, job: Surveying, preparing: Control, control: Control) -> None:
        self.bandit = job.bandit
        self._control = control
        # The walk and the tally share a round's tables, within the late segments that matter.
        self._rules = lru_cache(_KEPT_RULES)(rules.prepare(job.chooser, preparing))
        self.walker = CpuWalker(job.walking, self._rules, control, with_gain=False)
        self.tables = HOST.place(self.walker.truth)
        firsts = segments.first_blocks(self.bandit)
        self._tallies = np.split(np.zeros((firsts[-1], shortfalls.TALLY_COLUMNS)), firsts[1:-1])

    def tally(self, stage: ValueStage, mass: Any) -> None:
        transition = stage.transition.on_host
        round_ = self.bandit.schedule.round_after(stage.pulls)
        rule = self._rules(round_)

        def tally_part(part: range) -> None:
            for rows in rows_of(transition.stage, EVERYWHERE, part, by_rows=rule.cut is not None):
                self._control.check()
                stretches, choices = rules.decided(rule, rows, EVERYWHERE, round_)
                shortfalls.tally(
                    transition,
                    stretches,
                    choices,
                    tables=self.tables.on_host,
                    most_successes=self.bandit.most_successes,
                    mass=mass,
                    values=stage.values,
                    next_values=stage.next_values,
                    out=self._tallies[stage.pulls],
                )

        # Several stages are tallied at once, so only a large one is split among threads.
        threads.parallel(tally_part, parts(transition.stage, workers=1))

    def tallies(self) -> list[np.ndarray]:
        return self._tallies

    def choose(self, states: States) -> np.ndarray:
        return self._rules(states.round).choose(states)
