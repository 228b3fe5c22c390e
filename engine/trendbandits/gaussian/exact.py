"""Exact μ_g by round under the oracle strategies, which know the arms and ignore what is drawn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.quadrature import (
    ABSOLUTE_ERROR,
    RELATIVE_ERROR,
    Floats,
    rises_on_narrowing,
)

# The arm to sample next, given the counts so far.
NextArm = Callable[[Arms, Floats], int | NDArray[np.intp]]


@dataclass(frozen=True, eq=False)
class Curve:
    """Row t is the state after t rounds; row 0 is the start."""

    gain: Floats  # (round,)
    chances: Floats  # (round, arm)
    counts: Floats  # (round, arm); the average over runs if simulated
    falls: NDArray[np.intp]  # the rounds that lower μ_g; none are claimed if simulated
    gain_se: Floats | None = None  # None if exact
    chances_se: Floats | None = None


def only(arm: int) -> NextArm:
    return lambda arms, counts: arm


def best_only(arms: Arms, counts: Floats) -> int:
    return arms.best


def round_robin(arms: Arms, counts: Floats) -> int:
    return int((counts - arms.counts).argmin())


# The next three also choose in many cases at once, for arrays by [case, arm].


def optik2(arms: Arms, counts: Floats) -> NDArray[np.intp]:
    """Theorem 3, for two arms."""
    first, second = (counts * (counts + 1) * arms.sds[..., ::-1] ** 2).T
    return np.where(first < second, 0, 1)


def largest_rise(arms: Arms, counts: Floats) -> NDArray[np.intp]:
    """The arm that raises the next μ_g most; of arms too close to call, the least sampled."""
    rises = rises_on_narrowing(arms.means, arms.spreads(counts), arms.spreads(counts + 1))
    noise = RELATIVE_ERROR * np.abs(rises).max(-1) + ABSOLUTE_ERROR * np.ptp(arms.means, -1)
    close = rises >= (rises.max(-1) - noise)[..., None]
    return np.where(close, counts, np.inf).argmin(-1)


def optik(arms: Arms, counts: Floats) -> NDArray[np.intp]:
    if counts.shape[-1] == 2:
        return optik2(arms, counts)
    return largest_rise(arms, counts)


def follow(arms: Arms, next_arm: NextArm, rounds: int) -> Curve:
    counts = np.tile(arms.counts, (rounds + 1, 1))
    for t in range(1, rounds + 1):
        counts[t] = counts[t - 1]
        counts[t, next_arm(arms, counts[t - 1])] += 1
    chances = arms.chances(counts)
    # A fall counts only if it is larger than the quadrature's error at both of its ends.
    shortfall = chances @ arms.gaps
    noise = RELATIVE_ERROR * shortfall + ABSOLUTE_ERROR * arms.gaps.sum()
    falls = 1 + np.flatnonzero(np.diff(shortfall) > noise[1:] + noise[:-1])
    return Curve(arms.gain(chances), chances, counts, falls)
