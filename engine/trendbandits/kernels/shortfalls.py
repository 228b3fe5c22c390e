"""Tallying a policy's errors by block on the CPU. An error is a pull whose Q is not tied with V."""

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.blocks import Transition, aim, place_after_failure
from trendbandits.kernels.jit import inline, kernel, signed, unsigned
from trendbandits.kernels.outcomes import ArmTables, chance, fill_chances, payout
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.simd import ALL_LANES, LANES
from trendbandits.kernels.tolerances import TIE

# The columns of a tally: three sums over a block's states, then two maxima.
WRONG_STATES, WRONG_VISITS, VALUE_LOST, MOST_LOST, MOST_SHORTFALL = range(5)
TALLY_COLUMNS = 5


@kernel
def tally(
    transition: Transition,
    stretches: Stretches,
    choices: np.ndarray,
    tables: ArmTables,
    most_successes: np.ndarray,
    mass: np.ndarray,
    values: np.ndarray,
    next_values: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` [block, column]. States that cannot occur are left out."""
    blocks, pulls, successes, along, _, starts = stretches
    arms = pulls.shape[1]
    origins = np.empty(arms, np.int64)
    moves = np.empty((arms, arms), np.int64)
    row_chances = np.zeros(transition.pulls + 1)  # of the row's own arm, by its successes
    # By place in the stretch: the chance of an error, and the expected V − Q.
    wrong = np.zeros(transition.pulls + 1)
    shortfall = np.zeros(transition.pulls + 1)
    state = np.empty(arms, np.int64)
    block = -1
    for k in range(blocks.size):
        inner = signed(along[k])
        if blocks[k] != block:
            block = signed(blocks[k])
            aim(transition, block, origins, moves)
            fill_chances(tables, inner, signed(pulls[k, inner]), row_chances, 0)
        start = starts[k]
        first = signed(successes[k, inner])
        length = _possible_length(stretches, k, most_successes)
        erred = False
        for arm in range(arms):
            share = choices[k, arm]
            if share == 0:
                continue
            n = signed(pulls[k, arm])
            own_chance = chance(tables, arm, n, signed(successes[k, arm]))
            pays = payout(tables, arm, n)
            target = place_after_failure(origins, moves, arm, successes, k)
            stride = moves[arm, inner]
            to_won = moves[arm, arm]

            # Most states have no error, and whole vectors of them can be passed over.
            sound = 0
            while stride == 1 and sound + LANES <= length:
                if arm == inner:
                    chances = simd.load(row_chances, first + sound)
                else:
                    chances = simd.splat(own_chance)
                q_values = simd.expected(
                    chance=chances,
                    payout=pays,
                    won=simd.load(next_values, target + sound + to_won),
                    lost=simd.load(next_values, target + sound),
                )
                tied = simd.multiply(simd.load(values, start + sound), simd.splat(1 - TIE))
                if simd.lanes_at_least(q_values, tied) != ALL_LANES:
                    break
                sound += LANES
            for i in range(sound, length):
                p = row_chances[unsigned(first + i)] if arm == inner else own_chance
                lost = next_values[unsigned(target + stride * i)]
                won = next_values[unsigned(target + stride * i + to_won)]
                q = lost + p * (pays + won - lost)
                best = values[unsigned(start + i)]
                if q < best * (1 - TIE):
                    wrong[i] += share
                    shortfall[i] += share * (best - q)
                    erred = True
        if not erred:
            continue
        for i in range(length):
            if wrong[i] == 0:
                continue
            for arm in range(arms):
                state[arm] = successes[k, arm]
            state[inner] += i
            lost_here = _shared_mass(transition, block, state, mass) * shortfall[i]
            out[block, WRONG_STATES] += wrong[i]
            out[block, WRONG_VISITS] += mass[start + i] * wrong[i]
            out[block, VALUE_LOST] += mass[start + i] * shortfall[i]
            out[block, MOST_LOST] = max(out[block, MOST_LOST], lost_here)
            out[block, MOST_SHORTFALL] = max(out[block, MOST_SHORTFALL], shortfall[i])
            wrong[i] = 0
            shortfall[i] = 0


@inline
def _possible_length(stretches: Stretches, k: int, most_successes: np.ndarray) -> int:
    """How many of the k-th stretch's states can occur."""
    for arm in range(stretches.pulls.shape[1]):
        if stretches.successes[k, arm] > most_successes[arm, stretches.pulls[k, arm]]:
            return 0
    inner = stretches.along[k]
    most = most_successes[inner, stretches.pulls[k, inner]]
    return min(stretches.lengths[k], most + 1 - stretches.successes[k, inner])


@inline
def _shared_mass(
    transition: Transition, block: int, successes: np.ndarray, mass: np.ndarray
) -> float:
    """The mean mass of a state's mirror images in its block, which the walk fills unevenly."""
    total = 0.0
    images = 0
    start = -1
    while True:
        place = transition.offsets[block]
        for arm in range(successes.size):
            place += successes[arm] * transition.strides[block, arm]
        if place == start:
            return total / images
        if images == 0:
            start = place
        total += mass[place]
        images += 1
        _next_arrangement(transition.twins[block], successes)


@inline
def _next_arrangement(twins: np.ndarray, successes: np.ndarray) -> None:
    """Go on to the next distinct order of the successes among twins, or from the last to the first.

    Each group of twins takes its next permutation in lexical order. A group that has had its last
    starts over, and passes the turn to the next group.
    """
    arms = twins.size
    for group in range(arms):
        rise = -1  # the last of the group that has fewer successes than the one after it
        later = -1
        for arm in range(arms - 1, group - 1, -1):
            if twins[arm] != group:
                continue
            if later >= 0 and successes[arm] < successes[later]:
                rise = arm
                break
            later = arm
        if rise >= 0:
            for arm in range(arms - 1, rise, -1):
                if twins[arm] == group and successes[arm] > successes[rise]:
                    successes[arm], successes[rise] = successes[rise], successes[arm]
                    break
        # Reverse the group after the rise.
        low = rise + 1
        high = arms - 1
        while low < high:
            if twins[low] != group:
                low += 1
            elif twins[high] != group:
                high -= 1
            else:
                successes[low], successes[high] = successes[high], successes[low]
                low += 1
                high -= 1
        if rise >= 0:
            return
