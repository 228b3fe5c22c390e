"""Progress and cancellation for long jobs."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Event, Lock

Progress = Callable[[float], None]


class Cancelled(Exception):
    """A job raises this when the event that it was given as `cancel` is set.

    >>> import threading
    >>> import trendbandits as tb
    >>> stop = threading.Event()
    >>> stop.set()
    >>> try:
    ...     tb.solve(tb.Problem([tb.Arm(), tb.Arm()], horizon=6), cancel=stop)
    ... except tb.Cancelled:
    ...     print("stopped")
    stopped
    """


@dataclass(frozen=True)
class Control:
    """How a job tells of its progress, and hears that it should stop."""

    progress: Progress | None = None
    cancel: Event | None = None

    def __post_init__(self) -> None:
        if self.progress is not None and not _takes_one_argument(self.progress):
            raise ValueError("progress: should be a function of the share done, such as print")
        if self.cancel is not None and not _is_an_event(self.cancel):
            raise ValueError("cancel: should be an event, such as threading.Event()")

    def check(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled

    def report(self, share_done: float) -> None:
        if self.progress is not None:
            self.progress(share_done)
        self.check()

    def part(self, start: float, stop: float) -> "Control":
        """The control of a step that takes the job from one share done to another."""
        return _Part(lambda share: self.report(start + share * (stop - start)), self.cancel)

    def split(self, share: float) -> tuple["Control", "Control"]:
        """The controls of two steps in a row, of which the first is this share of the job."""
        return self.part(0, share), self.part(share, 1)

    def side_by_side(self, weights: Sequence[float]) -> list["Control"]:
        """The controls of steps that may run at once, each worth its weight."""
        done = [0.0] * len(weights)
        lock = Lock()

        def report(step: int, share: float) -> None:
            with lock:
                done[step] = max(done[step], share * weights[step])
                self.report(min(1.0, sum(done) / sum(weights)))

        return [_Part(partial(report, step), self.cancel) for step in range(len(weights))]

    def silent(self) -> "Control":
        """The control of a step that can be cancelled, but whose progress does not count."""
        return Control(cancel=self.cancel)


class _Part(Control):
    def __post_init__(self) -> None:
        """Its function is our own, and checking one takes as long as a small stage does."""


def _takes_one_argument(function: Progress) -> bool:
    try:
        inspect.signature(function).bind(0.0)
    except TypeError:
        return False
    except ValueError:  # some built-in functions do not show their parameters
        return True
    return True


def _is_an_event(event: object) -> bool:
    """The events of multiprocessing and Dask will do as well as those of threading."""
    return hasattr(event, "is_set") and not isinstance(event, type)
