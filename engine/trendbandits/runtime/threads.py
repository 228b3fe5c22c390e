"""The threads that all jobs share. The kernels are serial and release the GIL."""

import math
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TypeVar

from numba import config

from trendbandits.runtime import cgroups, variables

Given = TypeVar("Given")
Result = TypeVar("Result")

_MOST_THREADS = 256
_BACKGROUND_NICENESS = 10  # on top of the process's own
_own = threading.local()


def step_back() -> None:
    """Let this thread, and those that help it, give way to others on a busy processor."""
    _own.pool = _background
    if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
        with suppress(OSError):  # a sandbox may forbid it, and a pool would die of the error
            niceness = os.getpriority(os.PRIO_PROCESS, os.getpid()) + _BACKGROUND_NICENESS
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), niceness)


_pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="trendbandits")
_background = ThreadPoolExecutor(
    _MOST_THREADS, thread_name_prefix="trendbandits-background", initializer=step_back
)


def count() -> int:
    """As many as the operator asks for, or else as NUMBA_NUM_THREADS and a CPU quota allow."""
    cores = min(config.NUMBA_NUM_THREADS, cgroups.quota().cores)  # type: ignore[attr-defined]
    return variables.threads() or max(1, math.ceil(cores))


def parallel(
    function: Callable[[Given], Result], items: Sequence[Given], *, alone: bool = False
) -> list[Result]:
    """Call the function on every item, and return the results in order.

    The caller works too and never waits for a thread that has not started, so calls may nest.
    Work that is done sooner than a thread wakes is better done `alone`.
    """
    if alone or len(items) < 2:
        return [function(item) for item in items]
    queue = iter(list(enumerate(items)))
    results: dict[int, Result] = {}

    def drain() -> None:
        try:
            for position, item in queue:
                results[position] = function(item)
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
