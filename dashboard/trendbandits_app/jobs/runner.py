"""One view's latest request: what of it is done, running, or waiting for Run."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial
from threading import RLock
from typing import Any

from trendbandits_app.jobs import pool as pools
from trendbandits_app.jobs.pool import Job, Pool, Task

UNASKED_SECONDS = 4.0  # this much work starts by itself; the rest waits for Run
GATHER_SECONDS = 0.6  # results that arrive within this time are drawn together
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
        pool: Pool | None = None,
    ) -> None:
        self.pool = pool or pools.POOL
        self.jobs: dict[Any, Job] = {}
        self.tasks: dict[Any, Task] = {}
        self.results: dict[Any, Any] = {}
        self.errors: dict[Any, str] = {}
        self._post = post
        self._on_results = on_results
        self._on_progress = on_progress
        self._lock = RLock()
        self._asked = 0.0  # when the latest request came
        self._quiet = False  # whether the callbacks wait until all of its jobs are done
        self._posted = False
        self._gathering = False
        self._reported: set[Hashable] | None = None  # the jobs that `on_results` has seen done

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

    def has_result(self, job: Job) -> bool:
        """Whether a request for the job would be answered at once."""
        if any(self.jobs[name].key == job.key for name in self.results):
            return True
        return self.pool.has_finished(job)

    def seconds_left(self, jobs: Iterable[Job]) -> float:
        """The estimate for those of the jobs that have no result yet."""
        return _seconds(job for job in jobs if not self.has_result(job))

    def elapsed(self, names: Iterable[Any]) -> float:
        """How long these finished jobs took. Time in which several ran counts once."""
        tasks = sorted((self.tasks[name] for name in names), key=lambda task: task.started or 0)
        total = 0.0
        counted_until = 0.0
        for task in tasks:
            start = task.started or 0
            end = start + task.seconds
            total += max(end - max(start, counted_until), 0)
            counted_until = max(counted_until, end)
        return total

    def request(self, jobs: Mapping[Any, Job], patience: float = 0.0) -> None:
        """For `patience` seconds nothing is reported, unless all the jobs are done."""
        with self._lock:
            old = [(self.jobs[name], task) for name, task in self.tasks.items()]
            kept = self._kept()
            self.jobs = dict(jobs)
            self.tasks = {}
            self._asked = time.perf_counter()
            self._quiet = patience > 0
            names = self._affordable(kept)
            if self._quiet:  # only the last result counts, which comes soonest this way round
                names.reverse()
            for name in names:
                job = jobs[name]
                self.tasks[name] = kept.get(job.key) or self.pool.join(job, self._wake)
            for job, task in old:  # after joining, so that a job in both requests goes on
                self.pool.leave(job, task, self._wake)
            self._report(afresh=True)
            if self._quiet and patience < math.inf:
                self.pool.later(patience, partial(self._lose_patience, self._asked))

    def run(self) -> None:
        """Start the jobs that wait."""
        with self._lock:
            for name in self.waiting:
                self.tasks[name] = self.pool.join(self.jobs[name], self._wake)
            self._report(afresh=True)

    def cancel(self) -> None:
        """Stop the unfinished jobs. They wait for Run again."""
        with self._lock:
            self.stop()
            self._report(afresh=True)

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
                    self.pool.leave(self.jobs[name], self.tasks.pop(name), self._wake)

    def _kept(self) -> dict[Hashable, Task]:
        """The present request's results, which the pool's cache may have had no room for."""
        return {
            self.jobs[name].key: task
            for name, task in self.tasks.items()
            if task.done and task.error is None
        }

    def _affordable(self, kept: Mapping[Hashable, Task]) -> list[Any]:
        """The jobs that start without Run, the quickest first."""
        names = []
        new: list[Job] = []
        for name, job in sorted(self.jobs.items(), key=lambda item: _seconds([item[1]])):
            if job.key in kept or self.pool.knows(job):
                names.append(name)
            elif _seconds([*new, job]) <= UNASKED_SECONDS:
                names.append(name)
                new.append(job)
        return names

    def _wake(self) -> None:
        """Called on a worker. Quick results are drawn together, since drawing takes time too."""
        tasks = list(self.tasks.values())
        if all(task.done for task in tasks):
            self._post_report()
        elif self._quiet:
            return
        elif (wait := self._gathering_ends(tasks) - time.perf_counter()) <= 0:
            self._post_report()
        elif not self._gathering:
            self._gathering = True
            self.pool.later(wait, self._gathered)

    def _gathering_ends(self, tasks: Iterable[Task]) -> float:
        starts = [task.started for task in tasks if task.started and task.started > self._asked]
        began = min(starts, default=self._asked)
        # Jobs that had to queue are on a busy server, where they take longer.
        queued = began - self._asked
        return began + GATHER_SECONDS + min(queued, GATHER_SECONDS)

    def _gathered(self) -> None:
        self._gathering = False
        if self.running:
            self._wake()

    def _lose_patience(self, asked: float) -> None:
        if self._quiet and asked == self._asked:
            self._quiet = False
            self._post_report()

    def _post_report(self) -> None:
        if not self._posted:
            self._posted = True
            self._post(self._posted_report)

    def _posted_report(self) -> None:
        with self._lock:
            self._posted = False
            self._report()

    def _report(self, afresh: bool = False) -> None:
        """Take in what has finished, and call back. `afresh` does so even if nothing has."""
        if afresh:
            self._reported = None
        tasks = {name: self.tasks[name] for name in self.jobs if name in self.tasks}
        done = {name: task for name, task in tasks.items() if task.done}
        self.results = {name: task.value for name, task in done.items() if task.error is None}
        self.errors = {name: task.error for name, task in done.items() if task.error is not None}
        if self._quiet and self.running:
            return
        self._quiet = False
        if set(done) != self._reported:
            self._reported = set(done)
            self._on_results()
        self._on_progress()


def _seconds(jobs: Iterable[Job]) -> float:
    """The jobs' own time, and the time of each piece of shared work once."""
    own = 0.0
    shared: dict[Hashable, float] = {}
    for job in jobs:
        own += job.seconds
        shared[job.shares] = max(shared.get(job.shares, 0), job.shared_seconds)
    return own + sum(shared.values())
