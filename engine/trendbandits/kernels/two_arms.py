"""The Bayes value for two arms, in place.

Two arms do so little work a state that whole stages, one after the other, are bound by memory. Here
the first arm's count n has one slot, which holds its block of every stage in turn. Block n after
`level` steps back from the horizon needs blocks n and n + 1 of the level before. In terms of
n + level every need points backwards, so a rectangular tile of several levels stays in the cache.
"""

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.jit import kernel, unsigned
from trendbandits.kernels.simd import LANES

DIAGONALS, LEVELS = 8, 12  # the size of a tile


def slots(horizon: int, alike: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each slot's row length and offset, then the end. Alike arms keep the smaller count first."""
    counts = np.arange((horizon // 2 if alike else horizon) + 1)
    widths = (horizon - counts) // LANES * LANES + 2 * LANES
    return widths, np.cumulative_sum(widths * (counts + 1), include_initial=True)


@kernel
def advance_tile(
    values: np.ndarray,
    widths: np.ndarray,
    offsets: np.ndarray,
    payouts: np.ndarray,
    priors: np.ndarray,
    alike: bool,
    first_diagonal: int,
    first_level: int,
) -> int:
    """Returns the number of states that it updated."""
    horizon, states = payouts.shape[1], 0
    posterior = np.empty(horizon + LANES)
    for diagonal in range(first_diagonal, min(first_diagonal + DIAGONALS, horizon + 1)):
        other = horizon - diagonal  # the second arm's count
        scale = simd.spread(1 / (priors[1, 0] + priors[1, 1] + other))
        for i in range(0, other + 1, LANES):
            simd.store(posterior, i, simd.multiply(simd.count_from(priors[1, 0] + i), scale))
        for level in range(first_level, min(first_level + LEVELS, diagonal + 1)):
            n = diagonal - level
            if alike and n > other:
                continue
            states += (n + 1) * (other + 1)
            own_payout, other_payout = payouts[0, n], payouts[1, other]
            for s in range(n + 1):
                row = offsets[n] + s * widths[n]
                if alike and n == other:
                    for i in range(0, other + 1, LANES):
                        won, lost = simd.load(values, row + i + 1), simd.load(values, row + i)
                        q = simd.expected(simd.load(posterior, i), other_payout, won, lost)
                        simd.store(values, row + i, q)
                    continue
                p = simd.spread((priors[0, 0] + s) / (priors[0, 0] + priors[0, 1] + n))
                failed = offsets[n + 1] + s * widths[n + 1]
                succeeded = failed + widths[n + 1]
                for i in range(0, other + 1, LANES):
                    won, lost = simd.load(values, row + i + 1), simd.load(values, row + i)
                    q = simd.expected(simd.load(posterior, i), other_payout, won, lost)
                    won, lost = simd.load(values, succeeded + i), simd.load(values, failed + i)
                    q = simd.maximum(q, simd.expected(p, own_payout, won, lost))
                    simd.store(values, row + i, q)
            if alike and n == other:  # pulling the first arm is the mirror image
                for s in range(n + 1):
                    for i in range(s):
                        here = unsigned(offsets[n] + s * widths[n] + i)
                        there = unsigned(offsets[n] + i * widths[n] + s)
                        values[here] = values[there] = max(values[here], values[there])
    return states
