import queue
from threading import Event

import numpy as np
import pytest

from trendbandits import Cancelled
from trendbandits_app.jobs.pool import Job, Pool
from trendbandits_app.jobs.runner import Runner

PATIENCE = 60


class Visitor:
    """A runner whose event loop is turned by hand."""

    def __init__(self, pool):
        self.inbox = queue.Queue()
        self.drawn = []
        self.runner = Runner(self.inbox.put, self.draw, pool=pool)

    def draw(self):
        self.drawn.append(dict(self.runner.results))

    def until(self, done):
        while not done():
            self.inbox.get(timeout=PATIENCE)()

    def finish(self):
        self.until(lambda: not self.runner.running)
        return self.runner.results


class Held:
    """Work that lasts until it is released or cancelled."""

    def __init__(self, value):
        self.value = value
        self.calls = 0
        self.started = Event()
        self.release = Event()
        self.stopped = Event()

    def __call__(self, progress, cancel):
        self.calls += 1
        self.started.set()
        while not self.release.wait(0.002):
            if cancel.is_set():
                self.stopped.set()
                raise Cancelled
        return self.value


def quick(key, value, seconds=0.0):
    return Job(key, lambda **_: value, seconds)


@pytest.fixture
def pool():
    return Pool(cache_bytes=1_000_000)


def test_equal_jobs_are_computed_once_and_survive_one_visitor_leaving(pool):
    work = Held(7)
    (first, second, late) = (Visitor(pool) for _ in range(3))
    for visitor in (first, second):
        visitor.runner.request({"a": Job("same", work)})
    first.runner.close()
    work.release.set()
    assert second.finish() == {"a": 7}
    late.runner.request({"a": Job("same", work)})
    assert late.runner.results == {"a": 7}
    assert work.calls == 1


def test_a_superseded_job_stops_and_is_never_drawn(pool):
    old = Held("old")
    kept = Held("kept")
    visitor = Visitor(pool)
    visitor.runner.request({"a": Job(1, old), "b": Job(2, kept)})
    assert old.started.wait(PATIENCE) and kept.started.wait(PATIENCE)
    visitor.runner.request({"a": quick(3, "new"), "b": Job(2, kept)})
    assert old.stopped.wait(PATIENCE)
    visitor.until(lambda: visitor.runner.results)
    assert visitor.runner.results == {"a": "new"}  # it did not wait for the other
    kept.release.set()
    assert visitor.finish() == {"a": "new", "b": "kept"}
    assert kept.calls == 1
    assert all("old" not in drawn.values() for drawn in visitor.drawn)


def test_a_long_job_waits_for_run_and_can_be_cancelled_and_run_again(pool):
    work = Held(1)
    visitor = Visitor(pool)
    visitor.runner.request({"long": Job(1, work, 100), "short": quick(2, 2)})
    assert visitor.finish() == {"short": 2}
    assert (visitor.runner.waiting, work.calls) == (["long"], 0)
    visitor.runner.run()
    assert work.started.wait(PATIENCE)
    visitor.runner.cancel()
    assert work.stopped.wait(PATIENCE)
    assert visitor.runner.waiting == ["long"]
    work.release.set()
    visitor.runner.run()
    assert visitor.finish() == {"long": 1, "short": 2}


def test_short_jobs_pass_long_ones_which_stop_when_their_visitor_leaves(pool):
    hog = Visitor(pool)
    other = Visitor(pool)
    long = [Held(i) for i in range(8)]
    hog.runner.request({i: Job(i, work, 100) for i, work in enumerate(long)})
    hog.runner.run()
    assert long[0].started.wait(PATIENCE)
    other.runner.request({"a": quick("a", 1)})
    assert other.finish() == {"a": 1}
    hog.runner.close()
    assert long[0].stopped.wait(PATIENCE)
    assert not any(pool.knows(Job(i, None)) for i in range(8))


def test_the_cache_is_bounded_in_bytes(pool):
    visitor = Visitor(pool)
    jobs = [quick(i, np.zeros(50_000)) for i in range(4)] + [quick("huge", np.zeros(200_000))]
    for job in jobs:
        visitor.runner.request({"a": job})
        assert "a" in visitor.finish()
    assert [pool.knows(job) for job in jobs] == [False, False, True, True, False]


@pytest.mark.parametrize("error", [ValueError("too large"), MemoryError("too large")])
def test_a_failure_is_reported_and_not_cached(pool, error):
    def fail(**_):
        raise error

    visitor = Visitor(pool)
    visitor.runner.request({"bad": Job(1, fail), "good": quick(2, 2)})
    assert visitor.finish() == {"good": 2}
    assert "too large" in visitor.runner.errors["bad"]
    assert not pool.knows(Job(1, fail))


def test_jobs_that_overrun_offer_cancel_and_leave_the_short_lane(pool, monkeypatch):
    monkeypatch.setattr("trendbandits_app.jobs.pool.OVERRUN_SECONDS", 0.05)
    hog = Visitor(pool)
    other = Visitor(pool)
    held = [Held(i) for i in range(3)]
    hog.runner.request({i: Job(i, work, seconds=0.0) for i, work in enumerate(held)})
    hog.until(lambda: hog.runner.overrun)
    assert hog.runner.cancellable
    other.runner.request({"a": quick("a", 1)})
    assert other.finish() == {"a": 1}
    assert not other.runner.cancellable
    hog.runner.cancel()
    assert all(work.stopped.wait(PATIENCE) for work in held)


def test_shared_work_counts_once_but_no_job_starts_unasked_that_needs_much_of_it(pool):
    def jobs(oracle):
        return {i: Job((i, oracle), lambda **_: 1, 0.1, oracle, shares="oracle") for i in range(5)}

    visitor = Visitor(pool)
    visitor.runner.request(jobs(3))
    assert len(visitor.finish()) == 5
    visitor.runner.request(jobs(60))
    assert visitor.runner.seconds(visitor.runner.waiting) == pytest.approx(60.5)


def test_the_operator_limits_how_long_a_job_runs():
    pool = Pool(1_000_000, most_seconds=0.05)
    visitor = Visitor(pool)
    job = Job(1, Held(1))
    visitor.runner.request({"a": job})
    visitor.finish()
    assert "stops a job after 0.05 s" in visitor.runner.errors["a"]
    assert not pool.knows(job)
