"""The GPU's side of `Examiner`."""

from typing import Any

import numpy as np

from trendbandits.backends import segments
from trendbandits.backends.base import ValueStage
from trendbandits.backends.gpu import choices
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.gpu.walks import CardWalker
from trendbandits.backends.jobs import Surveying
from trendbandits.kernels import shortfalls
from trendbandits.model.bandit import States
from trendbandits.runtime.control import Control


class CardExaminer:
    def __init__(self, job: Surveying, card: CardDevice, preparing: Control) -> None:
        self.bandit = job.bandit
        self.device = card
        policy = choices.prepare(job.chooser, card, preparing)
        self.walker = CardWalker(card, job.environment, [policy])
        self.tables = self.walker.truth
        (self._most_successes,) = card.put([self.bandit.most_successes])
        self._firsts = segments.first_blocks(self.bandit)
        self._tallies = card.xp.zeros((self._firsts[-1], shortfalls.TALLY_COLUMNS))

    def tally(self, stage: ValueStage, mass: Any) -> None:
        tables = self.walker.maker.for_stage(stage.transition, mass, length=0, everywhere=True)
        self.device.launch_tiles(
            "tally",
            stage.transition.on_host,
            transition=stage.transition.on_device,
            believed=self.tables.on_device,
            most_successes=self._most_successes,
            round_tables=tables,
            mass=mass,
            values=stage.values,
            next_values=stage.next_values,
            out=self._tallies[self._firsts[stage.pulls] :],
        )

    def tallies(self) -> list[np.ndarray]:
        return np.split(self.device.get(self._tallies), self._firsts[1:-1])

    def choose(self, states: States) -> np.ndarray:
        state_count, arms = states.pulls.shape
        pulls, successes = self.device.put([states.pulls.T, states.successes.T])
        counts = choices.RunCounts(pulls, successes, runs=state_count)
        chances = self.device.xp.empty((state_count, arms))
        self.device.launch(
            "choose",
            arms=arms,
            threads=state_count,
            run_counts=counts,
            round_tables=self.walker.maker.for_runs(states.round, counts),
            out=chances,
        )
        return self.device.get(chances)
