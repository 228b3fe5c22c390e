"""The chance that each of several independent normal variables is the highest.

With F_k and f_k the CDF and density of variable k, and A = F_1 ⋯ F_K the CDF of their maximum,

    P_k = ∫ A · f_k / F_k dx.

A is negligible below the highest of the variables' lower edges, and there every variable has
already begun to rise. So from that point on scales only ever drop out, and Gauss–Legendre panels
as wide as the narrowest variable still rising resolve every step, however unlike the scales are.
A variable of spread 0 is a point mass: it counts only at that starting point.
"""

import math

import numpy as np
from numpy.typing import NDArray

from trendbandits.kernels.jit import kernel
from trendbandits.runtime import threads

Floats = NDArray[np.float64]

# The error of each P_k is below RELATIVE_ERROR · P_k + ABSOLUTE_ERROR.
RELATIVE_ERROR = 1e-11
ABSOLUTE_ERROR = 1e-14

_EDGE = 8.5  # standard deviations; the tail beyond holds 1e-17
_PANEL = 2.0  # standard deviations
_ROWS_A_PART = 250
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)


@kernel
def _cdf_and_rate(distance: float, weight: float, spread: float) -> tuple[float, float]:
    """F and weight · f / F at `distance` above the mean."""
    if spread == 0 or distance > _EDGE * spread:
        return 1.0, 0.0
    z = distance / spread
    cdf = 0.5 * math.erfc(-z / math.sqrt(2))
    return cdf, weight / spread * math.exp(-0.5 * z * z) / (math.sqrt(2 * math.pi) * cdf)


@kernel
def _grid(centres: Floats, spreads: Floats, start: float) -> list[tuple[float, float]]:
    """Nodes and weights, after one node of weight 0 at `start` for the point masses."""
    grid = [(start, 0.0)]
    left = start
    while True:
        narrowest = math.inf
        for k in range(len(centres)):
            if centres[k] + _EDGE * spreads[k] > left:
                narrowest = min(narrowest, spreads[k])
        if narrowest == math.inf:
            return grid
        right = max(left + _PANEL * narrowest, np.nextafter(left, math.inf))
        half = (right - left) / 2
        for i in range(len(_NODES)):
            grid.append((left + half * (1 + _NODES[i]), half * _WEIGHTS[i]))
        left = right


@kernel
def _integrate(
    means: Floats, spreads: Floats, narrowed: Floats, chances: Floats, rises: Floats
) -> None:
    """Add each P_k to `chances`.

    Unless `rises` is empty, add to it the rise of Σ P_j·μ_j if spread k alone becomes narrowed[k].
    """
    arms = len(means)
    best = -math.inf
    anchor = 0
    for k in range(arms):
        best = max(best, means[k])
        if means[k] - _EDGE * spreads[k] > means[anchor] - _EDGE * spreads[anchor]:
            anchor = k
    # Measured from a mean nearby, a spread of 1e-9 around a mean of 1e6 keeps its digits.
    centres = np.empty(arms)
    start = -math.inf
    tied = 0
    for k in range(arms):
        centres[k] = means[k] - means[anchor]
        start = max(start, centres[k] - _EDGE * spreads[k])
    for k in range(arms):
        if spreads[k] == 0 and centres[k] == start:
            tied += 1

    cdfs = np.empty(arms)
    rates = np.empty(arms)
    for x, weight in _grid(centres, spreads, start):
        below = 1.0
        shortfall = 0.0
        for k in range(arms):
            cdfs[k], rates[k] = _cdf_and_rate(x - centres[k], weight, spreads[k])
            if weight == 0 and spreads[k] == 0 and centres[k] == start:
                rates[k] = 1 / tied
            below *= cdfs[k]
            shortfall += rates[k] * (best - means[k])
        for k in range(arms):
            chances[k] += below * rates[k]
        for k in range(len(rises)):
            if spreads[k] > 0:
                cdf, rate = _cdf_and_rate(x - centres[k], weight, narrowed[k])
                after = shortfall + (rate - rates[k]) * (best - means[k])
                rises[k] += below * (shortfall - after * cdf / cdfs[k])


@kernel
def _integrate_rows(
    means: Floats, spreads: Floats, narrowed: Floats, chances: Floats, rises: Floats
) -> None:
    for row in range(len(means)):
        _integrate(means[row], spreads[row], narrowed[row], chances[row], rises[row])


def _integrals(means: Floats, spreads: Floats, narrowed: Floats | None) -> tuple[Floats, Floats]:
    """The chances, and the rises if there are `narrowed` spreads, both by [row, variable]."""
    means, spreads = np.broadcast_arrays(means, spreads)
    means = _as_rows(means)
    spreads = _as_rows(spreads)
    narrower = np.empty((len(means), 0)) if narrowed is None else _as_rows(narrowed)
    chances = np.zeros(means.shape)
    rises = np.zeros(narrower.shape)

    def integrate(first: int) -> None:
        rows = slice(first, first + _ROWS_A_PART)
        _integrate_rows(means[rows], spreads[rows], narrower[rows], chances[rows], rises[rows])

    threads.parallel(integrate, range(0, len(means), _ROWS_A_PART))
    return chances, rises


def _as_rows(array: Floats) -> Floats:
    return np.array(array, float, order="C").reshape(-1, array.shape[-1])


def chances_of_highest(means: Floats, spreads: Floats) -> Floats:
    """P_k along the last axis; the two arguments broadcast against each other."""
    chances, _ = _integrals(means, spreads, None)
    shape = np.broadcast_shapes(np.shape(means), np.shape(spreads))
    return (chances / chances.sum(axis=1, keepdims=True)).reshape(shape)


def rises_on_narrowing(means: Floats, spreads: Floats, narrowed: Floats) -> Floats:
    """How much Σ P_j·μ_j rises if spread k alone narrows, by a factor of √2 at most."""
    _, rises = _integrals(means, spreads, narrowed)
    return rises.reshape(np.shape(means))
