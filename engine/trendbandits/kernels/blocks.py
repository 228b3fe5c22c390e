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
from trendbandits.kernels.simd import WIDE
from trendbandits.model.bandit import Kinds

PADDING = WIDE  # after each block, so that a vector may run past its last row
_SMALL_CELLS = 256  # blocks × arms
_NONE = -1  # in place of an arm


class Stage(NamedTuple):
    counts: Any  # [block, arm], int32, in lexicographic order
    strides: Any  # [block, arm], int64
    offsets: Any  # [block + 1], int64; the last is the length of the stage's array


class Transition(NamedTuple):
    """A stage, and where each pull leads in the stage after it."""

    counts: Any
    strides: Any
    offsets: Any
    twins: Any  # [block, arm], int8
    successors: Any  # [block, arm], int32
    next_strides: Any
    next_offsets: Any
    pulls: int  # made before the stage

    @property
    def stage(self) -> Stage:
        return Stage(self.counts, self.strides, self.offsets)

    @property
    def arrays(self) -> dict[str, Any]:
        return {name: array for name, array in self._asdict().items() if name != "pulls"}


def stage(kinds: Kinds, pulls: int) -> Stage:
    if _is_small(kinds, pulls):
        return _small_stage(kinds, pulls)
    return _build_stage(kinds, pulls)


def transitions(kinds: Kinds, order: range, horizon: int | None = None) -> Iterator[Transition]:
    """The transitions from the stages with these numbers of pulls, rising or falling.

    The values at the `horizon` are all 0, so there all blocks share one short row.
    """
    built: dict[int, Stage] = {}
    for pulls in order:
        built = {t: built.get(t) or stage(kinds, t) for t in (pulls, pulls + 1)}
        here = built[pulls]
        following = built[pulls + 1]
        if _is_small(kinds, pulls + 1):
            twins, successors = _small_links(kinds, pulls)
        else:
            twins, successors = _link(_previous_of_kind(kinds), here.counts, following.counts)
        if pulls + 1 == horizon:
            following = following._replace(
                strides=np.ones_like(following.strides), offsets=np.zeros_like(following.offsets)
            )
        yield Transition(
            counts=here.counts,
            strides=here.strides,
            offsets=here.offsets,
            twins=twins,
            successors=successors,
            next_strides=following.strides,
            next_offsets=following.offsets,
            pulls=pulls,
        )


def dead_end(kinds: Kinds, pulls: int) -> Transition:
    """A stage from which no pull leads on. Its links are never read."""
    here = stage(kinds, pulls)
    return Transition(
        counts=here.counts,
        strides=here.strides,
        offsets=here.offsets,
        twins=np.zeros((1, 1), np.int8),
        successors=np.zeros((1, 1), np.int32),
        next_strides=here.strides,
        next_offsets=here.offsets,
        pulls=pulls,
    )


def stored_axes(kinds: Kinds, pulls: Sequence[int]) -> list[int]:
    """For each arm, its axis in the stored block, where exchangeable arms' counts descend."""
    by_kind_and_falling_pulls = np.lexsort(np.array([np.negative(pulls), kinds]))
    axes = np.empty(len(kinds), int)
    axes[by_kind_and_falling_pulls] = np.argsort(kinds, kind="stable")
    return axes.tolist()


def read_block(
    kinds: Kinds, pulls: Sequence[int], places: Callable[[slice], np.ndarray]
) -> np.ndarray:
    """The states with these pulls, by each arm's successes. `places` reads their stage's array."""
    here = stage(kinds, sum(pulls))
    axes = stored_axes(kinds, pulls)
    block = int((here.counts[:, axes] == pulls).all(axis=1).argmax())
    flat = places(slice(int(here.offsets[block]), int(here.offsets[block + 1]) - PADDING))
    strides = flat.itemsize * here.strides[block, axes]
    return np.ndarray(np.add(pulls, 1).tolist(), flat.dtype, buffer=flat, strides=strides.tolist())


def _is_small(kinds: Kinds, pulls: int) -> bool:
    """Such tables are kept, since a small problem would spend much of its time building them."""
    return comb(pulls + len(kinds) - 1, pulls) * len(kinds) <= _SMALL_CELLS


def _build_stage(kinds: Kinds, pulls: int) -> Stage:
    counts, strides, offsets = _tabulate(_previous_of_kind(kinds), pulls)
    return Stage(counts, strides, offsets)


_small_stage = lru_cache(maxsize=512)(_build_stage)


@lru_cache(maxsize=512)
def _small_links(kinds: Kinds, pulls: int) -> tuple[np.ndarray, np.ndarray]:
    here = _small_stage(kinds, pulls)
    following = _small_stage(kinds, pulls + 1)
    return _link(_previous_of_kind(kinds), here.counts, following.counts)


def _previous_of_kind(kinds: Kinds) -> np.ndarray:
    """[arm]: the last arm of its kind before it, or _NONE."""
    latest: dict[int, int] = {}
    previous = np.empty(len(kinds), np.int64)
    for arm, kind in enumerate(kinds):
        previous[arm] = latest.get(kind, _NONE)
        latest[kind] = arm
    return previous


@inline
def order_axes(counts: np.ndarray, block: int, axes: np.ndarray) -> None:
    """List the block's arms from the contiguous axis outwards: by falling count, then by number."""
    for arm in range(axes.size):
        place = arm
        while place and counts[block, axes[place - 1]] < counts[block, arm]:
            axes[place] = axes[place - 1]
            place -= 1
        axes[place] = arm


@inline
def swapped(axis: int, arm: int, twin: int) -> int:
    """Where `axis` lies in the block that a pull of `arm` leads to."""
    if axis == arm:
        return twin
    return arm if axis == twin else axis


@inline
def aim(transition: Transition, block: int, origins: np.ndarray, moves: np.ndarray) -> None:
    """Find where each arm's pull leads from a block.

    `origins` [arm] gets the successor's offset, and `moves` [arm, axis] its stride along each of
    this block's axes.
    """
    for arm in range(origins.size):
        successor = transition.successors[block, arm]
        twin = transition.twins[block, arm]
        origins[arm] = transition.next_offsets[successor]
        for axis in range(origins.size):
            moves[arm, axis] = transition.next_strides[successor, swapped(axis, arm, twin)]


@inline
def place_after_failure(
    origins: np.ndarray, moves: np.ndarray, arm: int, successes: np.ndarray, state: int
) -> int:
    """Where a row of `successes` [state, arm] goes if a pull of `arm` fails, after `aim`."""
    place = origins[arm]
    for axis in range(np.uint64(origins.size)):
        place += successes[state, axis] * moves[arm, axis]
    return place


@kernel
def _enumerate(previous: np.ndarray, pulls: int, out: np.ndarray) -> int:
    """Count the vectors of pull counts, and write as many as `out` holds."""
    last = previous.size - 1
    counts = np.zeros(last + 1, np.int32)
    found = 0
    left = pulls  # for the last arm
    while True:
        counts[last] = left
        if previous[last] == _NONE or left <= counts[previous[last]]:
            if found < out.shape[0]:
                for arm in range(last + 1):
                    out[found, arm] = counts[arm]
            found += 1
        # As on an odometer, the latest arm that can take one more pull does, and later ones reset.
        arm = last - 1
        while arm >= 0:
            is_capped = previous[arm] != _NONE and counts[arm] == counts[previous[arm]]
            if left > 0 and not is_capped:
                break
            left += counts[arm]
            counts[arm] = 0
            arm -= 1
        if arm < 0:
            return found
        counts[arm] += 1
        left -= 1


@kernel
def _tabulate(previous: np.ndarray, pulls: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of a `Stage`."""
    arms = previous.size
    blocks = _enumerate(previous, pulls, np.empty((0, arms), np.int32))
    counts = np.empty((blocks, arms), np.int32)
    _enumerate(previous, pulls, counts)
    strides = np.empty((blocks, arms), np.int64)
    offsets = np.zeros(blocks + 1, np.int64)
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
    """The twins and successors of a `Transition`, from the counts of its two stages."""
    blocks, arms = counts.shape
    twins = np.empty((blocks, arms), np.int8)
    successors = np.empty((blocks, arms), np.int32)
    # Adding a pull to one arm keeps the blocks' order, so one cursor an arm finds them all.
    cursors = np.zeros(arms, np.int64)
    for block in range(blocks):
        for arm in range(arms):
            before = previous[arm]
            if before != _NONE and counts[block, before] == counts[block, arm]:
                twins[block, arm] = twins[block, before]
                successors[block, arm] = successors[block, before]
                continue
            axis = 0
            while axis < arms:
                wanted = counts[block, axis] + (1 if axis == arm else 0)
                if following[cursors[arm], axis] == wanted:
                    axis += 1
                else:
                    cursors[arm] += 1
                    axis = 0
            twins[block, arm] = arm
            successors[block, arm] = cursors[arm]
    return twins, successors
