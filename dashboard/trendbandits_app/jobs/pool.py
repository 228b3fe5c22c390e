"""The process's workers. Equal jobs are computed once, whoever asks."""

import logging
import math
import pickle
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Lock, Thread, Timer
from typing import Any

from trendbandits.runtime import threads, variables
from trendbandits.runtime.cache import Cache
from trendbandits.runtime.control import Cancelled, Control, Progress
from trendbandits_app import internals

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

    @classmethod
    def of(cls, call: partial[Any], seconds: float = 0.0, shares: Hashable = None) -> "Job":
        """The job that makes this call, with `control=` added.

        Its key is the function and all of its arguments, so none of them can be forgotten.
        """

        def work(progress: Progress, cancel: Event) -> Any:
            return call(control=Control(progress, cancel))

        key = call.func, call.args, frozenset(call.keywords.items())
        return cls(key, work, seconds, shares=shares)

    @property
    def is_short(self) -> bool:
        return self.seconds + self.shared_seconds <= SHORT_SECONDS


@dataclass(eq=False)
class Task:
    """How a job is getting on, and what came of it."""

    short_seconds: float = 0.0  # its estimate, if it is a short job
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
    """Two workers for short jobs, and two for long ones.

    Every thread begins in `start` or `later`, so a subclass can do without threads.
    """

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
            return job.key in self._active or self.has_finished(job)

    def has_finished(self, job: Job) -> bool:
        return self._finished.get(job.key) is not None

    def backlog_seconds(self) -> float:
        """The estimated work in the short jobs that are running or waiting."""
        with self._lock:
            return sum(task.short_seconds for task in self._active.values() if not task.overran)

    def join(self, job: Job, listener: Listener) -> Task:
        """Start the job, or share it. `listener` is called on the worker as it advances."""
        with self._lock:
            if finished := self._finished.get(job.key):
                return finished
            is_new = job.key not in self._active
            if is_new:
                self._active[job.key] = Task(short_seconds=job.seconds if job.is_short else 0.0)
            task = self._active[job.key]
            task.listeners.append(listener)
        if is_new:
            self.start(job, task)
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

    def later(self, seconds: float, callback: Callable[[], object]) -> None:
        """Call back on another thread after a while."""
        timer = Timer(seconds, callback)
        timer.daemon = True
        timer.start()

    def start(self, job: Job, task: Task) -> None:
        """Have a worker call `run`."""
        if job.is_short:
            self._short.submit(self._run_briefly, job, task)
        else:
            self._long.submit(self.run, job, task)

    def run(self, job: Job, task: Task) -> None:
        """Do the job on this thread, keep its result and tell its listeners."""
        self.ready.wait()
        if task.cancel.is_set():
            return
        start = task.started = time.perf_counter()
        halt = Timer(self._most_seconds, task.cancel.set)
        if self._most_seconds < threading.TIMEOUT_MAX:
            halt.start()
        try:
            task.value = job.work(progress=_reporter(task), cancel=task.cancel)
        except Cancelled:
            task.error = "Cancelled."
            if time.perf_counter() - start >= self._most_seconds:
                limit = f"{self._most_seconds:g} s"
                task.error = f"This server stops a job after {limit}; make it smaller"
        except ValueError as error:
            task.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("A job failed")
            task.error = f"This could not be computed ({type(error).__name__}: {error})."
        task.seconds = time.perf_counter() - start
        halt.cancel()
        self._finish(job, task)

    def _finish(self, job: Job, task: Task) -> None:
        task.nbytes = _size(task.value)
        with self._lock:
            task.progress = 1.0
            task.done = True
            if self._active.get(job.key) is task:
                del self._active[job.key]
                # A refusal is not kept: the memory that it lacked may be free next time.
                if task.error is None:
                    self._finished.put(job.key, task)
        task.notify()
        task.listeners = []

    def _run_briefly(self, job: Job, task: Task) -> None:
        """The job has a thread of its own, so that it can leave the short lane while it runs."""
        self.ready.wait()
        worker = Thread(target=self.run, args=(job, task), name="job")
        worker.start()
        worker.join(OVERRUN_SECONDS)
        if worker.is_alive():
            task.overran = True
            task.notify()
            self._long.submit(worker.join)  # it takes a place there instead


def _reporter(task: Task) -> Progress:
    """Takes a job's progress. It tells the listeners a few times a second."""
    told = time.perf_counter()
    in_front: Thread | None = threading.current_thread()

    def report(share: float) -> None:
        nonlocal told, in_front
        # A job that overran gives way to others. The helpers that it shares with them must not.
        if task.overran and threading.current_thread() is in_front:
            in_front = None
            threads.step_back()
        task.progress = share
        if time.perf_counter() - told > _PROGRESS_INTERVAL:
            told = time.perf_counter()
            task.notify()

    return report


def _size(value: Any) -> float:
    """The bytes that a result holds. Pickle walks it, and hands over arrays without copying."""
    buffers: list[pickle.PickleBuffer] = []
    try:
        shell = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
    except (pickle.PicklingError, TypeError, AttributeError):
        return math.inf  # what cannot be measured is not cached
    return _ENTRY_BYTES + len(shell) + sum(memoryview(buffer).nbytes for buffer in buffers)


POOL = Pool(variables.cache_bytes(), variables.most_job_seconds())
internals.before_threads_are_joined(POOL.stop)  # or an interrupted server would finish its jobs
