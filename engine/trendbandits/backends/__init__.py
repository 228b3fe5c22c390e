"""Choosing the device that a job runs on."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib.util import find_spec
from threading import Lock
from typing import Generic, Literal, NamedTuple, TypeVar

from trendbandits.backends import rates
from trendbandits.backends.base import Backend
from trendbandits.backends.card import Unavailable, first_line
from trendbandits.backends.cpu import CPU
from trendbandits.backends.gpu import Gpu
from trendbandits.model.validation import checked
from trendbandits.runtime import memory, pace
from trendbandits.runtime.control import Control

Choice = Literal["auto", "cpu", "gpu"]
Outcome = TypeVar("Outcome")

TOO_SMALL = "the job is too small to gain from a GPU"
_NO_CUPY = "CuPy is not installed (it comes with the extras cuda12 and cuda13)"
_opening = Lock()
_gpu: Gpu | None = None
_failure = ""


class Offer(NamedTuple):
    """The card that a job may use, or why there is none."""

    card: Gpu | None = None
    note: str = ""
    insisted: bool = False

    def takes(self, cpu_seconds: float, work: rates.Work) -> bool:
        """Whether the card should do a job that takes the CPU so many nominal seconds."""
        return self.card is not None and (self.insisted or self.seconds(work) < cpu_seconds)

    def seconds(self, work: rates.Work) -> float:
        """Nominal, like the CPU's: the machine's pace, which scales those, is taken out."""
        return work.seconds(self.card.slowness if self.card else 1) / pace.slowness()

    def least(self, cpu_seconds: float, work: rates.Work) -> float:
        """The seconds on the device that would do the job."""
        return self.seconds(work) if self.takes(cpu_seconds, work) else cpu_seconds

    def declined(self) -> str:
        return TOO_SMALL if self.card else self.note


class Ran(NamedTuple, Generic[Outcome]):
    result: Outcome
    device: str
    note: str  # why that was not the GPU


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
    """For a server, whose jobs would each be too short to repay opening the card."""
    with suppress(Unavailable):
        open_gpu().slowness  # noqa: B018


def offer(choice: str, cpu_seconds: float = 0.0) -> Offer:
    """ "auto" opens the card only for work that takes the CPU longer than that does."""
    if checked("backend", Choice, choice) == "cpu":
        return Offer()
    if choice == "auto" and _gpu is None and cpu_seconds < rates.SECONDS_TO_OPEN:
        return Offer(note=_failure or (TOO_SMALL if find_spec("cupy") else _NO_CUPY))
    try:
        return Offer(open_gpu(), insisted=choice == "gpu")
    except Unavailable as error:
        if choice == "gpu":
            raise _refusal(error) from None
        return Offer(note=str(error))


def attempt(
    offered: Offer, on_card: Callable[[Gpu], Outcome] | None, on_cpu: Callable[[], Outcome]
) -> Ran[Outcome]:
    """`on_card` if that is given. If the card then fails, "auto" starts over on the CPU."""
    card, note = offered.card, offered.declined()
    if card is not None and on_card is not None:
        try:
            with card.in_use():
                return Ran(on_card(card), card.name, "")
        except Unavailable as error:
            if offered.insisted:
                raise _refusal(error) from None
            note = str(error)
        finally:
            card.tidy()
    return Ran(on_cpu(), CPU.name, note)


def run_on(
    choice: str, job: Callable[[Backend], Outcome], cpu_seconds: float, work: rates.Work
) -> Ran[Outcome]:
    """On the faster device. `cpu_seconds` is infinite for a job that does not fit the host."""
    offered = offer(choice, cpu_seconds)
    return attempt(offered, job if offered.takes(cpu_seconds, work) else None, lambda: job(CPU))


def _refusal(reason: Unavailable) -> ValueError:
    return ValueError(f"backend: {reason}; choose 'auto' or 'cpu'")


def reserve_on_host(
    backend: Backend, size: float, job: str, control: Control
) -> AbstractContextManager[None]:
    """The part of a job that a GPU leaves on the host. The CPU's own reservation includes it."""
    return memory.reserve(size, job, control) if size and backend is not CPU else nullcontext()
