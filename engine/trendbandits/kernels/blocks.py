"""The block tables of a stage, shared by the CPU and CUDA kernels.

A stage holds the states after t pulls, as one block for each vector of pull counts n. A block is a
dense array over successes, whose axis with the largest count is contiguous. Among arms of one kind
only descending counts are stored. Pulling an arm then leads to the block where its *twin*, the
first arm of its kind with the same count, has one pull more, with the axes of the two swapped.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from math import comb
from typing import Any, NamedTuple

import numpy as np

from trendbandits.kernels.jit import inline, kernel
from trendbandits.kernels.simd import LANES
from trendbandits.model.bandit import Kinds

PADDING = LANES  # after each block, so that a vector may run past its last row
_SMALL_CELLS = 256  # blocks × arms


class Stage(NamedTuple):
    counts: Any  # [block, arm], int32, in lexicographic order
    strides: Any  # [block, arm], int64
    offsets: Any  # [block + 1], int64; the last is the length of the stage's array


class Step(NamedTuple):
    """A stage, and where each pull leads in the stage after it."""

    counts: Any
    strides: Any
    offsets: Any
    twins: Any  # [block, arm], int8
    successors: Any  # [block, arm], int32
    next_strides: Any
    next_offsets: Any

    @property
    def stage(self) -> Stage:
        return Stage(self.counts, self.strides, self.offsets)

    @property
    def pulls(self) -> int:
        return sum(self.counts[0].tolist())


def stage(kinds: Kinds, pulls: int) -> Stage:
    return (_small_stage if _is_small(kinds, pulls) else _stage)(kinds, pulls)


def step(kinds: Kinds, here: Stage, following: Stage) -> Step:
    pulls = sum(here.counts[0].tolist())
    if _is_small(kinds, pulls + 1):
        links = _small_links(kinds, pulls)
    else:
        links = _link(_previous_of_kind(kinds), here.counts, following.counts)
    return Step(*here, *links, following.strides, following.offsets)


def steps(kinds: Kinds, order: range, worthless: int = -1) -> Iterator[Step]:
    """The steps from the stages with these numbers of pulls, rising or falling.

    The stage after `worthless` pulls holds only zeros, so all its blocks share one short row.
    """
    built: dict[int, Stage] = {}
    for pulls in order:
        built = {t: built.get(t) or stage(kinds, t) for t in (pulls, pulls + 1)}
        found = step(kinds, *built.values())
        if pulls + 1 == worthless:
            strides, offsets = np.ones_like(found.next_strides), 0 * found.next_offsets
            found = found._replace(next_strides=strides, next_offsets=offsets)
        yield found


def last_step(kinds: Kinds, pulls: int) -> Step:
    """A stage from which no pull leads on."""
    here = stage(kinds, pulls)
    return Step(*here, np.zeros((1, 1), np.int8), np.zeros((1, 1), np.int32), *here[1:])


def stored_axes(kinds: Kinds, pulls: Sequence[int]) -> list[int]:
    """For each arm, its axis in the stored block, where exchangeable arms' counts descend."""
    axes = np.empty(len(kinds), int)
    axes[np.lexsort(np.array([np.negative(pulls), kinds]))] = np.argsort(kinds, kind="stable")
    return axes.tolist()


def read_block(
    kinds: Kinds, pulls: Sequence[int], places: Callable[[slice], np.ndarray]
) -> np.ndarray:
    """The states with these pulls, by each arm's successes, from `places` of their stage."""
    here, axis_of = stage(kinds, sum(pulls)), stored_axes(kinds, pulls)
    block = int((here.counts[:, axis_of] == pulls).all(axis=1).argmax())
    flat = places(slice(int(here.offsets[block]), int(here.offsets[block + 1]) - PADDING))
    strides = flat.itemsize * here.strides[block, axis_of]
    return np.ndarray(np.add(pulls, 1).tolist(), flat.dtype, flat, strides=strides.tolist())


def _is_small(kinds: Kinds, pulls: int) -> bool:
    """Such tables are kept, since a small problem would spend much of its time building them."""
    return comb(pulls + len(kinds) - 1, pulls) * len(kinds) <= _SMALL_CELLS


def _stage(kinds: Kinds, pulls: int) -> Stage:
    return Stage(*_tabulate(_previous_of_kind(kinds), pulls))


_small_stage = lru_cache(maxsize=512)(_stage)


@lru_cache(maxsize=512)
def _small_links(kinds: Kinds, pulls: int) -> tuple[np.ndarray, np.ndarray]:
    counts = (_small_stage(kinds, t).counts for t in (pulls, pulls + 1))
    return _link(_previous_of_kind(kinds), *counts)


def _previous_of_kind(kinds: Kinds) -> np.ndarray:
    latest: dict[int, int] = {}
    previous = np.empty(len(kinds), np.int64)
    for arm, kind in enumerate(kinds):
        previous[arm], latest[kind] = latest.get(kind, -1), arm
    return previous


@inline
def order_axes(counts: np.ndarray, block: int, axes: np.ndarray) -> None:
    """The block's arms from the contiguous axis outwards: by falling count, then by number."""
    for arm in range(axes.size):
        place = arm
        while place and counts[block, axes[place - 1]] < counts[block, arm]:
            axes[place] = axes[place - 1]
            place -= 1
        axes[place] = arm


@inline
def swapped(axis: int, arm: int, twin: int) -> int:
    """Where `axis` lies in the block that a pull of `arm` leads to."""
    return twin if axis == arm else arm if axis == twin else axis


@inline
def aim(step: Step, block: int, moves: np.ndarray, rows: np.ndarray) -> None:
    """For each pulled arm, the successor's offset and its stride along each of our axes."""
    for arm in range(rows.size):
        successor = step.successors[block, arm]
        rows[arm] = step.next_offsets[successor]
        for axis in range(rows.size):
            moves[arm, axis] = step.next_strides[
                successor, swapped(axis, arm, step.twins[block, arm])
            ]


@kernel
def _enumerate(previous: np.ndarray, pulls: int, out: np.ndarray) -> int:
    """Count the vectors of pull counts, and write as many as `out` holds."""
    last = previous.size - 1
    counts = np.zeros(last + 1, np.int32)
    found, left = 0, pulls
    while True:
        counts[last] = left
        if previous[last] < 0 or left <= counts[previous[last]]:
            if found < out.shape[0]:
                for arm in range(last + 1):
                    out[found, arm] = counts[arm]
            found += 1
        arm = last - 1
        while arm >= 0 and (
            left == 0 or (previous[arm] >= 0 and counts[arm] == counts[previous[arm]])
        ):
            left += counts[arm]
            counts[arm] = 0
            arm -= 1
        if arm < 0:
            return found
        counts[arm] += 1
        left -= 1


@kernel
def _tabulate(previous: np.ndarray, pulls: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    arms = previous.size
    blocks = _enumerate(previous, pulls, np.empty((0, arms), np.int32))
    counts = np.empty((blocks, arms), np.int32)
    _enumerate(previous, pulls, counts)
    strides, offsets = np.empty((blocks, arms), np.int64), np.zeros(blocks + 1, np.int64)
    axes = np.empty(arms, np.int64)
    for block in range(blocks):
        order_axes(counts, block, axes)
        size = 1
        for arm in axes:
            strides[block, arm] = size
            size *= counts[block, arm] + 1
        offsets[block + 1] = offsets[block] + size + PADDING
    return counts, strides, offsets


@kernel
def _link(
    previous: np.ndarray, counts: np.ndarray, following: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    blocks, arms = counts.shape
    twins, successors = np.empty((blocks, arms), np.int8), np.empty((blocks, arms), np.int32)
    # Adding a pull to one arm keeps the blocks' order, so one cursor an arm finds them all.
    cursors = np.zeros(arms, np.int64)
    for block in range(blocks):
        for arm in range(arms):
            before = previous[arm]
            if before >= 0 and counts[block, before] == counts[block, arm]:
                twins[block, arm] = twins[block, before]
                successors[block, arm] = successors[block, before]
                continue
            axis = 0
            while axis < arms:
                if following[cursors[arm], axis] == counts[block, axis] + (axis == arm):
                    axis += 1
                else:
                    cursors[arm] += 1
                    axis = 0
            twins[block, arm], successors[block, arm] = arm, cursors[arm]
    return twins, successors
