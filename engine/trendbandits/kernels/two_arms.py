"""Backward induction for two arms, in place.

Two arms do so little work a state that whole stages, one after the other, are bound by memory. Here
the smaller count n has one slot, which holds its block of every stage in turn. Block n after
`level` steps back from the horizon needs blocks n and n + 1 of the level before. In terms of the
diagonal n + level every need points backwards, so a rectangular tile of several levels can be
solved at once. Its blocks together outgrow the fast caches, so it goes through them in *bands* of a
few rows. Row s needs rows s and s + 1 of the level before, so a band lies one row lower at each
level.

On *side* a, arm a is the long one: it has the larger count and the contiguous axis. Alike arms need
only side 0.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.jit import flag, inline, inline_with_arrays, kernel, subroutine, unsigned
from trendbandits.kernels.outcomes import ArmTables, fill_chances, payout
from trendbandits.kernels.simd import WIDE
from trendbandits.kernels.tolerances import TIE

TILE_DIAGONALS = 12
TILE_LEVELS = 12
_BAND_ROWS = 4

# The columns of `TilePolicy.blocks`.
STAGE, FIRST_ARM_PULLS, SPANS = range(3)

# The columns of a tile's list of blocks. The skew is how many rows lower its bands lie.
_SIDE, _SMALLER, _LARGER, _SKEW = range(4)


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


class _Chances(NamedTuple):
    """Those of a tile's pulls. Each is [side, pulls − the fewest in the tile, successes]."""

    long: np.ndarray
    short: np.ndarray
    fewest_long: int
    fewest_short: int


class _Block(NamedTuple):
    side: int
    n: int
    larger: int


class _Spans(NamedTuple):
    starts: np.ndarray
    masks: np.ndarray
    latest: np.ndarray  # [block]: the mask of its last span so far


def layout(horizon: int) -> tuple[np.ndarray, np.ndarray]:
    """The widths and offsets of `Slots`. A row has room for a vector past its end."""
    counts = np.arange(horizon // 2 + 1)
    widths = (horizon - counts) // WIDE * WIDE + 2 * WIDE
    return widths, np.cumulative_sum(widths * (counts + 1), include_initial=True)


@kernel
def advance_tile(
    slots: Slots, tables: ArmTables, keep_policy: bool, first_diagonal: int, first_level: int
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Solve a tile. Returns the number of states that it updated, and a `TilePolicy`'s fields.

    Building the named tuple here would hold the interpreter lock as long as a small tile takes.
    """
    listed = _blocks_of(tables.trends.shape[1], slots.sides, first_diagonal, first_level)
    count = len(listed)
    blocks = np.zeros((count, 3), np.int64)
    found = _Spans(np.empty(0, np.uint32), np.empty(0, np.uint8), np.zeros(count, np.int64))
    states = 0
    rows = 0
    has_a_square = False
    for number in range(count):
        side, n, larger = _block(listed, number)
        blocks[number, STAGE] = n + larger
        blocks[number, FIRST_ARM_PULLS] = larger if side == 0 else n
        states += (n + 1) * (larger + 1)
        rows = max(rows, n + 1 + listed[number, _SKEW])
        has_a_square |= n == larger
    if count == 0:
        return states, blocks, found.starts, found.masks

    chances = _chances_of(tables, slots.sides, listed)
    band_rows = rows if has_a_square else _BAND_ROWS  # a square is solved whole
    bands = (rows + band_rows - 1) // band_rows
    ends = np.zeros(bands * count + 1, np.int64)  # of the spans, by band and block
    for band in range(bands):
        first_row = band * band_rows
        own_ends = ends[band * count :]
        # A constant flag has the compiler make a loop for each case.
        if keep_policy:
            found = _with_room(found, used=own_ends[0], more=_states_in(listed, band_rows))
            _advance_band(
                slots, tables, chances, listed, first_row, band_rows, found, own_ends, flag(True)
            )
        else:
            _advance_band(
                slots, tables, chances, listed, first_row, band_rows, found, own_ends, flag(False)
            )
    starts, masks = _by_block(found, ends, spans_in_block=blocks[:, SPANS])
    return states, blocks, starts, masks


@inline_with_arrays
def _blocks_of(horizon: int, sides: int, first_diagonal: int, first_level: int) -> np.ndarray:
    """[block, column]: a tile's blocks, each after those that it needs."""
    listed = np.empty((sides * TILE_DIAGONALS * TILE_LEVELS, 4), np.int64)
    count = 0
    for diagonal in range(first_diagonal, min(first_diagonal + TILE_DIAGONALS, horizon + 1)):
        larger = horizon - diagonal
        for level in range(first_level, min(first_level + TILE_LEVELS, diagonal + 1)):
            n = diagonal - level
            if n > larger:
                continue
            for side in range(1 if n == larger else sides):
                listed[count, _SIDE] = side
                listed[count, _SMALLER] = n
                listed[count, _LARGER] = larger
                listed[count, _SKEW] = level - first_level
                count += 1
    return listed[:count]


@inline
def _block(listed: np.ndarray, number: int) -> _Block:
    return _Block(listed[number, _SIDE], listed[number, _SMALLER], listed[number, _LARGER])


@inline
def _states_in(listed: np.ndarray, band_rows: int) -> int:
    """At least as many as one band has."""
    return len(listed) * band_rows * (listed[0, _LARGER] + 1)


@inline_with_arrays
def _chances_of(tables: ArmTables, sides: int, listed: np.ndarray) -> _Chances:
    fewest_long = listed[-1, _LARGER]
    most_long = listed[0, _LARGER]
    fewest_short = most_short = listed[0, _SMALLER]
    for n in listed[:, _SMALLER]:
        fewest_short = min(fewest_short, n)
        most_short = max(most_short, n)
    long = np.zeros((sides, most_long - fewest_long + 1, most_long + WIDE))
    short = np.empty((sides, most_short - fewest_short + 1, most_short + 1))
    for side in range(sides):
        for n in range(fewest_long, most_long + 1):
            fill_chances(tables, side, n, long[side, n - fewest_long], 0)
        for n in range(fewest_short, most_short + 1):
            fill_chances(tables, 1 - side, n, short[side, n - fewest_short], 0)
    return _Chances(long, short, fewest_long, fewest_short)


@inline
def _advance_band(
    slots: Slots,
    tables: ArmTables,
    chances: _Chances,
    listed: np.ndarray,
    first_row: int,
    band_rows: int,
    found: _Spans,
    ends: np.ndarray,
    keep_policy: bool,
) -> None:
    """`ends` starts with the number of spans so far, and gets the number after each block."""
    spans = ends[0]
    for number in range(len(listed)):
        block = _block(listed, number)
        first = first_row - listed[number, _SKEW]
        if block.n == block.larger:
            spans = _advance_square(slots, tables, chances, block.n, found, spans, keep_policy)
        else:
            for s in range(max(first, 0), min(first + band_rows, block.n + 1)):
                spans = _advance(
                    slots, tables, chances, block, s, found, number, spans, keep_policy
                )
        ends[number + 1] = spans


@inline
def _advance(
    slots: Slots,
    tables: ArmTables,
    chances: _Chances,
    block: _Block,
    s: int,
    found: _Spans,
    number: int,
    spans: int,
    keep_policy: bool,
) -> int:
    """Solve row s of a block whose counts differ. Returns `spans` with those that it has added."""
    side, n, larger = block
    values = slots.values
    width = slots.widths[n]
    next_width = slots.widths[n + 1]
    row = side * slots.offsets[-1] + slots.offsets[n] + s * width
    if_lost = side * slots.offsets[-1] + slots.offsets[n + 1] + s * next_width
    if_won = if_lost + next_width
    long_chances = chances.long[side, larger - chances.fewest_long]
    short_chance = simd.splat_wide(chances.short[side, n - chances.fewest_short, s])
    long_payout = payout(tables, side, larger)
    short_payout = payout(tables, 1 - side, n)

    # Whether each arm is best in the state before.
    long_before = (found.latest[number] >> side) & 1
    short_before = (found.latest[number] >> (1 - side)) & 1
    later = simd.load_wide(values, row)
    for i in range(0, larger + 1, WIDE):
        # The next band's rows, which lie in too many places for the processor to foresee.
        simd.prefetch(values, row + _BAND_ROWS * width + i)
        simd.prefetch(values, if_won + _BAND_ROWS * next_width + i)
        here = later
        later = simd.load_wide(values, row + i + WIDE)
        long = simd.expected(
            chance=simd.load_wide(long_chances, i),
            payout=long_payout,
            won=simd.one_on(here, later),
            lost=here,
        )
        short = simd.expected(
            chance=short_chance,
            payout=short_payout,
            won=simd.load_wide(values, if_won + i),
            lost=simd.load_wide(values, if_lost + i),
        )
        best = simd.maximum(long, short)
        simd.store(values, row + i, best)
        if not keep_policy:
            continue
        tied = simd.multiply(best, simd.splat_wide(1 - TIE))
        long_lanes = simd.lanes_at_least(long, tied)
        short_lanes = simd.lanes_at_least(short, tied)
        changes = long_lanes ^ (long_lanes << 1 | long_before)
        changes |= short_lanes ^ (short_lanes << 1 | short_before)
        changes &= (1 << min(WIDE, larger + 1 - i)) - 1
        while changes:
            lane = simd.first_lane(changes)
            changes &= changes - 1
            long_before = (long_lanes >> lane) & 1
            short_before = (short_lanes >> lane) & 1
            found.starts[unsigned(spans)] = s * (larger + 1) + i + lane
            found.masks[unsigned(spans)] = long_before << side | short_before << (1 - side)
            spans += 1
    if keep_policy:
        found.latest[number] = long_before << side | short_before << (1 - side)
    return spans


@subroutine
def _advance_square(
    slots: Slots,
    tables: ArmTables,
    chances: _Chances,
    n: int,
    found: _Spans,
    spans: int,
    keep_policy: bool,
) -> int:
    """Solve the block with equal counts, where each side knows only its own arm's Q."""
    values = slots.values
    width = slots.widths[n]
    first = slots.offsets[n]
    mirror = first + slots.offsets[-1] if slots.sides == 2 else first
    for side in range(slots.sides):
        own_payout = payout(tables, side, n)
        own_chances = chances.long[side, n - chances.fewest_long]
        for s in range(n + 1):
            row = (first if side == 0 else mirror) + s * width
            for i in range(0, n + 1, WIDE):
                q = simd.expected(
                    chance=simd.load_wide(own_chances, i),
                    payout=own_payout,
                    won=simd.load_wide(values, row + i + 1),
                    lost=simd.load_wide(values, row + i),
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
                    found.starts[spans] = s * (n + 1) + i
                    found.masks[spans] = mask
                    spans += 1
                    current = mask
    for s in range(n + 1):
        # A single side is its own mirror image, so half of its places do for all.
        for i in range(n + 1 if slots.sides == 2 else s):
            here = unsigned(first + s * width + i)
            there = unsigned(mirror + i * width + s)
            values[here] = values[there] = max(values[here], values[there])
    return spans


@inline_with_arrays
def _with_room(found: _Spans, used: int, more: int) -> _Spans:
    if used + more <= found.starts.size:
        return found
    starts = np.empty(2 * used + more, np.uint32)
    masks = np.empty(2 * used + more, np.uint8)
    for span in range(unsigned(used)):
        starts[span] = found.starts[span]
        masks[span] = found.masks[span]
    return _Spans(starts, masks, found.latest)


@inline_with_arrays
def _by_block(
    found: _Spans, ends: np.ndarray, spans_in_block: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The spans' starts and masks block after block, and not band after band. Counts them too."""
    starts = np.empty(ends[-1], np.uint32)
    masks = np.empty(ends[-1], np.uint8)
    place = 0
    for number in range(spans_in_block.size):
        first = place
        for piece in range(number, ends.size - 1, spans_in_block.size):
            for span in range(ends[piece], ends[piece + 1]):
                starts[unsigned(place)] = found.starts[unsigned(span)]
                masks[unsigned(place)] = found.masks[unsigned(span)]
                place += 1
        spans_in_block[number] = place - first
    return starts, masks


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
