"""The GPU's side of `Backend`."""

from collections.abc import Iterator, Sequence

import numpy as np

from trendbandits.backends import jobs
from trendbandits.backends.base import Examiner, Optimum, OracleRewards, Sums
from trendbandits.backends.gpu import indices, needs, simulation, solving, walks
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.gpu.examiner import CardExaminer
from trendbandits.kernels.runs import Moments
from trendbandits.runtime import pace
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work


class Gpu:
    def __init__(self) -> None:
        self.device = CardDevice()
        self.name = self.device.name

    @staticmethod
    def can_do(job: jobs.DeviceJob) -> bool:
        """This can be asked before a card is open."""
        return needs.has_kernels(job)

    def needs(self, job: jobs.DeviceJob) -> jobs.Needs:
        return needs.of(job)

    def seconds(self, work: Work) -> float:
        """The CPU's pace does not hold for the card, so it is taken out in advance."""
        return work.seconds(card_slowness=self.device.slowness) / pace.slowness()

    def solve(self, job: jobs.Solving, control: Control) -> Optimum:
        return solving.solve(job, self.device, control)

    def bracket(self, job: jobs.Bracketing, control: Control) -> np.ndarray:
        return self.device.get(indices.brackets(job.bandit, self.device, control))

    def settle(self, job: jobs.Settling, bounds: np.ndarray, control: Control) -> np.ndarray:
        return indices.settle(job, bounds, self.device, control)

    def walk(self, walkings: Sequence[jobs.Walking], control: Control) -> list[Sums]:
        return walks.sums(walkings, self.device, control)

    def examiner(self, job: jobs.Surveying, preparing: Control, control: Control) -> Examiner:
        return CardExaminer(job, self.device, preparing)

    def simulate(
        self, job: jobs.Simulating, oracle: OracleRewards, control: Control
    ) -> Iterator[Moments]:
        return simulation.play(job, oracle, self.device, control)
