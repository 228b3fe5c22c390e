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
        self._capacity = capacity
        self._free = free
        self._changed = Condition()
        self.held: list[float] = []
        self.ledger = Ledger()

    @contextmanager
    def hold(
        self, size: float, control: Control, refuse: Callable[[float], Exception]
    ) -> Iterator[None]:
        """Hold `size` bytes, after waiting for other jobs if need be. Never nest this.

        If waiting cannot help, `refuse` makes the error from the bytes that are at hand.
        """
        with self._changed:
            try:
                self._wait_for(size, control, refuse)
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

    def _wait_for(
        self, size: float, control: Control, refuse: Callable[[float], Exception]
    ) -> None:
        while True:
            held_here = sum(self.held)
            taken = held_here + self.ledger.claim(held_here + size)
            at_hand = min(self._capacity() - taken, self._free(size))
            if size <= at_hand:
                return
            if not taken or size > self._capacity():
                raise refuse(at_hand)
            self.ledger.claim(held_here)
            control.check()
            self._changed.wait(0.1)
