"""The CPU back end: splits the work of the Numba kernels among threads."""

from collections.abc import Callable, Iterator
from itertools import count, pairwise
from typing import Any

import numpy as np

from trendbandits.backends.base import Arrays
from trendbandits.kernels import backward, forward, gittins, rows, run_lengths, scores, simulation
from trendbandits.kernels.blocks import Stage, Step
from trendbandits.kernels.forward import Truth, Visits
from trendbandits.model.bandit import Bandit, States
from trendbandits.runtime import limits, memory, threads
from trendbandits.runtime.control import Control

_SMALLEST_PART = 60_000  # states; less is done sooner than a thread wakes
_LARGEST_PART = 2_000_000
_BATCH_CELLS = 1 << 16  # states × arms; a batch stays in the second-level cache
_BATCH_STATES = 1 << 17  # in a batch of rows


def parts(stage: Stage) -> list[tuple[int, int]]:
    """Ranges of blocks of about equal size, one or more for each thread."""
    size, workers = int(stage.offsets[-1]), threads.count()
    number = min(size // _SMALLEST_PART, workers * -(-size // (workers * _LARGEST_PART)))
    if number < 2:
        return [(0, len(stage.counts))]
    cuts = np.searchsorted(stage.offsets, np.arange(number + 1) * size // number)
    return list(pairwise(dict.fromkeys(cuts.tolist())))


class Cpu:
    name = "cpu"
    xp: Any = np
    reserve = staticmethod(memory.reserve)
    push = staticmethod(forward.push)
    greedy_gain = staticmethod(forward.greedy_gain)
    split_ties = staticmethod(scores.split_ties)
    advance = staticmethod(simulation.advance)

    def put(self, arrays: Arrays) -> Arrays:
        return arrays

    def get(self, array: Any) -> np.ndarray:
        return array

    def induct(
        self, step: Step, truth: Truth, next_values: Any, values: Any, keep_policy: bool
    ) -> Callable[[], run_lengths.RunLengths | None]:
        done = threads.parallel(
            lambda part: backward.induct(
                step, *part, truth.payouts, truth.priors, next_values, values, keep_policy
            ),
            parts(step.stage),
        )
        return lambda: run_lengths.join(done, len(truth.priors)) if keep_policy else None

    def collect(
        self, stage: Stage, mass: Any, part: tuple[int, int] | None = None
    ) -> Iterator[Visits]:
        blocks, arms = stage.counts.shape
        (block, stop), place = part or (0, blocks), 0
        room = min(max(_BATCH_CELLS // arms, limits.MAX_HORIZON + 1), int(stage.offsets[-1]))
        counts = np.empty((2, room, arms), np.int32)
        batch = Visits(np.empty(room, np.int32), counts[0], counts[1], np.empty(room))
        while block < stop:
            found, block, place = forward.collect(stage, mass, block, place, stop, batch)
            if found:
                yield Visits(*(array[:found] for array in batch))

    def rows(self, stage: Stage, mass: np.ndarray) -> Iterator[rows.Stretches]:
        """The rows with mass, in batches that are valid until the next is taken."""
        (blocks, arms), block, place = stage.counts.shape, 0, 0
        batch = rows.room_for.py_func(_BATCH_CELLS // (2 * arms), arms)
        while block < blocks:
            found, block, place = rows.collect(stage, mass, block, place, _BATCH_STATES, batch)
            if found:
                yield rows.Stretches(*(array[:found] for array in batch))

    def look_up(self, table: Any, kinds: Any, states: States) -> Any:
        return scores.look_up(table, kinds, states.pulls, states.successes)

    def bracket(self, bandit: Bandit, prices: list[np.ndarray], control: Control) -> Any:
        arms, horizon = bandit.payouts.shape
        table = np.empty((arms, gittins.slice_start.py_func(horizon, 0), 2), np.float32)
        diagonals = [(arm, end) for end in range(horizon, 0, -1) for arm in range(arms)]
        finished = count(1)

        def fill(diagonal: tuple[int, int]) -> None:
            arm, end = diagonal
            gittins.bracket(bandit.payouts[arm], bandit.priors[arm], prices[arm], end, table[arm])
            control.report(1 - (1 - next(finished) / len(diagonals)) ** 3)

        threads.parallel(fill, diagonals)
        return table

    def choose_by_index(self, table: gittins.Slice, kinds: Any, states: States) -> Any:
        return gittins.choose(table, kinds, states.pulls, states.successes)


CPU = Cpu()
