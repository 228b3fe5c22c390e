"""One view's latest request: what of it is done, running, or waiting for Run."""

import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from threading import RLock, Timer
from typing import Any

from trendbandits_app.jobs.pool import POOL, Job, Pool, Task

UNASKED_SECONDS = 4.0  # this much work starts by itself; the rest waits for Run
_GATHER_SECONDS = 0.6
_CANCELLABLE_SECONDS = 0.5


class Runner:
    """Runs a set of named jobs. A new request stops whatever the last one no longer needs.

    `on_results` is called on a request, Run and Cancel, and as jobs finish; `on_progress` whenever
    anything has moved. Workers reach them through `post`. They only ever see the latest request.
    """

    def __init__(
        self,
        post: Callable[[Callable[[], None]], object],
        on_results: Callable[[], None],
        on_progress: Callable[[], None] = lambda: None,
        pool: Pool = POOL,
    ) -> None:
        self._post, self._on_results, self._on_progress = post, on_results, on_progress
        self._pool, self._lock = pool, RLock()
        self._posted = self._gathering = False
        self._asked = 0.0
        self._reported: set[Hashable] | None = None
        self.jobs: dict[Any, Job] = {}
        self.tasks: dict[Any, Task] = {}
        self.results: dict[Any, Any] = {}
        self.errors: dict[Any, str] = {}

    @property
    def waiting(self) -> list[Any]:
        """The jobs that wait for Run."""
        return [name for name in self.jobs if name not in self.tasks]

    @property
    def running(self) -> list[Any]:
        return [name for name in self.tasks if name not in self.results and name not in self.errors]

    @property
    def overrun(self) -> bool:
        """Whether a job that was taken for a short one is still running."""
        return any(self.tasks[name].overran for name in self.running)

    @property
    def cancellable(self) -> bool:
        """Whether the wait is long enough to show progress and offer Cancel."""
        return self.overrun or self.seconds(self.running) > _CANCELLABLE_SECONDS

    @property
    def progress(self) -> float:
        weights = {name: self.jobs[name].seconds + 1e-3 for name in self.tasks}
        done = sum(weight * self.tasks[name].progress for name, weight in weights.items())
        return done / sum(weights.values()) if weights else 0.0

    def seconds(self, names: list[Any]) -> float:
        return _seconds(self.jobs[name] for name in names)

    def elapsed(self, names: Iterable[Any]) -> float:
        """How long these finished jobs took. Time in which several ran counts once."""
        total = until = 0.0
        for start, seconds in sorted(
            (t.started or 0, t.seconds) for t in map(self.tasks.__getitem__, names)
        ):
            total += max(start + seconds - max(start, until), 0)
            until = max(until, start + seconds)
        return total

    def request(self, jobs: Mapping[Any, Job]) -> None:
        with self._lock:
            old = [(self.jobs[name], task) for name, task in self.tasks.items()]
            kept = {job.key: task for job, task in old if task.done and task.error is None}
            self.jobs, self.tasks, self._reported = dict(jobs), {}, None
            self._asked, unasked = time.perf_counter(), list[Job]()
            for name, job in sorted(jobs.items(), key=lambda item: _seconds([item[1]])):
                if job.key in kept:
                    self.tasks[name] = kept[job.key]
                elif self._pool.knows(job):
                    self.tasks[name] = self._pool.join(job, self._wake)
                elif _seconds([*unasked, job]) <= UNASKED_SECONDS:
                    unasked.append(job)
                    self.tasks[name] = self._pool.join(job, self._wake)
            for job, task in old:  # after joining, so that a job in both requests goes on
                self._pool.leave(job, task, self._wake)
            self._report()

    def run(self) -> None:
        """Start the jobs that wait."""
        with self._lock:
            for name in self.waiting:
                self.tasks[name] = self._pool.join(self.jobs[name], self._wake)
            self._reported = None
            self._report()

    def cancel(self) -> None:
        """Stop the unfinished jobs. They wait for Run again."""
        with self._lock:
            self.stop()
            self._reported = None
            self._report()

    def close(self) -> None:
        """Stop for good, and let go of the results."""
        with self._lock:
            self._on_results = self._on_progress = lambda: None
            self.request({})

    def stop(self) -> None:
        """Cancel without touching the page."""
        with self._lock:
            for name, task in list(self.tasks.items()):
                if not task.done:
                    self._pool.leave(self.jobs[name], self.tasks.pop(name), self._wake)

    def _wake(self) -> None:
        """Quick results are drawn together, since drawing takes longer than many a job."""
        tasks = list(self.tasks.values())
        starts = [task.started for task in tasks if task.started and task.started > self._asked]
        began = min(starts, default=self._asked)
        # Jobs that had to queue are on a busy server, where they take longer.
        until = began + _GATHER_SECONDS + min(began - self._asked, _GATHER_SECONDS)
        if (early := until - time.perf_counter()) > 0 and not all(task.done for task in tasks):
            if not self._gathering:
                self._gathering = True
                Timer(early, self._gathered).start()
        elif not self._posted:
            self._posted = True
            self._post(self._woken)

    def _gathered(self) -> None:
        self._gathering = False
        if self.running:
            self._wake()

    def _woken(self) -> None:
        with self._lock:
            self._posted = False
            self._report()

    def _report(self) -> None:
        done = {name: self.tasks[name] for name in self.jobs if self._is_done(name)}
        if set(done) != self._reported:
            self._reported = set(done)
            self.results = {name: task.value for name, task in done.items() if task.error is None}
            self.errors = {name: t.error for name, t in done.items() if t.error is not None}
            self._on_results()
        self._on_progress()

    def _is_done(self, name: Any) -> bool:
        return name in self.tasks and self.tasks[name].done


def _seconds(jobs: Iterable[Job]) -> float:
    own, shared = 0.0, dict[Hashable, float]()
    for job in jobs:
        own += job.seconds
        shared[job.shares] = max(shared.get(job.shares, 0), job.shared_seconds)
    return own + sum(shared.values())
