"""Two arms on the CPU: the tiles of `kernels.two_arms`, in waves."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trendbandits.backends.base import Optimum
from trendbandits.backends.jobs import Solving
from trendbandits.kernels import counting, outcomes, simd, two_arms
from trendbandits.kernels.run_lengths import RunLengths
from trendbandits.kernels.two_arms import TILE_DIAGONALS, TILE_LEVELS, Slots, TilePolicy
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control


class _Corner(NamedTuple):
    """Where a tile begins."""

    diagonal: int
    level: int


def value_bytes(bandit: Bandit) -> float:
    _, offsets = two_arms.layout(bandit.horizon)
    return counting.VALUE_BYTES * _sides(bandit) * float(offsets[-1])


def solve(job: Solving, control: Control) -> Optimum:
    """Solve in place. The caller holds the memory."""
    slots = _new_slots(job.bandit)
    tables = outcomes.believed(job.bandit)

    def advance(corner: _Corner) -> tuple[int, TilePolicy]:
        updated, blocks, starts, masks = two_arms.advance_tile(
            slots, tables, job.keep_policy, corner.diagonal, corner.level
        )
        return updated, TilePolicy(blocks, starts, masks)

    states = job.states
    done = 0
    by_level: dict[int, list[TilePolicy]] = defaultdict(list)
    for wave in _waves(job.bandit.horizon):
        for corner, (updated, policy) in zip(wave, threads.parallel(advance, wave), strict=True):
            done += updated
            by_level[corner.level].append(policy)
        control.report(done / states)

    value = float(slots.values[0])
    if not job.keep_policy:
        return Optimum(value, policy=[])
    # The tiles of a level are dropped once they are sorted, which keeps the peak of memory low.
    levels = sorted(by_level, reverse=True)
    bands = threads.parallel(lambda level: _by_stage(by_level.pop(level)), levels)
    return Optimum(value, policy=[stage for band in bands for stage in band])


def _sides(bandit: Bandit) -> int:
    return bandit.one_of_each_kind.arms


def _new_slots(bandit: Bandit) -> Slots:
    widths, offsets = two_arms.layout(bandit.horizon)
    values = simd.aligned_zeros(_sides(bandit) * int(offsets[-1]))
    return Slots(values, widths, offsets, sides=_sides(bandit))


def _waves(horizon: int) -> Iterator[list[_Corner]]:
    """The tiles that can be solved at once. Each needs its two neighbours in the wave before."""
    diagonals = range(1, horizon + 1, TILE_DIAGONALS)
    levels = range(1, horizon + 1, TILE_LEVELS)
    for wave in range(len(diagonals) + len(levels) - 1):
        rows = range(max(0, wave - len(diagonals) + 1), min(wave + 1, len(levels)))
        corners = [_Corner(diagonals[wave - row], levels[row]) for row in rows]
        yield [corner for corner in corners if corner.level < corner.diagonal + TILE_DIAGONALS]


def _by_stage(tiles: list[TilePolicy]) -> list[RunLengths]:
    """The policies of the stages that these tiles cover, by rising pulls."""
    blocks = np.concatenate([tile.blocks for tile in tiles])
    order = np.lexsort([blocks[:, two_arms.FIRST_ARM_PULLS], blocks[:, two_arms.STAGE]])
    stages = blocks[order, two_arms.STAGE]
    lengths = blocks[order, two_arms.SPANS]
    old_firsts = blocks[:, two_arms.SPANS].cumsum()[order] - lengths
    starts = two_arms.gather(np.concatenate([tile.starts for tile in tiles]), old_firsts, lengths)
    masks = two_arms.gather(np.concatenate([tile.masks for tile in tiles]), old_firsts, lengths)

    first = np.cumulative_sum(lengths, include_initial=True)
    edges = np.searchsorted(stages, np.arange(stages[0], stages[-1] + 2))
    policies = []
    for low, high in pairwise(edges):
        spans = slice(first[low], first[high])
        policies.append(RunLengths(first[low : high + 1] - first[low], starts[spans], masks[spans]))
    return policies
