"""This machine's speed against the one that the estimates' rates were fitted on."""

import statistics
import timeit
from functools import cache

import numpy as np

from trendbandits.runtime import rates

_DRAWS = 100_000


@cache
def slowness() -> float:
    """What nominal seconds are multiplied by before a user sees them.

    The probe is scalar, needs no compiling, and is short enough to fit between other jobs' turns.
    """
    generator = np.random.default_rng(0)
    draws = np.empty(_DRAWS)
    taken = timeit.repeat(lambda: generator.standard_normal(out=draws), number=1, repeat=15)
    nominal = (rates.NORMAL_DRAW * _DRAWS).seconds()
    return float(np.clip(statistics.median(taken) / nominal, 0.25, 4))
