"""The process's workers. Equal jobs are computed once, whoever asks."""

import logging
import math
import pickle
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event, Lock, Thread, Timer
from typing import Any

from trendbandits.runtime import threads, variables
from trendbandits.runtime.cache import Cache
from trendbandits.runtime.control import Cancelled

SHORT_SECONDS = 1.0
OVERRUN_SECONDS = 3.0  # after this long a job is a long one, whatever was estimated
_PROGRESS_INTERVAL = 0.25
_ENTRY_BYTES = 12_000  # the key and the Python objects around a result's arrays

Listener = Callable[[], None]


@dataclass(frozen=True)
class Job:
    """`work(progress=..., cancel=...)` runs on a worker thread, and must touch no widget.

    `key` holds everything that the result depends on. Visitors share results: never change one.
    """

    key: Hashable
    work: Callable[..., Any]
    seconds: float = 0.0  # nominal; it picks the lane and decides whether to wait for Run
    shared_seconds: float = 0.0  # besides those, for work that it shares with its neighbours
    shares: Hashable = None  # names that work, so that a request counts it once


@dataclass(eq=False)
class Task:
    """A job's fate."""

    done: bool = False
    started: float | None = None  # on the clock of time.perf_counter
    overran: bool = False  # it was taken for a short job, and is not
    progress: float = 0.0
    value: Any = None
    error: str | None = None
    seconds: float = 0.0
    nbytes: Any = 0
    cancel: Event = field(default_factory=Event)
    listeners: list[Listener] = field(default_factory=list)

    def notify(self) -> None:
        for listener in list(self.listeners):
            listener()


class Pool:
    def __init__(self, cache_bytes: int, most_seconds: float = math.inf) -> None:
        self.ready = Event()  # while it is clear, jobs wait and their clocks do not run
        self.ready.set()
        self._lock = Lock()
        self._active: dict[Hashable, Task] = {}
        self._finished = Cache(lambda: cache_bytes, least_bytes=0)
        self._most_seconds = most_seconds
        self._short = ThreadPoolExecutor(2, "short-job")
        self._long = ThreadPoolExecutor(2, "long-job", threads.step_back)

    def knows(self, job: Job) -> bool:
        """Whether the job is finished or under way, so that asking for it costs nothing."""
        with self._lock:
            return job.key in self._active or self._finished.get(job.key) is not None

    def join(self, job: Job, listener: Listener) -> Task:
        """Start the job, or share it. `listener` is called on the worker as it advances."""
        with self._lock:
            if finished := self._finished.get(job.key):
                return finished
            if job.key not in self._active:
                self._active[job.key] = Task()
                if job.seconds + job.shared_seconds <= SHORT_SECONDS:
                    self._short.submit(self._run_briefly, job, self._active[job.key])
                else:
                    self._long.submit(self._run, job, self._active[job.key])
            task = self._active[job.key]
            task.listeners.append(listener)
            return task

    def leave(self, job: Job, task: Task, listener: Listener) -> None:
        """Stop waiting. A job stops when nobody waits for it."""
        with self._lock:
            if listener in task.listeners:
                task.listeners.remove(listener)
                if not task.listeners and not task.done:
                    task.cancel.set()
                    del self._active[job.key]

    def stop(self) -> None:
        """Cancel every job, so that the process can end."""
        with self._lock:
            for task in self._active.values():
                task.cancel.set()

    def _run_briefly(self, job: Job, task: Task) -> None:
        """The job has a thread of its own, so that it can leave the short lane while it runs."""
        self.ready.wait()
        worker = Thread(target=self._run, args=(job, task), name="job")
        worker.start()
        worker.join(OVERRUN_SECONDS)
        if worker.is_alive():
            task.overran = True
            task.notify()
            self._long.submit(worker.join)  # it takes a place there instead

    def _halting(self, task: Task) -> Timer:
        """Cancels the job when the operator's time is up."""
        timer = Timer(self._most_seconds, task.cancel.set)
        if self._most_seconds < threading.TIMEOUT_MAX:
            timer.start()
        return timer

    def _run(self, job: Job, task: Task) -> None:
        self.ready.wait()
        if task.cancel.is_set():
            return
        task.started = start = told = time.perf_counter()
        in_front: Thread | None = threading.current_thread()

        def progress(share: float) -> None:
            nonlocal told, in_front
            if task.overran and threading.current_thread() is in_front:  # and not a shared helper
                in_front = None
                threads.step_back()
            task.progress = share
            if time.perf_counter() - told > _PROGRESS_INTERVAL:
                told = time.perf_counter()
                task.notify()

        halt = self._halting(task)
        try:
            task.value = job.work(progress=progress, cancel=task.cancel)
        except Cancelled:
            task.error = "Cancelled."
            if time.perf_counter() - start >= self._most_seconds:
                task.error = (
                    f"This server stops a job after {self._most_seconds:g} s; make it smaller"
                )
        except ValueError as error:
            task.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            task.error = f"This could not be computed ({type(error).__name__}: {error})."
        task.seconds = time.perf_counter() - start
        halt.cancel()
        task.nbytes = _size(task.value)
        with self._lock:
            task.progress, task.done = 1.0, True
            if self._active.get(job.key) is task:
                del self._active[job.key]
                # A refusal is not kept: the memory that it lacked may be free next time.
                if task.error is None:
                    self._finished.put(job.key, task)
        task.notify()
        task.listeners = []


def _size(value: Any) -> Any:
    """The bytes that a result holds. Pickle walks it, and hands over arrays without copying."""
    buffers: list[pickle.PickleBuffer] = []
    try:
        shell = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    except (pickle.PicklingError, TypeError, AttributeError):
        return float("inf")  # what cannot be measured is not cached
    return _ENTRY_BYTES + len(shell) + sum(memoryview(buffer).nbytes for buffer in buffers)


POOL = Pool(variables.cache_bytes(), variables.most_job_seconds())
# Python waits for its threads before it runs `atexit`, so an interrupted server would not end.
threading._register_atexit(POOL.stop)  # type: ignore[attr-defined]
