"""Normal noise from uniform draws, by Acklam's rational forms of the inverse distribution function.

Their relative error is about 1e-9. One uniform draw gives one normal draw, so a pull meets the same
noise under every policy. Results rest on these numbers, so none may ever change.
"""

import math

import numpy as np

from trendbandits.kernels.jit import inline, subroutine, unsigned

_TAIL = 0.02425
_HALF_A_STEP = 2.0**-54  # of the uniform draws, which may be 0


@inline
def quantile(level: float) -> float:
    return tail(level) if in_a_tail(level) else centre(level)


@inline
def fill(levels: np.ndarray, out: np.ndarray, places: np.ndarray) -> None:
    """The `quantile` of each level. The tails are listed in `places`, since a branch is slower."""
    for i in range(unsigned(levels.size)):
        out[i] = centre(levels[i])
    count = unsigned(0)
    for i in range(unsigned(levels.size)):
        places[count] = i
        count += unsigned(in_a_tail(levels[i]))
    for k in range(count):
        out[places[k]] = tail(levels[places[k]])


@inline
def in_a_tail(level: float) -> bool:
    return abs(level - 0.5) > 0.5 - _TAIL


@inline
def centre(level: float) -> float:
    """It takes no branch, so a loop of it works on vectors."""
    q = level - 0.5
    r = q * q
    above = (-39.69683028665376 * r + 220.9460984245205) * r - 275.9285104469687
    above = ((above * r + 138.3577518672690) * r - 30.66479806614716) * r + 2.506628277459239
    below = (-54.47609879822406 * r + 161.5858368580409) * r - 155.6989798598866
    below = ((below * r + 66.80131188771972) * r - 13.28068155288572) * r + 1
    return q * above / below


@subroutine
def tail(level: float) -> float:
    q = math.sqrt(-2 * math.log(max(min(level, 1 - level), _HALF_A_STEP)))
    above = (-0.007784894002430293 * q - 0.3223964580411365) * q - 2.400758277161838
    above = ((above * q - 2.549732539343734) * q + 4.374664141464968) * q + 2.938163982698783
    below = (0.007784695709041462 * q + 0.3224671290700398) * q + 2.445134137142996
    below = (below * q + 3.754408661907416) * q + 1
    return above / below if level < 0.5 else -above / below
