"""One memory budget for all the jobs that run in this process."""

import os
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import psutil

from trendbandits.runtime.control import Control
from trendbandits.runtime.reservations import Reservations

_CONTAINER_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)
_SHARE_FOR_JOBS = 0.7  # the rest is for caches, the interpreter and the browsers' sessions


def limit() -> float:
    """Bytes that the process may use: the machine's, the container's or the operator's."""
    stated = [path.read_text().strip() for path in _CONTAINER_LIMITS if path.exists()]
    return min(
        psutil.virtual_memory().total,
        float(os.environ.get("TRENDBANDITS_MEMORY_GB", "inf")) * 1e9,
        *(int(text) for text in stated if text.isdigit()),
    )


def budget() -> float:
    return _SHARE_FOR_JOBS * limit()


def in_words(size: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


def require(size: float, job: str) -> None:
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


_reservations = Reservations(lambda: budget(), lambda: _free())
