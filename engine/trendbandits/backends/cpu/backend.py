"""The CPU's side of `Backend`."""

from collections.abc import Iterator, Sequence

import numpy as np

from trendbandits.backends import jobs
from trendbandits.backends.base import Examiner, Optimum, OracleRewards, Sums
from trendbandits.backends.cpu import batch_optimum, indices, needs, simulation, solving, walks
from trendbandits.backends.cpu.examiner import CpuExaminer
from trendbandits.kernels.runs import Moments
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work


class Cpu:
    name = "cpu"

    def can_do(self, job: jobs.DeviceJob) -> bool:
        return True

    def needs(self, job: jobs.DeviceJob) -> jobs.Needs:
        return needs.of(job)

    def seconds(self, work: Work) -> float:
        return work.seconds()

    def solve(self, job: jobs.Solving, control: Control) -> Optimum:
        return solving.solve(job, control)

    def bracket(self, job: jobs.Bracketing, control: Control) -> np.ndarray:
        return indices.brackets(job.bandit, control)

    def settle(self, job: jobs.Settling, bounds: np.ndarray, control: Control) -> np.ndarray:
        return indices.settle(job, bounds, control)

    def walk(self, walkings: Sequence[jobs.Walking], control: Control) -> list[Sums]:
        parts = control.side_by_side([1] * len(walkings))
        return [_sums(job, part) for job, part in zip(walkings, parts, strict=True)]

    def examiner(self, job: jobs.Surveying, preparing: Control, control: Control) -> Examiner:
        return CpuExaminer(job, preparing, control)

    def simulate(
        self, job: jobs.Simulating, oracle: OracleRewards, control: Control
    ) -> Iterator[Moments]:
        for arena in simulation.play(job, oracle, control):
            yield arena.moments._replace(final_regrets=arena.oracle[-1] - arena.runs.reward)


def _sums(job: jobs.Walking, control: Control) -> Sums:
    if isinstance(job, jobs.WalkingInBatches):
        return batch_optimum.sums(job, control)
    return walks.sums(job, control)


CPU = Cpu()
