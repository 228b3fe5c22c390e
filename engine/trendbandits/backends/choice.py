"""The choice of the device that a job runs on. Every job of the engine is placed here."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.util import find_spec
from threading import Lock
from typing import Generic, Literal, NamedTuple, TypeVar

from trendbandits.backends.base import Backend
from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.gpu.backend import Gpu
from trendbandits.backends.gpu.card import Unavailable, first_line
from trendbandits.backends.jobs import DeviceJob, Needs, PolicyJob, Surveying
from trendbandits.model.validation import checked
from trendbandits.runtime import memory, rates

BackendName = Literal["auto", "cpu", "gpu"]
Returned = TypeVar("Returned")

_TOO_SMALL = "the job is too small to gain from a GPU"
_NO_CUPY = "CuPy is not installed (it comes with the extras cuda12 and cuda13)"
_opening = Lock()
_gpu: Gpu | None = None
_failure = ""


class Ran(NamedTuple, Generic[Returned]):
    result: Returned
    device: str
    note: str  # why that was not the GPU


class Placement(NamedTuple):
    """Where a job will run, and what it needs there."""

    needs: Needs
    gpu: Gpu | None = None  # None for the CPU
    note: str = ""  # why it is not the GPU
    insisted: bool = False

    @property
    def on_card(self) -> bool:
        return self.gpu is not None

    @property
    def seconds(self) -> float:
        return (self.gpu or CPU).seconds(self.needs.work)

    def run(
        self, do: Callable[[Backend], Returned], instead: Callable[[], Returned] | None = None
    ) -> Ran[Returned]:
        """Do the job. If the card fails, "auto" starts over on the CPU, or calls `instead`."""
        if self.gpu is None:
            return Ran(do(CPU), CPU.name, self.note)
        try:
            with self.gpu.device.in_use():
                return Ran(do(self.gpu), self.gpu.name, "")
        except Unavailable as error:
            if self.insisted:
                raise _refusal(error) from None
            note = str(error)
        finally:
            self.gpu.device.tidy()
        return Ran(instead() if instead else do(CPU), CPU.name, note)


class Offer(NamedTuple):
    """The card that jobs may use, or why there is none."""

    asked: str = "cpu"
    gpu: Gpu | None = None
    note: str = ""

    def holds(self, job: DeviceJob) -> bool:
        """Whether there is a card that can do the job, and has room for it."""
        if self.gpu is None or not self.gpu.can_do(job):
            return False
        return self.gpu.needs(job).bytes <= self.gpu.device.capacity

    def place(self, job: DeviceJob) -> Placement:
        """On the faster device. Raises ValueError if that is the CPU, and the job does not fit."""
        on_cpu = CPU.needs(job)
        note = self._why_not_on_card(job)
        if self.gpu is not None and not note:
            on_card = Placement(self.gpu.needs(job), self.gpu, insisted=self.asked == "gpu")
            if on_card.insisted or on_card.seconds < _seconds_on_cpu(on_cpu):
                return on_card
            note = _TOO_SMALL
        on_cpu.require_on_host()
        return Placement(on_cpu, note=note)

    def _why_not_on_card(self, job: DeviceJob) -> str:
        # The solver's jobs go to a card of any size, whose refusal then names the bytes missing.
        # A policy is often one of several, so it must not keep the others from running.
        if self.asked == "cpu" or not isinstance(job, PolicyJob):
            return self.note
        if not Gpu.can_do(job):
            return f"{job.title} has no GPU version"
        if self.gpu is not None and not self.holds(job):
            subject = job.name if isinstance(job, Surveying) else job.title
            return f"{subject} does not fit the GPU's memory"
        return self.note


CPU_ONLY = Offer()


def offer(backend: str, for_jobs: Iterable[DeviceJob] = (), *, needed: bool = False) -> Offer:
    """What a user's `backend` allows.

    For "auto" the card is opened only if it is `needed`, or the CPU would take longer over the jobs
    than the opening does. So with no jobs, only a card that is open already is offered.
    """
    if checked("backend", BackendName, backend) == "cpu":
        return CPU_ONLY
    if backend == "auto" and _gpu is None and not needed and not _repay_opening(for_jobs):
        return Offer(backend, note=_failure or (_TOO_SMALL if find_spec("cupy") else _NO_CUPY))
    try:
        return Offer(backend, open_gpu())
    except Unavailable as error:
        if backend == "gpu":
            raise _refusal(error) from None
        return Offer(backend, note=str(error))


def place(job: DeviceJob, backend: str) -> Placement:
    """Place a job that runs by itself."""
    return offer(backend, [job]).place(job)


def has_gpu_version(job: DeviceJob) -> bool:
    """Whether any card could do the job. This opens none."""
    return Gpu.can_do(job)


def open_gpu() -> Gpu:
    """The process's GPU back end. Raises `Unavailable`."""
    global _gpu, _failure
    with _opening:
        if _gpu is None and not _failure:
            if find_spec("cupy") is None:
                raise Unavailable(_NO_CUPY)
            try:
                _gpu = Gpu()
            except Exception as error:  # a missing driver, card or library: each has its own type
                _failure = f"CuPy finds no usable GPU ({first_line(error)})"
        if _gpu is None:
            raise Unavailable(_failure)
        return _gpu


def open_ahead() -> None:
    """Open and time the card for a server, whose jobs would each be too short to repay that."""
    with suppress(Unavailable):
        open_gpu().device.slowness  # noqa: B018


def _repay_opening(jobs: Iterable[DeviceJob]) -> bool:
    seconds = sum(_seconds_on_cpu(CPU.needs(job)) for job in jobs if Gpu.can_do(job))
    return seconds >= rates.CARD_OPENING.seconds()


def _seconds_on_cpu(needs: Needs) -> float:
    return CPU.seconds(needs.work) if needs.bytes <= memory.budget() else math.inf


def _refusal(reason: Unavailable) -> ValueError:
    return ValueError(f"backend: {reason}; choose 'auto' or 'cpu'")
