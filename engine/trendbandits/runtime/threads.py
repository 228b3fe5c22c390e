"""The threads that all jobs share. The kernels are serial and release the GIL."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from numba import config

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES: int = config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]
_MOST_THREADS = 256
_own = threading.local()


def step_back() -> None:
    """Let this thread, and those that help it, give way to others on a busy processor."""
    _own.pool = _background
    if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)


_pool = ThreadPoolExecutor(_MOST_THREADS, "trendbandits")
_background = ThreadPoolExecutor(_MOST_THREADS, "trendbandits-background", step_back)


def count() -> int:
    return max(1, int(os.environ.get("TRENDBANDITS_THREADS", _CORES)))


def parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on every item, with the results in order.

    The caller works too and never waits for a thread that has not started, so calls may nest.
    """
    queue = iter(list(enumerate(items)))
    results: dict[int, Result] = {}

    def drain() -> None:
        try:
            for position, item in queue:
                results[position] = work(item)
        finally:
            for _ in queue:  # after a failure the other threads find nothing left
                pass

    pool = getattr(_own, "pool", _pool)
    others = [pool.submit(drain) for _ in range(min(count(), len(items)) - 1)]
    try:
        drain()
    finally:
        started = [other for other in others if not other.cancel()]
        wait(started)
    for other in started:
        other.result()
    return [results[position] for position in range(len(items))]
