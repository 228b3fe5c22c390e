"""Gaussian outcomes for many pulls at once, in a time that does not grow with their number.

A run keeps three sums of an arm's outcomes y: Σ f·y with the true trend, Σ y, and Σ g·y with the
trend that the policy assumes. They are jointly normal, so three draws give them exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import batch_outcomes, normals, outcomes
from trendbandits.kernels.batch_outcomes import Luck, SpacedTables, sum_at
from trendbandits.kernels.jit import inline, signed, subroutine
from trendbandits.model.bandit import Bandit
from trendbandits.model.outcomes import NOISE

_ROUNDING = 1e-9  # of a sum of squares; a part of it that is left over and smaller is none


class Weights(NamedTuple):
    """The trend g that the policy assumes. Sums are [arm, place], as in `SpacedTables`."""

    trends: np.ndarray
    sums: np.ndarray  # of g
    squares: np.ndarray  # of g²
    products: np.ndarray  # of f·g


class Amounts(NamedTuple):
    total: float
    weighted: float
    truly_weighted: float


def weights(assumed: Bandit, paying: Bandit) -> Weights:
    products = assumed.cumulative_squares.copy()
    unlike = (assumed.trends != paying.trends).any(axis=1)
    by_cell = assumed.trends[unlike] * paying.trends[unlike] * paying.spacing
    products[unlike] = np.cumulative_sum(by_cell, axis=1, include_initial=True)
    return Weights(assumed.trends, assumed.cumulative, assumed.cumulative_squares, products)


@subroutine
def draw(
    arms: SpacedTables, assumed: Weights, luck: Luck, mean: float, n: int, count: int
) -> Amounts:
    """The sums over `count` pulls that follow the arm's first n."""
    arm = luck.arm
    if count <= batch_outcomes.MOST_DRAWN_SINGLY and arms.spacing == 1:
        return _singly(arms, assumed, luck, mean, n, count)
    f = _over(arms.tables.cumulative[arm], arms.spacing, n, count)
    ff = _over(arms.squares[arm], arms.spacing, n, count)
    g = _over(assumed.sums[arm], arms.spacing, n, count)
    gg = _over(assumed.squares[arm], arms.spacing, n, count)
    fg = _over(assumed.products[arm], arms.spacing, n, count)

    # Cholesky's factor of the sums' covariance. The first draw is the one that tells of the mean.
    f_first = math.sqrt(ff)
    one_first = _along(f, f_first, count)
    one_second = _left_of(count, one_first**2)
    g_first = _along(fg, f_first, gg)
    g_second = _along(g - g_first * one_first, one_second, _left_of(gg, g_first**2) ** 2)
    g_third = _left_of(gg, g_first**2 + g_second**2)

    noise = arms.tables.priors[arm, NOISE]
    first = noise * normals.quantile(batch_outcomes.uniform(luck, signed(0)))
    second = noise * normals.quantile(batch_outcomes.uniform(luck, signed(1)))
    third = noise * normals.quantile(batch_outcomes.uniform(luck, signed(2)))
    return Amounts(
        total=mean * f + one_first * first + one_second * second,
        weighted=mean * fg + g_first * first + g_second * second + g_third * third,
        truly_weighted=mean * ff + f_first * first,
    )


@inline
def _singly(
    arms: SpacedTables, assumed: Weights, luck: Luck, mean: float, n: int, count: int
) -> Amounts:
    total = 0.0
    weighted = 0.0
    truly_weighted = 0.0
    for pull in range(n, n + count):
        trend = arms.tables.trends[luck.arm, pull]
        amount = outcomes.draw_amount(arms.tables.priors, luck.key, luck.arm, pull, mean * trend)
        total += amount
        weighted += assumed.trends[luck.arm, pull] * amount
        truly_weighted += trend * amount
    return Amounts(total, weighted, truly_weighted)


@inline
def _over(sums: np.ndarray, spacing: float, n: int, count: int) -> float:
    return max(sum_at(sums, spacing, n + count) - sum_at(sums, spacing, n), 0.0)


@inline
def _along(product: float, length: float, own_squares: float) -> float:
    """The part of one vector along another of this `length`. Rounding must not lengthen it."""
    if length == 0:
        return 0.0
    most = math.sqrt(own_squares)
    return max(-most, min(most, product / length))


@inline
def _left_of(squares: float, taken: float) -> float:
    return math.sqrt(squares - taken) if squares - taken > _ROUNDING * squares else 0.0
