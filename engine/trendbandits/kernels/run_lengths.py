"""A stage's optimal policy, run-length encoded: a *span* of states shares its best arms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trendbandits.kernels.blocks import Stage
from trendbandits.kernels.jit import inline, kernel, signed


class RunLengths(NamedTuple):
    first: np.ndarray  # [block + 1], int64: each block's first span
    starts: np.ndarray  # [span], uint32: the span's first place within its block
    masks: np.ndarray  # [span], of `mask_type`: bit a is set if arm a is best

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


class Spans(NamedTuple):
    """The spans of some neighbouring blocks."""

    in_block: np.ndarray  # [block]: how many
    starts: np.ndarray
    masks: np.ndarray


def mask_type(arms: int) -> type[np.unsignedinteger]:
    return np.uint8 if arms <= 8 else np.uint64


def mask_bytes(arms: int) -> int:
    return np.dtype(mask_type(arms)).itemsize


def join(parts: Sequence[Spans], arms: int) -> RunLengths:
    """A whole stage, from its consecutive parts."""
    in_block = np.concatenate([part.in_block for part in parts])
    return RunLengths(
        first=np.cumulative_sum(in_block, include_initial=True),
        starts=np.concatenate([part.starts for part in parts]),
        masks=np.concatenate([part.masks for part in parts], dtype=mask_type(arms)),
    )


@kernel
def optimal_chances(
    stage: Stage, policy: RunLengths, kinds: np.ndarray, pulls: np.ndarray, successes: np.ndarray
) -> np.ndarray:
    """[state, arm]: the best arms share the pull evenly. The states' arms may be in any order."""
    states, arms = pulls.shape
    chances = np.empty((states, arms))
    stored = np.empty(arms, np.int64)
    block = 0
    span = 0
    for state in range(states):
        new_block = state == 0
        for arm in range(arms):
            new_block = new_block or pulls[state, arm] != pulls[state - 1, arm]
        if new_block:
            block = find_block(stage.counts, kinds, pulls[state], stored)
            span = policy.first[block]
        place = 0
        for axis in range(arms):
            place += successes[state, stored[axis]] * stage.strides[block, axis]
        span = _find_span(policy, block, place, guess=span)

        mask = signed(policy.masks[span])
        tied = 0
        for axis in range(arms):
            tied += (mask >> axis) & 1
        for axis in range(arms):
            chances[state, stored[axis]] = ((mask >> axis) & 1) / tied
    return chances


@inline
def _find_span(policy: RunLengths, block: int, place: int, guess: int) -> int:
    """Exact evaluation asks in storage order, so the span is usually the guess or the next."""
    starts = policy.starts
    stop = policy.first[block + 1]
    if guess + 1 < stop and starts[guess + 1] <= place:
        guess += 1
    if starts[guess] <= place and (guess + 1 == stop or place < starts[guess + 1]):
        return guess
    span = policy.first[block]
    while stop - span > 1:
        middle = (span + stop) >> 1
        if starts[middle] <= place:
            span = middle
        else:
            stop = middle
    return span


@kernel
def find_block(counts: np.ndarray, kinds: np.ndarray, pulls: np.ndarray, stored: np.ndarray) -> int:
    """The block that holds these pulls. `stored` [axis] gets the arm that each axis stands for."""
    arms = pulls.size
    for axis in range(arms):
        stored[axis] = axis
    for axis in range(arms):
        for later in range(axis + 1, arms):
            if kinds[later] == kinds[axis] and pulls[stored[later]] > pulls[stored[axis]]:
                stored[axis], stored[later] = stored[later], stored[axis]
    low = 0
    high = counts.shape[0]
    while high - low > 1:
        middle = (low + high) >> 1
        axis = 0
        while axis < arms - 1 and counts[middle, axis] == pulls[stored[axis]]:
            axis += 1
        if counts[middle, axis] <= pulls[stored[axis]]:
            low = middle
        else:
            high = middle
    return low
