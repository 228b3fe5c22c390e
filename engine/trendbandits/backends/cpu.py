"""The CPU back end: splits the work of the Numba kernels among threads."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, pairwise
from typing import Any

import numpy as np

from trendbandits.backends.base import PlacedStep, PlacedTables
from trendbandits.kernels import backward, gittins, rows, run_lengths
from trendbandits.kernels.arms import ArmTables
from trendbandits.kernels.blocks import Stage, Step
from trendbandits.runtime import cache, memory, threads
from trendbandits.runtime.control import Control

_SMALLEST_PART = 60_000  # states; less is done sooner than a thread wakes
_LARGEST_PART = 2_000_000
_BATCH_CELLS = 1 << 15  # rows × arms; a batch stays in the second-level cache
_BATCH_STATES = 1 << 17  # if each is decided alone
_BATCH_STATES_BY_ROWS = 1 << 20
EVERYWHERE = np.empty(0)  # in place of a stage's masses, for all of its states


def parts(stage: Stage, workers: int) -> list[tuple[int, int]]:
    """Ranges of blocks of about equal size, one or more for each worker."""
    size = int(stage.offsets[-1])
    number = min(size // _SMALLEST_PART, workers * -(-size // (workers * _LARGEST_PART)))
    if number < 2:
        return [(0, len(stage.counts))]
    cuts = np.searchsorted(stage.offsets, np.arange(number + 1) * size // number)
    return list(pairwise(dict.fromkeys(cuts.tolist())))


def rows_of(
    stage: Stage, mass: np.ndarray, part: tuple[int, int] | None = None, *, by_rows: bool = False
) -> Iterator[rows.Stretches]:
    """The rows with mass, in batches that are valid until the next is taken."""
    blocks, arms = stage.counts.shape
    (block, stop), place = part or (0, blocks), 0
    batch = rows.room_for.py_func(_BATCH_CELLS // arms, arms)
    most = _BATCH_STATES_BY_ROWS if by_rows else _BATCH_STATES
    while block < stop:
        found, block, place = rows.collect(stage, mass, block, place, stop, most, batch)
        if found:
            yield rows.Stretches(*(array[:found] for array in batch))


class Cpu:
    name = "cpu"
    xp: Any = np
    cache = cache.ON_HOST
    reserve = staticmethod(memory.reserve)

    def get(self, array: Any) -> np.ndarray:
        return array

    def lasting(self, shape: Any, dtype: Any = float) -> Any:
        return np.empty(shape, dtype)

    def place(self, tables: ArmTables) -> PlacedTables:
        return PlacedTables(tables, tables)

    def ahead(self, steps: Iterable[Step]) -> Iterator[PlacedStep]:
        return (PlacedStep(step, step) for step in steps)

    def induct(self, step: PlacedStep, tables: PlacedTables, next_values: Any, values: Any) -> None:
        _induct(step.on_host, tables.on_host, next_values, values, False)

    def induct_and_keep(
        self, step: PlacedStep, tables: PlacedTables, next_values: Any, values: Any
    ) -> Callable[[], run_lengths.RunLengths]:
        done = _induct(step.on_host, tables.on_host, next_values, values, True)
        return lambda: run_lengths.join(done, len(tables.on_host.priors))

    def bracket(self, tables: ArmTables, prices: list[np.ndarray], control: Control) -> Any:
        arms, horizon = tables.trends.shape
        table = np.empty((arms, gittins.slice_start.py_func(horizon, 0), 2), np.float32)
        diagonals = [(arm, end) for end in range(horizon, 0, -1) for arm in range(arms)]
        finished = count(1)

        def fill(diagonal: tuple[int, int]) -> None:
            arm, end = diagonal
            gittins.bracket(tables, arm, prices[arm], end, table[arm])
            control.report(1 - (1 - next(finished) / len(diagonals)) ** 3)

        threads.parallel(fill, diagonals)
        return table

    def settle(
        self, tables: ArmTables, bounds: np.ndarray, remaining: int, control: Control
    ) -> np.ndarray:
        table = gittins.Slice(remaining, tables, bounds[None], 0, np.full((1, len(bounds)), np.nan))

        def settle_row(pulls: int) -> None:
            control.check()
            gittins.settle_row(table, pulls)

        threads.parallel(settle_row, range(tables.trends.shape[1] - remaining + 1))
        return table.exact[0]


def _induct(step: Step, *given: Any) -> list[tuple[np.ndarray, ...]]:
    ranges = parts(step.stage, threads.count())
    return threads.parallel(lambda part: backward.induct(step, *part, *given), ranges)


CPU = Cpu()
