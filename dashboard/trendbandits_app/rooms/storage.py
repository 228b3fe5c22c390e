"""How a server uses the rooms' file without letting it stall the event loop.

SQLite waits for a lock by sleeping, and every visitor's page would wait with it. So whatever
happens often gives up at once, and is tried again after a pause in which the loop serves others.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import TypeVar

from trendbandits.rooms.database import Database
from trendbandits.rooms.faults import FileFault

T = TypeVar("T")

DATABASE = Database(lock_seconds=0)
# A click is answered at once, so it has to outwait the write of another process of the server.
DATABASE_FOR_CLICKS = Database(lock_seconds=0.25)
_PAUSES = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7)  # seconds
_REMEMBERED_SECONDS = 6.0  # longer than the students and the projector take to meet a fault again


class LatestFault:
    """The last fault of the file that this process met, for its projectors and its log."""

    def __init__(self) -> None:
        self._message = ""
        self._forgotten_at = 0.0

    def note(self, fault: FileFault) -> None:
        if str(fault) != self.message():
            logging.getLogger(__name__).error("%s (%s: %s)", fault, fault.path, fault.__cause__)
        self._message = str(fault)
        self._forgotten_at = time.monotonic() + _REMEMBERED_SECONDS

    def message(self) -> str:
        """What is wrong with the file. It is empty if nothing has failed lately."""
        return self._message if time.monotonic() < self._forgotten_at else ""


LATEST_FAULT = LatestFault()


async def patiently(work: Callable[[], T]) -> T:
    """Do `work`, and again while the file is locked. It must store all of its changes or none."""
    pauses = list(_PAUSES)
    while True:
        try:
            return work()
        except FileFault as fault:
            if fault.cause != "locked" or not pauses:
                LATEST_FAULT.note(fault)
                raise
        await asyncio.sleep(pauses.pop(0))
