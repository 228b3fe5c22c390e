"""Pushing probability from one stage to the next on the CPU."""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import greedy, simd
from trendbandits.kernels.blocks import Transition, aim, place_after_failure
from trendbandits.kernels.greedy import observed_rate
from trendbandits.kernels.jit import inline, kernel, signed, unsigned
from trendbandits.kernels.outcomes import ArmTables, chance, evidence, fill_chances, mean, payout
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.simd import WIDE
from trendbandits.kernels.tolerances import lowest_tied

# The stages outgrow the caches, and stretches are too short for the processor to fetch ahead.
_ROWS_AHEAD = 6


class _Stretch(NamedTuple):
    mass: np.ndarray
    start: int  # in `mass`
    length: int
    ahead: int  # how far on the same states lie, some rows later
    clear: bool  # whether taking its masses leaves zeros behind


class _Aim(NamedTuple):
    """What all the stretches of a block share."""

    origins: np.ndarray  # [arm], as from `blocks.aim`
    moves: np.ndarray  # [arm, axis]
    chances: np.ndarray  # [arm, successes]


@inline
def _take(stretch: _Stretch, i: int) -> simd.Vector:
    """A vector of masses from the stretch's i-th on, with zeros past its end."""
    simd.prefetch(stretch.mass, stretch.start + i + stretch.ahead)
    found = simd.load_wide(stretch.mass, stretch.start + i)
    masses = simd.first_lanes(found, stretch.length - i)
    if stretch.clear:
        simd.store(stretch.mass, stretch.start + i, simd.subtract(found, masses))
    return masses


@inline
def _add_to(out: np.ndarray, place: int, flow: simd.Vector) -> None:
    simd.store(out, place, simd.add(simd.load_wide(out, place), flow))


@inline
def _move_along(
    stretch: _Stretch, share: float, chances: np.ndarray, out: np.ndarray, if_lost: int
) -> tuple[float, float]:
    """Pull the row's own arm, whose `chances` are by state. A success leads one place further.

    Returns the mass that is moved, and the part of it that succeeds.
    """
    moved = succeeded = won_before = simd.splat_wide(0.0)
    for i in range(0, stretch.length + 1, WIDE):
        pulling = simd.multiply(_take(stretch, i), simd.splat_wide(share))
        chance = simd.load_wide(chances, i)
        won = simd.multiply(pulling, chance)
        lost = simd.multiply(pulling, simd.subtract(simd.splat_wide(1.0), chance))
        simd.prefetch(out, if_lost + i + stretch.ahead + _ROWS_AHEAD)
        _add_to(out, if_lost + i, simd.add(lost, simd.one_back(won_before, won)))
        won_before = won
        moved = simd.add(moved, pulling)
        succeeded = simd.add(succeeded, won)
    return simd.total(moved), simd.total(succeeded)


@inline
def _move_across(
    stretch: _Stretch, share: float, p: float, out: np.ndarray, if_lost: int, if_won: int
) -> float:
    """Pull another arm, which has one chance p in the whole row. Returns the mass that is moved."""
    masses_in_all = simd.splat_wide(0.0)
    for i in range(0, stretch.length, WIDE):
        masses = _take(stretch, i)
        simd.prefetch(out, if_won + i + stretch.ahead)
        _add_to(out, if_lost + i, simd.multiply(masses, simd.splat_wide(share * (1 - p))))
        _add_to(out, if_won + i, simd.multiply(masses, simd.splat_wide(share * p)))
        masses_in_all = simd.add(masses_in_all, masses)
    return share * simd.total(masses_in_all)


@inline
def _move_turning(
    stretch: _Stretch,
    share: float,
    p: float,
    out: np.ndarray,
    if_lost: int,
    if_won: int,
    stride: int,
) -> float:
    """As `_move_across`, state by state, for a row that has this stride in the next stage."""
    moved = 0.0
    for i in range(stretch.length):
        pulling = share * stretch.mass[unsigned(stretch.start + i)]
        if stretch.clear:
            stretch.mass[unsigned(stretch.start + i)] = 0
        out[unsigned(if_lost + stride * i)] += pulling * (1 - p)
        out[unsigned(if_won + stride * i)] += pulling * p
        moved += pulling
    return moved


@kernel
def push(
    transition: Transition,
    stretches: Stretches,
    choices: np.ndarray,
    truth: ArmTables,
    mass: np.ndarray,
    next_mass: np.ndarray,
    clear: bool,
    pulled: np.ndarray,
) -> float:
    """Add what flows on to `next_mass`, and each arm's share to `pulled`. Returns the reward.

    `choices` [stretch, arm] are the chances of each pull. `clear` leaves zeros behind in `mass`.
    """
    arms = choices.shape[1]
    scratch = _Aim(
        origins=np.empty(arms, np.int64),
        moves=np.empty((arms, arms), np.int64),
        chances=np.zeros((arms, transition.pulls + 1 + WIDE)),
    )
    return _push(transition, stretches, choices, truth, mass, next_mass, clear, pulled, scratch)


@inline
def _push(
    transition: Transition,
    stretches: Stretches,
    choices: np.ndarray,
    truth: ArmTables,
    mass: np.ndarray,
    next_mass: np.ndarray,
    clear: bool,
    pulled: np.ndarray,
    scratch: _Aim,
) -> float:
    """In a `kernel` itself, every use of the tuples' arrays would count references to them."""
    blocks, pulls, successes, along, lengths, starts = stretches
    origins, moves, chances = scratch
    arms = unsigned(pulls.shape[1])
    count = unsigned(blocks.size)
    reward = 0.0
    block = -1
    for k in range(count):
        if blocks[k] != block:
            block = blocks[k]
            aim(transition, block, origins, moves)
            for arm in range(arms):
                fill_chances(truth, signed(arm), signed(pulls[k, arm]), chances[arm], 0)
        inner = unsigned(along[k])
        ahead = _ROWS_AHEAD * (pulls[k, inner] + 1)
        last_pulled = unsigned(0)
        for arm in range(arms):
            last_pulled = arm if choices[k, arm] > 0 else last_pulled
        for arm in range(arms):
            share = choices[k, arm]
            if share == 0:
                continue
            is_last = arm == last_pulled
            stretch = _Stretch(mass, starts[k], signed(lengths[k]), ahead, clear and is_last)
            s = unsigned(successes[k, arm])
            if_lost = place_after_failure(origins, moves, arm, successes, k)
            if arm == inner:
                moved, won = _move_along(stretch, share, chances[arm, s:], next_mass, if_lost)
            else:
                p = chances[arm, s]
                if_won = if_lost + moves[arm, arm]
                stride = moves[arm, inner]
                if stride == 1:
                    moved = _move_across(stretch, share, p, next_mass, if_lost, if_won)
                else:
                    moved = _move_turning(stretch, share, p, next_mass, if_lost, if_won, stride)
                won = moved * p
            pulled[arm] += moved
            reward += won * payout(truth, signed(arm), signed(pulls[k, arm]))
    return reward


@kernel
def carry_reward(
    transition: Transition,
    stretches: Stretches,
    choices: np.ndarray,
    truth: ArmTables,
    mass: np.ndarray,
    carried: np.ndarray,
    next_carried: np.ndarray,
) -> float:
    """Move on each state's reward so far times its chance. Returns the rise of E[reward²].

    The means must be fixed.
    """
    blocks, pulls, successes, along, lengths, starts = stretches
    arms = pulls.shape[1]
    origins = np.empty(arms, np.int64)
    moves = np.empty((arms, arms), np.int64)
    rise = 0.0
    block = -1
    for k in range(unsigned(blocks.size)):
        if blocks[k] != block:
            block = blocks[k]
            aim(transition, block, origins, moves)
        for arm in range(arms):
            share = choices[k, arm]
            if share == 0:
                continue
            n = signed(pulls[k, arm])
            p = chance(truth, arm, n, signed(0))
            pays = payout(truth, arm, n)
            target = place_after_failure(origins, moves, arm, successes, k)
            for i in range(lengths[k]):
                if_lost = target + moves[arm, along[k]] * i
                so_far = share * carried[starts[k] + i]
                paid = pays * share * mass[starts[k] + i]
                next_carried[if_lost] += so_far * (1 - p)
                next_carried[if_lost + moves[arm, arm]] += (so_far + paid) * p
                rise += p * pays * (2 * so_far + paid)
    return rise


@kernel
def greedy_gain(rows: Stretches, truth: ArmTables, mass: np.ndarray) -> float:
    """These rows' part of μ_g."""
    by_successes = (rows.pulls.shape[1], rows.pulls[0].sum() + WIDE)
    return _greedy_gain(rows, truth, mass, np.zeros(by_successes), np.zeros(by_successes))


@inline
def _greedy_gain(
    rows: Stretches, truth: ArmTables, mass: np.ndarray, rates: np.ndarray, means: np.ndarray
) -> float:
    """`rates` and `means` [arm, successes] are scratch, for those of one block."""
    blocks, pulls, successes, along, lengths, starts = rows
    arms = unsigned(pulls.shape[1])
    gain = simd.splat_wide(0.0)
    block = -1
    for k in range(unsigned(along.size)):
        if blocks[k] != block:
            block = blocks[k]
            for arm in range(arms):
                _fill_rates_and_means(
                    truth, signed(arm), signed(pulls[k, arm]), rates[arm], means[arm]
                )
        inner = unsigned(along[k])
        best = greedy.NO_ARM_YET
        sum_of_means = 0.0
        tied = 0.0
        for arm in range(arms):
            if arm != inner:
                s = unsigned(successes[k, arm])
                best, sum_of_means, tied = greedy.compare(
                    best, sum_of_means, tied, rates[arm, s], means[arm, s]
                )

        # In each state the row's own arm loses to the best of the others, ties with them, or wins.
        if_losing = simd.splat_wide(sum_of_means / max(tied, 1.0))
        share_if_tied = simd.splat_wide(1 / (tied + 1))
        lowest = simd.splat_wide(lowest_tied(best))
        highest = simd.splat_wide(-lowest_tied(-best))
        first = signed(successes[k, inner])
        ahead = _ROWS_AHEAD * (pulls[k, inner] + 1)
        row = _Stretch(mass, starts[k], signed(lengths[k]), ahead, clear=False)
        for i in range(0, row.length, WIDE):
            rate = simd.load_wide(rates[inner], first + i)
            if_winning = simd.load_wide(means[inner], first + i)
            if_tied = simd.multiply(
                simd.add(simd.splat_wide(sum_of_means), if_winning), share_if_tied
            )
            unless_losing = simd.if_at_least(highest, rate, if_tied, if_winning)
            chosen = simd.if_at_least(rate, lowest, unless_losing, if_losing)
            gain = simd.add(gain, simd.multiply(_take(row, i), chosen))
    return simd.total(gain)


@inline
def _fill_rates_and_means(
    truth: ArmTables, arm: int, n: int, rates: np.ndarray, means: np.ndarray
) -> None:
    seen = evidence(truth, arm, n)
    for s in range(unsigned(n + 1)):
        rates[s] = observed_rate(s, seen)
    for s in range(unsigned(n + 1)):
        means[s] = mean(truth, arm, n, signed(s))
