"""Time and peak memory of one call."""

import ctypes
import platform
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import psutil

import trendbandits as tb
from trendbandits.runtime import cache


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int  # the whole process
    added_bytes: int


def alike(arms: int, horizon: int, trend: tb.trends.Trend | None = None) -> tb.Problem:
    return tb.Problem([tb.Arm(trend or tb.trends.Constant())] * arms, horizon)


def measure(work: Callable[[], object]) -> Measured:
    """Nothing is cached beforehand, so every problem is one not seen before."""
    cache.clear()
    if platform.libc_ver()[0] == "glibc":  # memory freed earlier would be reused unseen
        ctypes.CDLL(None).malloc_trim(0)
    process = psutil.Process()
    done = threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            samples.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        work()
        seconds = time.perf_counter() - start
    finally:
        done.set()
        watcher.join()
    return Measured(seconds, peak_bytes=max(samples), added_bytes=max(samples) - samples[0])
