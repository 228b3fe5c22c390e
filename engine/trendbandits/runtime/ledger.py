"""What each of a server's processes has reserved, in memory that they all see."""

from multiprocessing.sharedctypes import RawArray


class Ledger:
    """Made before the fork. It has no lock, which a killed process could leave held."""

    def __init__(self, processes: int = 1) -> None:
        self._bytes = RawArray("d", processes) if processes > 1 else [0.0]
        self._own = 0

    def belongs_to(self, process: int) -> None:
        """A process that replaces a dead one also releases what that one held."""
        self._own = process
        self.claim(0)

    def claim(self, size: float) -> float:
        """Enter this process's bytes, and return the sum of the other processes' bytes.

        Writing comes before reading, so of two that claim at once, at least one sees the other.
        """
        self._bytes[self._own] = size
        return sum(held for process, held in enumerate(self._bytes) if process != self._own)
