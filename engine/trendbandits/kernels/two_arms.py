"""Backward induction for two arms, in place.

Two arms do so little work a state that whole stages, one after the other, are bound by memory. Here
the smaller count n has one slot, which holds its block of every stage in turn. Block n after
`level` steps back from the horizon needs blocks n and n + 1 of the level before. In terms of
n + level every need points backwards, so a rectangular tile of several levels stays in the cache.

On *side* a, arm a has the larger count and the contiguous axis. Alike arms need only side 0.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.arms import ArmTables, fill_chances, payout
from trendbandits.kernels.jit import inline, kernel, unsigned
from trendbandits.kernels.simd import ALL_LANES, LANES
from trendbandits.kernels.tolerances import TIE

DIAGONALS, LEVELS = 8, 12  # the size of a tile


class Slots(NamedTuple):
    widths: np.ndarray  # [n]: of a row
    offsets: np.ndarray  # [n + 1]; the last is the length of a side
    sides: int


class TilePolicy(NamedTuple):
    """The best arms in a tile's blocks, run-length encoded, block after block."""

    blocks: np.ndarray  # [block, 3]: its stage's pulls, arm 0's pulls, and its number of runs
    starts: np.ndarray
    masks: np.ndarray


def slots(horizon: int, alike: bool) -> Slots:
    counts = np.arange(horizon // 2 + 1)
    widths = (horizon - counts) // LANES * LANES + 2 * LANES
    return Slots(widths, np.cumulative_sum(widths * (counts + 1), include_initial=True), 2 - alike)


@inline
def _advance_block(
    keep_policy: bool,
    values: np.ndarray,
    slots: Slots,
    tables: ArmTables,
    side: int,
    n: int,
    larger: int,
    chances: np.ndarray,
    starts: np.ndarray,
    masks: np.ndarray,
    runs: int,
) -> int:
    """A block whose counts differ. Returns `runs` with those that it has added."""
    width, next_width, base = slots.widths[n], slots.widths[n + 1], side * slots.offsets[-1]
    own, following = base + slots.offsets[n], base + slots.offsets[n + 1]
    fill_chances(tables, 1 - side, n, chances[2], 0)
    in_row, by_row = chances[side], chances[2]
    long_pays, short_pays = payout(tables, side, larger), payout(tables, 1 - side, n)
    # Bits for each lane's long arm and then its short one; `usual` has them all as in this run.
    current, usual = 0, 0
    last, tail = larger // LANES * LANES, (ALL_LANES + 2) * ((2 << larger % LANES) - 1)
    for s in range(n + 1):
        p = simd.spread(by_row[unsigned(s)])
        row, failed = own + s * width, following + s * next_width
        succeeded = failed + next_width
        for i in range(0, larger + 1, LANES):
            won, lost = simd.load(values, row + i + 1), simd.load(values, row + i)
            long = simd.expected(simd.load(in_row, i), long_pays, won, lost)
            won, lost = simd.load(values, succeeded + i), simd.load(values, failed + i)
            short = simd.expected(p, short_pays, won, lost)
            best = simd.maximum(long, short)
            simd.store(values, row + i, best)
            if not keep_policy:
                continue
            tied = simd.multiply(best, simd.spread(1 - TIE))
            bits = simd.lanes_at_least(long, tied) | simd.lanes_at_least(short, tied) << LANES
            if (bits ^ usual) & (tail if i == last else -1):
                for lane in range(LANES):
                    pair = (bits >> lane) & (ALL_LANES + 2) if i + lane <= larger else current
                    starts[unsigned(runs)] = s * (larger + 1) + i + lane
                    masks[unsigned(runs)] = (pair & 1) << side | (pair >> LANES) << 1 - side
                    runs, current = runs + (pair != current), pair
                usual = ALL_LANES * current
    return runs


@inline
def _advance_square(
    values: np.ndarray,
    slots: Slots,
    tables: ArmTables,
    n: int,
    chances: np.ndarray,
    starts: np.ndarray,
    masks: np.ndarray,
    runs: int,
) -> int:
    """The block with equal counts, where each side knows only its own arm's Q."""
    first, width, current = slots.offsets[n], slots.widths[n], 0
    mirror = first + (slots.sides - 1) * slots.offsets[-1]
    for side in range(slots.sides):
        pays = payout(tables, side, n)
        for s in range(n + 1):
            row = (mirror if side else first) + s * width
            for i in range(0, n + 1, LANES):
                won, lost = simd.load(values, row + i + 1), simd.load(values, row + i)
                q = simd.expected(simd.load(chances[side], i), pays, won, lost)
                simd.store(values, row + i, q)
    for s in range((n + 1) * (starts.size > 0)):
        for i in range(n + 1):
            q0, q1 = values[first + s * width + i], values[mirror + i * width + s]
            mask = (q0 >= q1 * (1 - TIE)) + 2 * (q1 >= q0 * (1 - TIE))
            starts[runs], masks[runs] = s * (n + 1) + i, mask
            runs, current = runs + (mask != current), mask
    for s in range(n + 1):
        for i in range(n + 1 if slots.sides == 2 else s):
            here, there = unsigned(first + s * width + i), unsigned(mirror + i * width + s)
            values[here] = values[there] = max(values[here], values[there])
    return runs


@kernel
def advance_tile(
    values: np.ndarray,
    slots: Slots,
    tables: ArmTables,
    keep_policy: bool,
    first_diagonal: int,
    first_level: int,
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Returns the number of states that it updated, and a `TilePolicy`'s fields.

    Building the named tuple here would hold the interpreter lock as long as a small tile takes.
    """
    horizon, states, found, runs = tables.trends.shape[1], 0, 0, 0
    chances, blocks = (
        np.zeros((3, horizon + LANES)),
        np.empty((2 * DIAGONALS * LEVELS, 3), np.int64),
    )
    # The rows of `chances` are for each side's long arm, and for a block's short one.
    starts, masks = np.empty(0, np.uint32), np.empty(0, np.uint8)
    for diagonal in range(first_diagonal, min(first_diagonal + DIAGONALS, horizon + 1)):
        larger = horizon - diagonal
        for side in range(slots.sides):
            fill_chances(tables, side, larger, chances[side], 0)
        for level in range(first_level, min(first_level + LEVELS, diagonal + 1)):
            n = diagonal - level
            for side in range(slots.sides if n < larger else n == larger):
                size, before = (n + 1) * (larger + 1), runs
                if keep_policy and runs + size >= starts.size:
                    starts, masks = _grown(starts, runs, size), _grown(masks, runs, size)
                given = values, slots, tables, side, n, larger, chances, starts, masks, runs
                if n == larger:
                    runs = _advance_square(values, slots, tables, n, chances, starts, masks, runs)
                elif keep_policy:
                    runs = _advance_block(np.bool_(True), *given)
                else:
                    _advance_block(np.bool_(False), *given)
                blocks[found, 0], blocks[found, 1] = n + larger, n if side else larger
                blocks[found, 2], found, states = runs - before, found + 1, states + size
    return states, blocks[:found], starts[:runs].copy(), masks[:runs].copy()


@kernel
def _grown(array: np.ndarray, used: int, more: int) -> np.ndarray:
    larger = np.empty(2 * (used + more) + 1, array.dtype)
    for i in range(used):
        larger[i] = array[i]
    return larger


@kernel
def gather(array: np.ndarray, firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """These ranges of the array, one after the other."""
    out, place = np.empty_like(array), 0
    for k in range(firsts.size):
        for i in range(unsigned(lengths[k])):
            out[unsigned(place) + i] = array[unsigned(firsts[k]) + i]
        place += lengths[k]
    return out
