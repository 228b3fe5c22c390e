"""The CPU's side of `Device`, and the cutting of a stage into parts for threads."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import pairwise
from operator import call
from typing import Any

import numpy as np

from trendbandits.backends.base import PlacedTables, PlacedTransition, ValueStage
from trendbandits.kernels import backward, rows, run_lengths
from trendbandits.kernels.blocks import Stage, Transition
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.runtime import cache, memory, threads
from trendbandits.runtime.control import Control

EVERYWHERE = np.empty(0)  # in place of a stage's masses, for all of its states
_SMALLEST_PART = 60_000  # states; less is done sooner than a thread wakes
_LARGEST_PART = 2_000_000
_BUNDLE_CELLS = 1 << 15  # rows × arms; a bundle of rows stays in the second-level cache
_BUNDLE_STATES = 1 << 17  # if each is decided alone
_BUNDLE_STATES_BY_ROWS = 1 << 20


def parts(stage: Stage, workers: int) -> list[range]:
    """Ranges of blocks of about equal size, one or more for each worker."""
    size = int(stage.offsets[-1])
    turns = math.ceil(size / (workers * _LARGEST_PART))
    number = min(size // _SMALLEST_PART, workers * turns)
    if number < 2:
        return [range(len(stage.counts))]
    cuts = np.searchsorted(stage.offsets, np.arange(number + 1) * size // number)
    return [range(start, stop) for start, stop in pairwise(dict.fromkeys(cuts.tolist()))]


def rows_of(
    stage: Stage, mass: np.ndarray, part: range | None = None, *, by_rows: bool = False
) -> Iterator[rows.Stretches]:
    """The rows with mass, in bundles."""
    block_count, arms = stage.counts.shape
    part = part or range(block_count)
    most_rows = _BUNDLE_CELLS // arms
    most_states = _BUNDLE_STATES_BY_ROWS if by_rows else _BUNDLE_STATES
    block = part.start
    place = 0
    while block < part.stop:
        bundle, block, place = rows.collect(
            stage, mass, block, place, part.stop, most_rows=most_rows, most_states=most_states
        )
        if bundle.blocks.size:
            yield bundle


class Host:
    xp: Any = np
    cache = cache.ON_HOST

    def reserve(self, size: float, job: str, control: Control) -> AbstractContextManager[None]:
        return memory.reserve(size, job, control)

    def get(self, array: Any) -> np.ndarray:
        return array

    def lasting(self, shape: Any, dtype: Any = float) -> Any:
        return np.empty(shape, dtype)

    def place(self, tables: ArmTables) -> PlacedTables:
        return PlacedTables(tables, tables)

    def ahead(self, transitions: Iterable[Transition]) -> Iterator[PlacedTransition]:
        return (PlacedTransition(transition, transition) for transition in transitions)

    def induct(self, stage: ValueStage) -> None:
        _induct(stage, keep_policy=False)

    def induct_and_keep(self, stage: ValueStage) -> Callable[[], run_lengths.RunLengths]:
        spans = _induct(stage, keep_policy=True)
        return lambda: run_lengths.join(spans, arms=len(stage.tables.on_host.priors))

    def run_together(self, tasks: Sequence[Callable[[], None]]) -> None:
        """They start in their order, so none waits for one that has no thread."""
        threads.parallel(call, tasks)


def _induct(stage: ValueStage, *, keep_policy: bool) -> list[run_lengths.Spans]:
    transition = stage.transition.on_host

    def induct_part(blocks: range) -> run_lengths.Spans:
        part = backward.StagePart(
            transition=transition,
            first=blocks.start,
            stop=blocks.stop,
            tables=stage.tables.on_host,
            next_values=stage.next_values,
            values=stage.values,
        )
        return run_lengths.Spans._make(backward.induct(part, keep_policy))

    return threads.parallel(induct_part, parts(transition.stage, threads.count()))


HOST = Host()
