"""The best arm's sample mean against the highest of the others (the paper's Figures 1 and 4).

Each density is the exact probability of a narrow bin over its width, so that a spread far below
the width of the plot, or of 0, shows as a spike with the right area.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from trendbandits.gaussian.gain import Arms
from trendbandits.gaussian.quadrature import Floats, chances_of_highest

_BINS = 400
_REACH = 3.2  # standard deviations shown


@dataclass(frozen=True, eq=False)
class Duel:
    x: Floats
    best: Floats  # density of the best arm's sample mean at x
    rival: Floats  # density of the highest other sample mean at x
    margin: Floats
    lead: Floats  # density of best − rival at `margin`; the area above 0 is the best arm's P_k
    rival_mean: float
    rival_sd: float


def _cdf_of_highest(x: Floats, means: Floats, spreads: Floats) -> Floats:
    distance = x[:, None] - means
    z = np.divide(distance, spreads, out=np.where(distance < 0, -np.inf, np.inf), where=spreads > 0)
    return ndtr(z).prod(axis=1)


def _range_of_highest(means: Floats, spreads: Floats) -> Floats:
    return np.array([(means - _REACH * spreads).max(), (means + _REACH * spreads).max()])


def _edges(ends: Floats) -> Floats:
    """Equal bins that cover `ends` and 0 with a margin, with 0 on an edge."""
    low = min(ends.min(), 0)
    high = max(ends.max(), 0)
    width = (high - low or 1) / _BINS
    return width * np.arange(np.floor(low / width) - 10, np.ceil(high / width) + 11)


def duel(arms: Arms, counts: Floats) -> Duel:
    """The densities at `counts`, on axes that depend only on the arms' starting counts."""
    is_best = np.arange(len(arms)) == arms.best
    means = -arms.gaps
    start = arms.spreads(arms.counts)
    spreads = arms.spreads(counts)
    best_range = _range_of_highest(means[is_best], start[is_best])
    rival_range = _range_of_highest(means[~is_best], start[~is_best])

    x = _edges(np.append(best_range, rival_range))
    best = _cdf_of_highest(x, means[is_best], spreads[is_best])
    rival = _cdf_of_highest(x, means[~is_best], spreads[~is_best])
    # The best arm leads by more than m exactly when it would still win with its mean lowered by m.
    margin = _edges(best_range - rival_range[::-1])
    lowered = np.where(is_best, means - margin[:, None], means)
    lead = -chances_of_highest(lowered, spreads)[:, arms.best]  # its CDF, less 1

    rival_mean, rival_sd = _moments_of_highest(means[~is_best], spreads[~is_best])

    def density(cdf: Floats, edges: Floats) -> Floats:
        return np.maximum(np.diff(cdf), 0) / np.diff(edges)

    return Duel(
        x=arms.means.max() + (x[1:] + x[:-1]) / 2,
        best=density(best, x),
        rival=density(rival, x),
        margin=(margin[1:] + margin[:-1]) / 2,
        lead=density(lead, margin),
        rival_mean=arms.means.max() + rival_mean,
        rival_sd=rival_sd,
    )


def _moments_of_highest(means: Floats, spreads: Floats) -> tuple[float, float]:
    """Its mean and standard deviation, on a grid that is fine wherever any variable rises."""
    x = np.unique(means + np.outer(np.linspace(-8, 8, 801), spreads))
    # The chance that it lies nearer to each point than to the next.
    shares = np.diff(_cdf_of_highest((x[1:] + x[:-1]) / 2, means, spreads), prepend=0, append=1)
    mean = shares @ x
    return float(mean), float(np.sqrt(shares @ (x - mean) ** 2))
