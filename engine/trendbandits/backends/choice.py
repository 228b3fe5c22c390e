"""The choice of the device that a job runs on. Every job of the engine is placed here."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from threading import Lock
from typing import Generic, Literal, NamedTuple, TypeVar

from trendbandits.backends.base import Backend
from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.gpu import needs as card_needs
from trendbandits.backends.gpu.backend import Gpu
from trendbandits.backends.gpu.card import ANY_ARMS, Unavailable, first_line
from trendbandits.backends.jobs import DeviceJob, Needs, PolicyJob, Surveying
from trendbandits.model.validation import checked
from trendbandits.runtime import memory, rates
from trendbandits.runtime.control import Control

BackendName = Literal["auto", "cpu", "gpu"]
Returned = TypeVar("Returned")

_TOO_SMALL = "the job is too small to gain from a GPU"
_NOT_READY = "the job is too small to repay compiling and checking the GPU's kernels"
_NO_CUPY = "CuPy is not installed (it comes with the extras cuda12 and cuda13)"
_opening = Lock()
_gpu: Gpu | None = None
_failure = ""
# By module: the seconds that the card would have saved, had that been ready. Once they add up to
# its setup, the next job pays for that. So many small jobs lose at most one more setup's time.
_forgone: defaultdict[int, float] = defaultdict(float)
_UNWATCHED = Control()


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
    module: int = ANY_ARMS  # the number of arms that the card's kernels are compiled for
    setup_seconds: float = 0.0  # to compile and check those, which only their first job does
    forgone_seconds: float = 0.0  # on the CPU, for want of that setup

    @property
    def on_card(self) -> bool:
        return self.gpu is not None

    @property
    def own_seconds(self) -> float:
        return (self.gpu or CPU).seconds(self.needs.work)

    @property
    def seconds(self) -> float:
        return self.setup_seconds + self.own_seconds

    def run(
        self,
        do: Callable[[Backend], Returned],
        instead: Callable[[], Returned] | None = None,
        *,
        control: Control = _UNWATCHED,
    ) -> Ran[Returned]:
        """Do the job. If the card fails, "auto" starts over on the CPU, or calls `instead`.

        `control` can cancel the card's setup.
        """
        if self.gpu is None:
            result = do(CPU)
            _forgone[self.module] += self.forgone_seconds
            return Ran(result, CPU.name, self.note)
        try:
            with self.gpu.device.in_use():
                self.gpu.make_ready(self.module, control)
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
    saving: float = 0.0  # the card's seconds gained on the jobs that will share a setup

    def holds(self, job: DeviceJob) -> bool:
        """Whether there is a card that can do the job, and has room for it."""
        if self.gpu is None or not self.gpu.can_do(job):
            return False
        return self.gpu.needs(job).bytes <= self.gpu.device.capacity

    def place(self, job: DeviceJob) -> Placement:
        """On the faster device. Raises ValueError if that is the CPU, and the job does not fit."""
        on_cpu = CPU.needs(job)
        note = self._why_not_on_card(job)
        placement = Placement(on_cpu, note=note)
        if self.gpu is not None and not note:
            placement = self._faster(self.gpu, job, on_cpu)
        if not placement.on_card:
            on_cpu.require_on_host()
        return placement

    def _faster(self, gpu: Gpu, job: DeviceJob, on_cpu: Needs) -> Placement:
        module = card_needs.module_of(job)
        on_card = Placement(
            gpu.needs(job),
            gpu,
            insisted=self.asked == "gpu",
            module=module,
            setup_seconds=gpu.setup(module).seconds(),
        )
        if on_card.insisted:
            return on_card
        saving = _seconds_on_cpu(on_cpu) - on_card.own_seconds
        if saving <= 0:
            return Placement(on_cpu, note=_TOO_SMALL)
        if max(saving, self.saving) + _forgone[module] < on_card.setup_seconds:
            return Placement(on_cpu, note=_NOT_READY, module=module, forgone_seconds=saving)
        return on_card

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
    jobs = [job for job in for_jobs if Gpu.can_do(job)]
    if backend == "auto" and _gpu is None and not needed and not _repay_opening(jobs):
        return Offer(backend, note=_failure or (_TOO_SMALL if _has_cupy() else _NO_CUPY))
    try:
        gpu = open_gpu()
        gpu.time_once()
    except Unavailable as error:
        if backend == "gpu":
            raise _refusal(error) from None
        return Offer(backend, note=str(error))
    savings = [_seconds_on_cpu(CPU.needs(job)) - gpu.seconds(gpu.needs(job).work) for job in jobs]
    return Offer(backend, gpu, saving=sum(saving for saving in savings if saving > 0))


def place(job: DeviceJob, backend: str) -> Placement:
    """Place a job that runs by itself."""
    return offer(backend, [job]).place(job)


def has_gpu_version(job: DeviceJob) -> bool:
    """Whether any card could do the job. This opens none."""
    return Gpu.can_do(job)


def open_gpu() -> Gpu:
    """The process's GPU back end. Raises `Unavailable` if there is none, or it is retired."""
    global _gpu, _failure
    with _opening:
        if _gpu is None and not _failure:
            if find_spec("cupy") is None:
                raise Unavailable(_NO_CUPY)
            try:
                _gpu = Gpu(reference=CPU)
            except Exception as error:  # a missing driver, card or library: each has its own type
                _failure = f"CuPy finds no usable GPU ({first_line(error)})"
        if _gpu is None:
            raise Unavailable(_failure)
        if _gpu.device.retired:
            raise Unavailable(_gpu.device.retired)
        return _gpu


def open_ahead() -> None:
    """Open, time and check the card for a server, whose jobs would be too short to repay that."""
    with suppress(Unavailable):
        gpu = open_gpu()
        gpu.time_once()
        with gpu.device.in_use():
            gpu.make_ready(ANY_ARMS, Control())


@cache
def _has_cupy() -> bool:
    """For a note alone. Searching the path would take a tenth of a small job's time."""
    return find_spec("cupy") is not None


def _repay_opening(jobs: list[DeviceJob]) -> bool:
    cost = rates.CARD_OPENING
    for module in {ANY_ARMS, *map(card_needs.module_of, jobs)}:
        cost += card_needs.setup(module)
    return sum(_seconds_on_cpu(CPU.needs(job)) for job in jobs) >= cost.seconds()


def _seconds_on_cpu(needs: Needs) -> float:
    return CPU.seconds(needs.work) if needs.bytes <= memory.budget() else math.inf


def _refusal(reason: Unavailable) -> ValueError:
    return ValueError(f"backend: {reason}; choose 'auto' or 'cpu'")
