import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import trendbandits as tb
from trendbandits.runtime import cache, memory, threads
from trendbandits.runtime.control import Control


def test_the_budget_covers_running_jobs_together():
    size = 0.6 * 0.7 * 4e9
    cancel = threading.Event()
    cancel.set()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "limit", lambda: 4e9)
        patch.setattr(memory, "_free", lambda: 4e9)
        with (
            memory.reserve(size, "one", Control()),
            pytest.raises(tb.Cancelled),  # it was waiting for the first
            memory.reserve(size, "another", Control(cancel=cancel)),
        ):
            pass
        with memory.reserve(size, "another", Control(cancel=cancel)):
            pass


def test_equal_calls_compute_once_and_the_cache_is_bounded():
    calls = []
    gate = threading.Barrier(4)

    def compute():
        calls.append(1)
        return np.empty(10**7)

    def ask(_):
        gate.wait()
        return cache.shared("one key", compute, Control())

    with ThreadPoolExecutor(4) as pool:
        assert len({id(value) for value in pool.map(ask, range(4))}) == len(calls) == 1
    for key in range(5):
        cache.shared(key, compute, Control())
    cache.shared("one key", compute, Control())
    assert len(calls) == 7
    cache.clear()


def test_parallel_nests_keeps_order_and_passes_failures_on():
    table = threads.parallel(lambda i: threads.parallel(lambda j: i * j, range(9)), range(9))
    assert table == np.outer(range(9), range(9)).tolist()
    with pytest.raises(ZeroDivisionError):
        threads.parallel(lambda i: 1 / (i - 5), range(9))
