"""The most that several arms earn together, from what each would earn alone.

`alone` [arm, m] is an arm's reward for m units of pulls. Together, arms earn with t units the most
over all ways to share those out.
"""

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.jit import inline, kernel, subroutine, unsigned
from trendbandits.kernels.simd import LANES

_MARGIN = 2 * LANES  # the places that `_combine` fills at once


@kernel
def without_each(alone: np.ndarray) -> np.ndarray:
    """[arm, t]: what the other arms earn together. There must be two arms or more."""
    arms, size = alone.shape
    # Three groups have a row of `earnings` for each arm, and a last row is for all arms but one.
    # These are their first places.
    width = size + 2 * _MARGIN
    earnings = np.full((3 * arms + 1) * width, -np.inf)
    own = _MARGIN  # that arm
    up_to = own + arms * width  # that arm and those before it
    onwards = up_to + arms * width  # that arm and those after it
    all_but_one = onwards + arms * width

    last = (arms - 1) * width
    for arm in range(arms):
        _copy(alone[arm], earnings[own + arm * width :], size)
    _copy(alone[0], earnings[up_to:], size)
    _copy(alone[arms - 1], earnings[onwards + last :], size)
    for row in range(width, last, width):
        _combine(earnings, up_to + row, own + row, up_to + row - width, size)
        back = last - row
        _combine(earnings, onwards + back, own + back, onwards + back + width, size)

    found = np.empty((arms, size))
    for arm in range(arms):
        before = up_to + (arm - 1) * width
        after = onwards + (arm + 1) * width
        if arm == 0:
            others = after
        elif arm == arms - 1:
            others = before
        else:
            others = all_but_one
            _combine(earnings, others, before, after, size)
        _copy(earnings[others:], found[arm], size)
    return found


@kernel
def without(alone: np.ndarray, left_out: int) -> np.ndarray:
    """[t]: one row of `without_each`, for a third of the work."""
    arms, size = alone.shape
    width = size + 2 * _MARGIN
    earnings = np.full(3 * width, -np.inf)
    own = _MARGIN
    so_far = own + width
    spare = so_far + width
    first = 1 if left_out == 0 else 0
    _copy(alone[first], earnings[so_far:], size)
    for arm in range(first + 1, arms):
        if arm != left_out:
            _copy(alone[arm], earnings[own:], size)
            _combine(earnings, spare, own, so_far, size)
            so_far, spare = spare, so_far
    return earnings[so_far : so_far + size]


@inline
def _copy(source: np.ndarray, target: np.ndarray, size: int) -> None:
    for place in range(unsigned(size)):
        target[place] = source[place]


@subroutine
def _combine(earnings: np.ndarray, out: int, first: int, second: int, size: int) -> None:
    """earnings[out + t] = max over m of earnings[first + m] + earnings[second + t − m].

    That is for t < size. Each row has a margin of −∞ before it, and a margin of room after it.
    """
    for t in range(0, size, _MARGIN):
        low = high = simd.splat(-np.inf)
        for m in range(min(t + _MARGIN, size)):
            own = simd.splat(earnings[unsigned(first + m)])
            rest = second + t - m
            low = simd.maximum(simd.add(own, simd.load(earnings, rest)), low)
            high = simd.maximum(simd.add(own, simd.load(earnings, rest + LANES)), high)
        simd.store(earnings, out + t, low)
        simd.store(earnings, out + t + LANES, high)
