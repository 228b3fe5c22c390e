"""The outcome models for many pulls at once, in a time that does not grow with their number.

This goes on from `outcomes.py`. A few pulls are drawn there one by one, and so meet the very luck
that they would meet without batches.
"""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import draws, outcomes
from trendbandits.kernels.jit import inline, subroutine, unsigned
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.model.bandit import Bandit

MOST_DRAWN_SINGLY = 32
_LEAST_MEAN_FOR_REJECTION = 10
# Many pulls draw from streams of their own, beyond those of any arm's single pulls.
_FIRST_STREAM = 128
_DRAWS_A_ROUND = 1 << 16


class SpacedTables(NamedTuple):
    """The arms' sums at every `spacing` pulls from 0. Between those they are straight."""

    tables: ArmTables  # with a cell in place of each pull
    squares: np.ndarray  # [arm, place]: the sum of f²
    spacing: float


class Luck(NamedTuple):
    """Whose draws: all policies meet the same in one run, on one arm, in one round."""

    key: int
    arm: int
    round: int


def of(bandit: Bandit) -> SpacedTables:
    return SpacedTables(outcomes.known(bandit), bandit.cumulative_squares, float(bandit.spacing))


@inline
def sum_at(sums: np.ndarray, spacing: float, pulls: float) -> float:
    """A row of sums after so many pulls."""
    place = pulls / spacing
    below = min(int(place), sums.size - 2)
    low = sums[unsigned(below)]
    return low + (place - below) * (sums[unsigned(below + 1)] - low)


@inline
def trend_sum(arms: SpacedTables, arm: int, pulls: float) -> float:
    return sum_at(arms.tables.cumulative[arm], arms.spacing, pulls)


@inline
def square_sum(arms: SpacedTables, arm: int, pulls: float) -> float:
    return sum_at(arms.squares[arm], arms.spacing, pulls)


@inline
def evidence(arms: SpacedTables, arm: int, pulls: float) -> float:
    """As `outcomes.evidence`."""
    if outcomes.pulls_are_evidence(arms.tables):
        return float(pulls)
    return sum_at(arms.tables.evidence[arm], arms.spacing, pulls)


@subroutine
def draw(arms: SpacedTables, luck: Luck, mean: float, n: int, count: int) -> tuple[float, float]:
    """The total of the outcomes of `count` pulls that follow the arm's first n, and their pay."""
    tables = arms.tables
    arm = luck.arm
    if count <= MOST_DRAWN_SINGLY:
        total = 0.0
        paid = 0.0
        for pull in range(n, n + count):
            cell = int(pull / arms.spacing)
            outcome = outcomes.draw(luck.key, arm, pull, mean * outcomes.scale(tables, arm, cell))
            total += outcome
            paid += outcome * outcomes.payout(tables, arm, cell)
        return total, paid

    gain = trend_sum(arms, arm, n + count) - trend_sum(arms, arm, n)
    squares = square_sum(arms, arm, n + count) - square_sum(arms, arm, n)
    if tables.on_chance:
        # The binomial law with the sum's own mean and variance. It is the sum's law where the
        # trend is level, or only ever off and on.
        if gain <= 0:
            return 0.0, 0.0
        trials = count
        if squares * count > gain * gain:
            trials = max(1, math.ceil(gain * gain / squares - 1e-6))
        total = _binomial(luck, trials, min(1.0, mean * gain / trials))
        return total, total

    # Which of the pulls succeeded shows only in the pay, as a sample of the trend's values does.
    total = _binomial(luck, count, mean)
    level = gain / count
    variance = max(squares / count - level * level, 0.0) * total * (count - total) / (count - 1)
    return total, max(0.0, total * level + math.sqrt(variance) * _normal(luck))


@inline
def uniform(luck: Luck, number: int) -> float:
    return draws.uniform(luck.key, _FIRST_STREAM + luck.arm, luck.round * _DRAWS_A_ROUND + number)


@inline
def _normal(luck: Luck) -> float:
    radius = math.sqrt(-2 * math.log1p(-uniform(luck, _DRAWS_A_ROUND - 1)))
    return radius * math.cos(2 * math.pi * uniform(luck, _DRAWS_A_ROUND - 2))


@subroutine
def _binomial(luck: Luck, trials: int, chance: float) -> float:
    """It mostly rises with the first uniform draw, so like splits have like luck."""
    rarer = min(chance, 1 - chance)
    if trials * rarer < _LEAST_MEAN_FOR_REJECTION:
        count = _by_inversion(luck, trials, rarer)
    else:
        count = _by_rejection(luck, trials, rarer)
    return count if chance <= 0.5 else trials - count


@inline
def _by_inversion(luck: Luck, trials: int, chance: float) -> float:
    left = uniform(luck, 0)
    mass = math.exp(trials * math.log1p(-chance))
    count = 0.0
    while left >= mass > 0 and count < trials:
        left -= mass
        mass *= (trials - count) / (count + 1) * chance / (1 - chance)
        count += 1
    return count


@inline
def _by_rejection(luck: Luck, trials: int, chance: float) -> float:
    """Hörmann's transformed rejection with a squeeze (1993), in the paper's letters."""
    deviation = math.sqrt(trials * chance * (1 - chance))
    b = 1.15 + 2.53 * deviation
    a = -0.0873 + 0.0248 * b + 0.01 * chance
    mode = math.floor((trials + 1) * chance)
    number = 0
    while True:
        u = uniform(luck, number) - 0.5
        v = uniform(luck, number + 1)
        number += 2
        edge = 0.5 - abs(u)
        count = np.floor((2 * a / edge + b) * u + trials * chance + 0.5)
        if not 0 <= count <= trials:
            continue
        if edge >= 0.07 and v <= 0.92 - 4.2 / b:
            return count
        height = v * (2.83 + 5.1 / b) * deviation / (a / (edge * edge) + b)
        log_ratio = (count - mode) * math.log(chance / (1 - chance))
        log_ratio += math.lgamma(mode + 1.0) + math.lgamma(trials - mode + 1.0)
        log_ratio -= math.lgamma(count + 1.0) + math.lgamma(trials - count + 1.0)
        if math.log(height) <= log_ratio:
            return count
