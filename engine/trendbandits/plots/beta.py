"""A Beta density as points to draw."""

from math import lgamma, sqrt

import numpy as np

_CLEAR_OF_A_POLE = 0.004
_CLEAR_OF_AN_END = 1e-15


def density(alpha: float, beta: float) -> tuple[np.ndarray, np.ndarray]:
    """Points from 0 to 1, and the density there. Enough lie in the peak, however narrow."""
    mean = alpha / (alpha + beta)
    sd = sqrt(mean * (1 - mean) / (alpha + beta + 1))
    peak = mean + sd * np.linspace(-6, 6, 61)
    x = np.union1d(np.linspace(0, 1, 51), peak.clip(0, 1))
    lowest = _CLEAR_OF_A_POLE if alpha < 1 else _CLEAR_OF_AN_END
    highest = 1 - (_CLEAR_OF_A_POLE if beta < 1 else _CLEAR_OF_AN_END)
    at = x.clip(lowest, highest)
    scale = lgamma(alpha + beta) - lgamma(alpha) - lgamma(beta)
    return x, np.exp(scale + (alpha - 1) * np.log(at) + (beta - 1) * np.log1p(-at))
