"""Jobs that do not fit in memory together take turns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition

from trendbandits.runtime.control import Control
from trendbandits.runtime.ledger import Ledger


class Reservations:
    """The bytes that running jobs hold of the host's memory, or of a card's."""

    def __init__(self, capacity: Callable[[], float], free: Callable[[float], float]) -> None:
        """`free` is told how many bytes are wanted, so that it can make room."""
        self._capacity, self._free = capacity, free
        self._changed = Condition()
        self.held: list[float] = []
        self.ledger = Ledger()

    @contextmanager
    def hold(
        self, size: float, control: Control, refuse: Callable[[float], Exception]
    ) -> Iterator[None]:
        """Wait for other jobs if need be. `refuse` is told what is at hand. Never nest this."""
        with self._changed:
            try:
                while True:
                    taken = sum(self.held) + self.ledger.claim(sum(self.held) + size)
                    if size <= (at_hand := min(self._capacity() - taken, self._free(size))):
                        break
                    if not taken or size > self._capacity():
                        raise refuse(at_hand)
                    self.ledger.claim(sum(self.held))
                    control.check()
                    self._changed.wait(0.1)
                self.held.append(size)
            finally:
                self.ledger.claim(sum(self.held))
        try:
            yield
        finally:
            with self._changed:
                self.held.remove(size)
                self.ledger.claim(sum(self.held))
                self._changed.notify_all()
