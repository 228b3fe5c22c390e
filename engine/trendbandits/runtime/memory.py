"""One memory budget for all the jobs that run in this process."""

import math
from contextlib import AbstractContextManager
from functools import partial

import psutil

from trendbandits.runtime import cgroups, variables
from trendbandits.runtime.control import Control
from trendbandits.runtime.ledger import Ledger
from trendbandits.runtime.reservations import Reservations

_SHARE_FOR_JOBS = 0.7  # the rest is for caches, the interpreter and the browsers' sessions
_TRIFLE = 4e6  # bytes; asking the system takes a good part of such a job's time
_INSTALLED = psutil.virtual_memory().total
_cap = math.inf


def limit() -> float:
    """Bytes that the process may use: the machine's, its control group's or the operator's."""
    return min(_INSTALLED, cgroups.quota().bytes, variables.memory_bytes(), _cap)


def cap(size: float) -> None:
    """Keep within a limit that whoever started the process enforces, such as a Dask worker's."""
    global _cap
    _cap = size


def share(processes: int) -> Ledger:
    """Before a fork: the jobs of all these processes then keep to one budget."""
    _reservations.ledger = Ledger(processes)
    return _reservations.ledger


def budget() -> float:
    return _SHARE_FOR_JOBS * limit()


def in_words(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return "more than 1,000 TB"


def require(size: float, job: str) -> None:
    """Raise a ValueError that names the job, if it could never have so many bytes."""
    if size > budget():
        raise _refusal(size, job, budget())


def reserve(size: float, job: str, control: Control) -> AbstractContextManager[None]:
    """Hold `size` bytes of the budget, waiting for other jobs if need be. Never nest this."""
    require(size, job)
    return _reservations.hold(size, control, partial(_refusal, size, job))


def _refusal(size: float, job: str, at_hand: float) -> ValueError:
    return ValueError(
        f"{job} needs {in_words(size)} of memory and {in_words(at_hand)} is at hand; "
        "shorten the horizon or use fewer arms"
    )


def _free() -> float:
    return min(psutil.virtual_memory().available, limit() - psutil.Process().memory_info().rss)


def _free_for(wanted: float) -> float:
    return math.inf if wanted <= _TRIFLE else _free()


_reservations = Reservations(capacity=lambda: budget(), free=_free_for)
