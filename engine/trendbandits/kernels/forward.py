"""Pushing probability from one stage to the next on the CPU."""

from typing import Any, NamedTuple

import numpy as np

from trendbandits.kernels.blocks import PADDING, Stage, Step, order_axes, swapped
from trendbandits.kernels.jit import inline, kernel, unsigned
from trendbandits.kernels.tolerances import TIE

# States with less mass are dropped. Even 10^8 of them change a probability by less than 10^-11.
NEGLIGIBLE = 1e-19


class Visits(NamedTuple):
    """Stored states of one stage, and the chance of being in each."""

    blocks: Any  # [state], int32
    pulls: Any  # [state, arm], int32
    successes: Any  # [state, arm], int32
    mass: Any  # [state]


class Truth(NamedTuple):
    """What really pays, whatever the policy assumes."""

    payouts: Any  # [arm, n]
    priors: Any  # [arm, 2]
    means: Any  # [arm]; empty if they are drawn from the priors


@kernel
def collect(
    stage: Stage, mass: np.ndarray, block: int, place: int, stop: int, out: Visits
) -> tuple[int, int, int]:
    """Move the states with mass into `out`, from a place in `block` up to the block `stop`.

    Leaves zeros behind. Returns their number, and the block and place to go on from.
    """
    counts, strides = stage.counts, stage.strides
    arms = counts.shape[1]
    axes, successes = np.empty(arms, np.int64), np.empty(arms, np.int32)
    found = 0
    while block < stop:
        order_axes(counts, block, axes)
        inner, outer = axes[0], axes[arms - 1]
        length = counts[block, inner] + 1
        while place < strides[block, outer] * (counts[block, outer] + 1):
            if found + length > out.mass.size:
                return found, block, place
            row, occupied = unsigned(stage.offsets[block] + place), 0
            for i in range(unsigned(length)):
                occupied += mass[row + i] != 0
            if occupied:
                for arm in range(arms):
                    successes[arm] = place // strides[block, arm] % (counts[block, arm] + 1)
                for i in range(unsigned(length)):
                    if mass[row + i] > NEGLIGIBLE:
                        state = unsigned(found)
                        for axis in range(unsigned(arms)):
                            out.pulls[state, axis] = counts[block, axis]
                            out.successes[state, axis] = successes[axis]
                        out.successes[state, inner] = i
                        out.blocks[state], out.mass[state] = block, mass[row + i]
                        found += 1
                    mass[row + i] = 0
            place += length
        block, place = block + 1, 0
    return found, block, place


@inline
def true_mean(priors: np.ndarray, means: np.ndarray, arm: int, n: int, s: int) -> float:
    if means.size:
        return means[arm]
    return (priors[arm, 0] + s) / (priors[arm, 0] + priors[arm, 1] + n)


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
def push(
    step: Step, visits: Visits, chances: np.ndarray, truth: Truth, next_mass: np.ndarray
) -> np.ndarray:
    """Add what flows on to `next_mass`. Returns the chance of pulling each arm, then the reward."""
    blocks, pulls, successes, mass = visits
    payouts, priors, means = truth
    arms = pulls.shape[1]
    moves, rows = np.empty((arms, arms), np.int64), np.empty(arms, np.int64)
    sums, reward, block = np.zeros(arms + 1), 0.0, -1
    for state in range(unsigned(mass.size)):
        if blocks[state] != block:
            block = blocks[state]
            aim(step, block, moves, rows)
        for arm in range(unsigned(arms)):
            if chances[state, arm] == 0:
                continue
            flow, n = mass[state] * chances[state, arm], pulls[state, arm]
            won = flow * true_mean(priors, means, arm, n, successes[state, arm])
            place = rows[arm]
            for axis in range(unsigned(arms)):
                place += successes[state, axis] * moves[arm, axis]
            next_mass[unsigned(place)] += flow - won
            next_mass[unsigned(place + moves[arm, arm])] += won
            sums[arm] += flow
            reward += won * payouts[arm, unsigned(n)]
    sums[arms] = reward
    return sums


@kernel
def greedy_gain(visits: Visits, truth: Truth) -> float:
    """These states' part of μ_g."""
    _, pulls, successes, mass = visits
    _, priors, means = truth
    total = 0.0
    for state in range(unsigned(mass.size)):
        best, gain, tied = -1.0, 0.0, 0
        for arm in range(unsigned(pulls.shape[1])):
            n, s = pulls[state, arm], successes[state, arm]
            rate = s / n  # NaN for an untried arm, which then fails both tests
            if rate > best:
                best, gain, tied = rate, true_mean(priors, means, arm, n, s), 1
            elif rate == best:
                gain, tied = gain + true_mean(priors, means, arm, n, s), tied + 1
        total += mass[state] * gain / tied
    return total


@kernel
def action_values(step: Step, visits: Visits, truth: Truth, next_values: np.ndarray) -> np.ndarray:
    """[state, arm]: Q."""
    blocks, pulls, successes, _ = visits
    payouts, priors, means = truth
    arms = pulls.shape[1]
    moves, rows = np.empty((arms, arms), np.int64), np.empty(arms, np.int64)
    q, block = np.empty(pulls.shape), -1
    for state in range(unsigned(blocks.size)):
        if blocks[state] != block:
            block = blocks[state]
            aim(step, block, moves, rows)
        for arm in range(unsigned(arms)):
            place, n = rows[arm], pulls[state, arm]
            for axis in range(unsigned(arms)):
                place += successes[state, axis] * moves[arm, axis]
            lost, won = next_values[unsigned(place)], next_values[unsigned(place + moves[arm, arm])]
            mean = true_mean(priors, means, arm, n, successes[state, arm])
            q[state, arm] = lost + mean * (payouts[arm, unsigned(n)] + won - lost)
    return q


@kernel
def places(stage: Stage, visits: Visits) -> np.ndarray:
    """Each state's place in its stage, not counting the padding."""
    found = np.empty(visits.mass.size, np.int64)
    for state in range(unsigned(found.size)):
        block = visits.blocks[state]
        found[state] = stage.offsets[unsigned(block)] - PADDING * block
    for arm in range(unsigned(stage.strides.shape[1])):
        for state in range(unsigned(found.size)):
            stride = stage.strides[unsigned(visits.blocks[state]), arm]
            found[state] += stride * visits.successes[state, arm]
    return found


@kernel
def shortfalls(q: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each state, the chance of a pull that is not optimal and the value that this loses."""
    states, arms = q.shape
    best, wrong, lost = np.zeros(states), np.zeros(states), np.zeros(states)
    for arm in range(unsigned(arms)):
        for state in range(unsigned(states)):
            best[state] = max(best[state], q[state, arm])
    for arm in range(unsigned(arms)):
        for state in range(unsigned(states)):
            chance = chances[state, arm] * (q[state, arm] < best[state] * (1 - TIE))
            wrong[state] += chance
            lost[state] += chance * (best[state] - q[state, arm])
    return wrong, lost
