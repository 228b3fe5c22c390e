"""The KL bounds of a whole row of success counts at once.

`scores.kl_bound` waits for two logarithms in each of Newton's steps. Here every step goes over the
whole row, with a logarithm that the compiler can put into vectors.
"""

import math

import numpy as np

from trendbandits.kernels.jit import inline, subroutine, unsigned

SCRATCH_ROWS = 3
_STEPS = 5
_LN_2 = math.log(2)
_FRACTION_BITS = 52
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_SERIES = tuple(2 / odd for odd in range(21, 0, -2))


@inline
def _log(x: float) -> float:
    """ln x for a normal x > 0, as e·ln 2 + 2·artanh((m − 1) / (m + 1)), with √½ ≤ m < √2."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> _FRACTION_BITS
    m = np.int64(bits - (exponent << _FRACTION_BITS)).view(np.float64)
    z = (m - 1) / (m + 1)
    series = 0.0
    for coefficient in _SERIES:
        series = series * (z * z) + coefficient
    return np.int32(exponent) * _LN_2 + z * series


@subroutine
def fill(seen: float, slack: float, bounds: np.ndarray, scratch: np.ndarray) -> None:
    """Set `bounds` [s] to the largest q with kl(s / seen, q) ≤ slack.

    A bound that has not converged, or whose rate is 0 or at least 1, is left as NaN.
    """
    rates = scratch[0]
    targets = scratch[1]
    changes = scratch[2]
    size = unsigned(bounds.size)
    for s in range(size):
        p = np.int32(s) / seen
        rates[s] = p
        targets[s] = slack - p * _log(p) - (1 - p) * _log(1 - p)
        pinsker = p + math.sqrt(2 * slack * min(0.25, 1 - p))
        bounds[s] = min(pinsker, p + slack + math.sqrt(slack * (slack + 2 * p)))
    for s in range(size):
        if bounds[s] > 0.5 + rates[s] / 2:
            bounds[s] = min(bounds[s], 1 - math.exp(-targets[s] / (1 - rates[s])))
    for _ in range(_STEPS):
        for s in range(size):
            p = rates[s]
            q = bounds[s]
            excess = -p * _log(q) - (1 - p) * _log(1 - q) - targets[s]
            changes[s] = excess * q * (1 - q) / (q - p)
            bounds[s] = q - changes[s]
    for s in range(size):
        p = rates[s]
        q = bounds[s]
        converged = abs(changes[s]) < 1e-8 * min(q - p, 1 - q)
        bounds[s] = q if converged & (p > 0) else math.nan
