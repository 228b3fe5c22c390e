"""A Beta density as points to draw."""

from math import lgamma, sqrt

import numpy as np

_MARGIN = 0.004  # keeps clear of the poles at 0 and 1


def density(alpha: float, beta: float) -> tuple[np.ndarray, np.ndarray]:
    """From 0 to 1, with enough points in the peak however narrow it is."""
    mean = alpha / (alpha + beta)
    peak = mean + sqrt(mean * (1 - mean) / (alpha + beta + 1)) * np.linspace(-6, 6, 61)
    x = np.union1d(np.linspace(0, 1, 51), peak.clip(0, 1))
    at = x.clip(_MARGIN if alpha < 1 else 1e-15, 1 - (_MARGIN if beta < 1 else 1e-15))
    scale = lgamma(alpha + beta) - lgamma(alpha) - lgamma(beta)
    return x, np.exp(scale + (alpha - 1) * np.log(at) + (beta - 1) * np.log1p(-at))
