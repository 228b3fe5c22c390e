"""Progress and cancellation for long jobs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Event, Lock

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

    def side_by_side(self, weights: Sequence[float]) -> list["Control"]:
        """The controls of steps that may run at once, each worth its weight."""
        done, lock = [0.0] * len(weights), Lock()

        def report(step: int, share: float) -> None:
            with lock:
                done[step] = max(done[step], share * weights[step])
                self.report(min(1.0, sum(done) / sum(weights)))

        return [Control(partial(report, step), self.cancel) for step in range(len(weights))]

    def silent(self) -> "Control":
        return Control(None, self.cancel)
