"""A stage's optimal policy, stored as runs of states with the same best arms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trendbandits.kernels.blocks import Stage
from trendbandits.kernels.jit import kernel, signed


class RunLengths(NamedTuple):
    first: np.ndarray  # [block + 1], int64: each block's first run
    starts: np.ndarray  # [run], uint32: the run's first place within its block
    masks: np.ndarray  # [run], of `mask_type`: bit a is set if arm a is best

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


def mask_type(arms: int) -> type[np.unsignedinteger]:
    return np.uint8 if arms <= 8 else np.uint64


def join(parts: Sequence[tuple[np.ndarray, ...]], arms: int) -> RunLengths:
    """The runs of a stage, from (runs in each block, starts, masks) of its consecutive parts."""
    in_block, starts, masks = zip(*parts, strict=True)
    return RunLengths(
        np.cumulative_sum(np.concatenate(in_block), include_initial=True),
        np.concatenate(starts),
        np.concatenate(masks, dtype=mask_type(arms)),
    )


@kernel
def optimal_chances(
    stage: Stage, runs: RunLengths, kinds: np.ndarray, pulls: np.ndarray, successes: np.ndarray
) -> np.ndarray:
    """[state, arm]: the best arms share the pull evenly. The states' arms may be in any order."""
    states, arms = pulls.shape
    chances = np.empty((states, arms))
    stored = np.empty(arms, np.int64)  # the state's arm that each stored axis stands for
    block = run = 0
    for state in range(states):
        moved = state == 0
        for arm in range(arms):
            moved = moved or pulls[state, arm] != pulls[state - 1, arm]
        if moved:
            block = find_block(stage.counts, kinds, pulls[state], stored)
            run = runs.first[block]
        place = 0
        for axis in range(arms):
            place += successes[state, stored[axis]] * stage.strides[block, axis]

        # Exact evaluation asks in storage order, so the run is usually the same or the next.
        stop = runs.first[block + 1]
        if run + 1 < stop and runs.starts[run + 1] <= place:
            run += 1
        if runs.starts[run] > place or (run + 1 < stop and runs.starts[run + 1] <= place):
            run = runs.first[block]
            while stop - run > 1:
                middle = (run + stop) >> 1
                run, stop = (middle, stop) if runs.starts[middle] <= place else (run, middle)

        mask, tied = signed(runs.masks[run]), 0
        for axis in range(arms):
            tied += (mask >> axis) & 1
        for axis in range(arms):
            chances[state, stored[axis]] = ((mask >> axis) & 1) / tied
    return chances


@kernel
def find_block(counts: np.ndarray, kinds: np.ndarray, pulls: np.ndarray, stored: np.ndarray) -> int:
    for axis in range(pulls.size):
        stored[axis] = axis
    for axis in range(pulls.size):
        for later in range(axis + 1, pulls.size):
            if kinds[later] == kinds[axis] and pulls[stored[later]] > pulls[stored[axis]]:
                stored[axis], stored[later] = stored[later], stored[axis]
    low, high = 0, counts.shape[0]
    while high - low > 1:
        middle, axis = (low + high) >> 1, 0
        while axis < pulls.size - 1 and counts[middle, axis] == pulls[stored[axis]]:
            axis += 1
        low, high = (middle, high) if counts[middle, axis] <= pulls[stored[axis]] else (low, middle)
    return low
