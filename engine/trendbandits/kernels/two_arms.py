"""Backward induction for two arms, in place.

Two arms do so little work a state that whole stages, one after the other, are bound by memory. Here
the smaller count n has one slot, which holds its block of every stage in turn. Block n after
`level` steps back from the horizon needs blocks n and n + 1 of the level before. In terms of the
diagonal n + level every need points backwards, so a rectangular tile of several levels stays in
the cache.

On *side* a, arm a is the long one: it has the larger count and the contiguous axis. Alike arms need
only side 0.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.jit import flag, inline, kernel, unsigned
from trendbandits.kernels.outcomes import ArmTables, fill_chances, payout
from trendbandits.kernels.simd import ALL_LANES, LANES
from trendbandits.kernels.tolerances import TIE

TILE_DIAGONALS = 8
TILE_LEVELS = 12

# The columns of `TilePolicy.blocks`.
STAGE, FIRST_ARM_PULLS, SPANS = range(3)

# The best arms of a vector of states are two groups of bits: the lanes where the long arm is best,
# and above them the lanes where the short one is. These are the two bits of lane 0.
_LANE_BITS = 1 | 1 << LANES
_SHORT = 2  # the row of `_Scratch.chances` after those of each side's long arm


class Slots(NamedTuple):
    """The values of all slots, and where each lies."""

    values: np.ndarray
    widths: np.ndarray  # [n]: of a row
    offsets: np.ndarray  # [n + 1]; the last is the length of a side
    sides: int


class TilePolicy(NamedTuple):
    """The best arms in a tile's blocks, as in `run_lengths`, block after block."""

    blocks: np.ndarray  # [block, column]
    starts: np.ndarray
    masks: np.ndarray


class _Scratch(NamedTuple):
    chances: np.ndarray  # [side or _SHORT, successes]
    starts: np.ndarray
    masks: np.ndarray


def layout(horizon: int) -> tuple[np.ndarray, np.ndarray]:
    """The widths and offsets of `Slots`. A row has room for a vector past its end."""
    counts = np.arange(horizon // 2 + 1)
    widths = (horizon - counts) // LANES * LANES + 2 * LANES
    return widths, np.cumulative_sum(widths * (counts + 1), include_initial=True)


@kernel
def advance_tile(
    slots: Slots, tables: ArmTables, keep_policy: bool, first_diagonal: int, first_level: int
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Solve a tile. Returns the number of states that it updated, and a `TilePolicy`'s fields.

    Building the named tuple here would hold the interpreter lock as long as a small tile takes.
    """
    horizon = tables.trends.shape[1]
    chances = np.zeros((3, horizon + LANES))
    scratch = _Scratch(chances, np.empty(0, np.uint32), np.empty(0, np.uint8))
    blocks = np.empty((2 * TILE_DIAGONALS * TILE_LEVELS, 3), np.int64)
    states = 0
    block = 0
    spans = 0
    for diagonal in range(first_diagonal, min(first_diagonal + TILE_DIAGONALS, horizon + 1)):
        larger = horizon - diagonal
        for side in range(slots.sides):
            fill_chances(tables, side, larger, chances[side], 0)
        for level in range(first_level, min(first_level + TILE_LEVELS, diagonal + 1)):
            n = diagonal - level
            if n > larger:
                continue
            for side in range(1 if n == larger else slots.sides):
                size = (n + 1) * (larger + 1)
                spans_before = spans
                if keep_policy and spans + size >= scratch.starts.size:
                    starts = _grown(scratch.starts, used=spans, more=size)
                    masks = _grown(scratch.masks, used=spans, more=size)
                    scratch = _Scratch(chances, starts, masks)
                # A constant flag has the compiler make a loop for each case.
                if n == larger:
                    spans = _advance_square(slots, tables, scratch, n, spans, keep_policy)
                elif keep_policy:
                    spans = _advance(slots, tables, scratch, side, n, larger, spans, flag(True))
                else:
                    _advance(slots, tables, scratch, side, n, larger, spans, flag(False))
                blocks[block, STAGE] = n + larger
                blocks[block, FIRST_ARM_PULLS] = larger if side == 0 else n
                blocks[block, SPANS] = spans - spans_before
                block += 1
                states += size
    return states, blocks[:block], scratch.starts[:spans].copy(), scratch.masks[:spans].copy()


@inline
def _advance(
    slots: Slots,
    tables: ArmTables,
    scratch: _Scratch,
    side: int,
    n: int,
    larger: int,
    spans: int,
    keep_policy: bool,
) -> int:
    """Solve a block whose counts differ. Returns `spans` with those that it has added."""
    values = slots.values
    width = slots.widths[n]
    next_width = slots.widths[n + 1]
    own = side * slots.offsets[-1] + slots.offsets[n]
    following = side * slots.offsets[-1] + slots.offsets[n + 1]
    long_chances = scratch.chances[side]
    short_chances = scratch.chances[_SHORT]
    fill_chances(tables, 1 - side, n, short_chances, 0)
    long_payout = payout(tables, side, larger)
    short_payout = payout(tables, 1 - side, n)

    current = 0  # the two bits of the present span
    usual = 0  # the same in every lane
    last_vector = larger // LANES * LANES
    bits_within_last = _LANE_BITS * ((2 << larger % LANES) - 1)
    for s in range(n + 1):
        short_chance = simd.splat(short_chances[unsigned(s)])
        row = own + s * width
        if_lost = following + s * next_width
        if_won = if_lost + next_width
        for i in range(0, larger + 1, LANES):
            long = simd.expected(
                chance=simd.load(long_chances, i),
                payout=long_payout,
                won=simd.load(values, row + i + 1),
                lost=simd.load(values, row + i),
            )
            short = simd.expected(
                chance=short_chance,
                payout=short_payout,
                won=simd.load(values, if_won + i),
                lost=simd.load(values, if_lost + i),
            )
            best = simd.maximum(long, short)
            simd.store(values, row + i, best)
            if not keep_policy:
                continue
            tied = simd.multiply(best, simd.splat(1 - TIE))
            bits = simd.lanes_at_least(long, tied) | simd.lanes_at_least(short, tied) << LANES
            changes = bits ^ usual
            if i == last_vector:
                changes &= bits_within_last
            if not changes:
                continue
            for lane in range(LANES):
                pair = (bits >> lane) & _LANE_BITS if i + lane <= larger else current
                # Written always and kept only if new, which spares a hard branch.
                scratch.starts[unsigned(spans)] = s * (larger + 1) + i + lane
                scratch.masks[unsigned(spans)] = (pair & 1) << side | (pair >> LANES) << (1 - side)
                if pair != current:
                    spans += 1
                current = pair
            usual = ALL_LANES * current
    return spans


@inline
def _advance_square(
    slots: Slots, tables: ArmTables, scratch: _Scratch, n: int, spans: int, keep_policy: bool
) -> int:
    """Solve the block with equal counts, where each side knows only its own arm's Q."""
    values = slots.values
    width = slots.widths[n]
    first = slots.offsets[n]
    mirror = first + slots.offsets[-1] if slots.sides == 2 else first
    for side in range(slots.sides):
        own_payout = payout(tables, side, n)
        for s in range(n + 1):
            row = (first if side == 0 else mirror) + s * width
            for i in range(0, n + 1, LANES):
                q = simd.expected(
                    chance=simd.load(scratch.chances[side], i),
                    payout=own_payout,
                    won=simd.load(values, row + i + 1),
                    lost=simd.load(values, row + i),
                )
                simd.store(values, row + i, q)
    if keep_policy:
        current = 0
        for s in range(n + 1):
            for i in range(n + 1):
                q0 = values[first + s * width + i]
                q1 = values[mirror + i * width + s]
                mask = (1 if q0 >= q1 * (1 - TIE) else 0) | (2 if q1 >= q0 * (1 - TIE) else 0)
                if mask != current:
                    scratch.starts[spans] = s * (n + 1) + i
                    scratch.masks[spans] = mask
                    spans += 1
                    current = mask
    for s in range(n + 1):
        # A single side is its own mirror image, so half of its places do for all.
        for i in range(n + 1 if slots.sides == 2 else s):
            here = unsigned(first + s * width + i)
            there = unsigned(mirror + i * width + s)
            values[here] = values[there] = max(values[here], values[there])
    return spans


@kernel
def _grown(array: np.ndarray, used: int, more: int) -> np.ndarray:
    larger = np.empty(2 * (used + more) + 1, array.dtype)
    for i in range(used):
        larger[i] = array[i]
    return larger


@kernel
def gather(array: np.ndarray, firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """These ranges of the array, one after the other."""
    out = np.empty_like(array)
    place = 0
    for k in range(firsts.size):
        for i in range(unsigned(lengths[k])):
            out[unsigned(place) + i] = array[unsigned(firsts[k]) + i]
        place += lengths[k]
    return out
