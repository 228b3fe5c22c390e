"""Progress and cancellation for long jobs."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

Progress = Callable[[float], None]


class Cancelled(Exception):
    """The job's `cancel` event was set."""


@dataclass(frozen=True)
class Control:
    progress: Progress | None = None
    cancel: Event | None = None

    def check(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled

    def report(self, share_done: float) -> None:
        if self.progress is not None:
            self.progress(share_done)
        self.check()

    def part(self, start: float, stop: float) -> "Control":
        """The control of a step that takes the job from one share done to another."""
        return Control(lambda share: self.report(start + share * (stop - start)), self.cancel)

    def silent(self) -> "Control":
        return Control(None, self.cancel)
