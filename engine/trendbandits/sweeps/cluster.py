"""Points on a Dask cluster. Dask reruns elsewhere what a lost worker was doing."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from queue import Empty, SimpleQueue
from typing import Any

from trendbandits.runtime import memory
from trendbandits.runtime.control import Control
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.points import Point, run_point

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1
_SHARE_OF_A_WORKER = 0.9  # Dask kills a worker at 95% of its memory limit


def stream(grid: Grid, numbers: Sequence[int], scheduler: str, control: Control) -> Iterator[Point]:
    with _connect(scheduler) as client:  # leaving it drops the points that have not run
        from distributed import KilledWorker

        finished: SimpleQueue[Any] = SimpleQueue()
        futures = client.map(_run_point, numbers, grid=grid, pure=False)
        pending = {future.key: number for future, number in zip(futures, numbers, strict=True)}
        for future in futures:
            future.add_done_callback(finished.put)
        while pending:
            control.check()
            try:
                future = finished.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            number = pending.pop(future.key)
            try:
                yield future.result()
            except KilledWorker:
                yield Point.failed(grid, number, "every worker that tried this point died")
            except (CancelledError, OSError):
                raise ValueError(f"scheduler: lost the connection to {scheduler}") from None


def _run_point(number: int, grid: Grid) -> Point:
    from distributed import get_worker

    if allowed := get_worker().memory_manager.memory_limit:
        memory.cap(_SHARE_OF_A_WORKER * allowed)
    return run_point(grid, number)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("scheduler: Dask is missing; install trendbandits[cluster]") from None
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ValueError(
            f"scheduler: no Dask scheduler answers at {scheduler}; check it, like tcp://host:8786"
        ) from None
