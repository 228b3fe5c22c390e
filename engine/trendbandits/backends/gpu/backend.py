"""The GPU's side of `Backend`."""

from collections.abc import Iterator, Sequence
from threading import Lock

import numpy as np

from trendbandits.backends import jobs, self_check
from trendbandits.backends.base import Backend, Examiner, Optimum, OracleRewards, Sums
from trendbandits.backends.gpu import indices, needs, probe, simulation, solving, walks
from trendbandits.backends.gpu.card import ANY_ARMS, Unavailable, first_line
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.gpu.examiner import CardExaminer
from trendbandits.kernels.runs import Moments
from trendbandits.runtime import pace
from trendbandits.runtime.control import Cancelled, Control
from trendbandits.runtime.work import NO_WORK, Work
from trendbandits.words import counted

_SECONDS_BETWEEN_CHECKS = 0.1


class Gpu:
    def __init__(self, reference: Backend) -> None:
        """`reference` gives the results that the self-check expects."""
        self.device = CardDevice()
        self.name = self.device.name
        self.slowness: float | None = None  # until `time_once`
        self._reference = reference
        self._timing = Lock()
        self._trusted: set[int] = set()  # the numbers of arms whose kernels passed the self-check
        self._checking: dict[int, Lock] = {}  # by arms

    def time_once(self) -> None:
        """Find the card's `slowness`, unless that is known. Raises `Unavailable`."""
        with self._timing:
            if self.slowness is None:
                try:
                    self.slowness = probe.slowness(self.device)
                finally:
                    self.device.tidy()

    def setup(self, arms: int) -> Work:
        """The work that `make_ready` has yet to do."""
        work = NO_WORK
        for module in {ANY_ARMS, arms} - self._trusted:
            work += needs.setup(module)
        return work

    def make_ready(self, arms: int, control: Control) -> None:
        """Compile and check the kernels that a job with so many arms launches.

        Call this within `device.in_use`. A wrong result retires the card, and raises `Unavailable`.
        """
        for module in ANY_ARMS, arms:
            lock = self._checking.setdefault(module, Lock())
            while not lock.acquire(timeout=_SECONDS_BETWEEN_CHECKS):
                control.check()
            try:
                if self.device.retired:  # perhaps by the thread that this one waited for
                    raise Unavailable(self.device.retired)
                if module not in self._trusted:
                    self.device.load(module, control)
                    self._check(module, control.silent())
                    self._trusted.add(module)
            finally:
                lock.release()

    def _check(self, arms: int, control: Control) -> None:
        no_verdict: tuple[type[Exception], ...] = (Cancelled, Unavailable, *self.device.errors)
        for check in self_check.checks(arms):
            expected = check.numbers(self._reference, control)
            failed = (
                f"{self.name} failed its self-check: its {check.name} for {counted(arms, 'arm')}"
            )
            try:
                found = check.numbers(self, control)
            except no_verdict:
                raise
            except Exception as error:  # nonsense from a kernel can trip the host in many ways
                raise self.device.retire(f"{failed} broke off ({first_line(error)})") from error
            if not self_check.agree(found, expected):
                raise self.device.retire(f"{failed} differs from the CPU's")

    @staticmethod
    def can_do(job: jobs.DeviceJob) -> bool:
        """This can be asked before a card is open."""
        return needs.has_kernels(job)

    def needs(self, job: jobs.DeviceJob) -> jobs.Needs:
        return needs.of(job)

    def seconds(self, work: Work) -> float:
        """The CPU's pace does not hold for the card, so it is taken out in advance."""
        return work.seconds(card_slowness=self.slowness or 1.0) / pace.slowness()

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
