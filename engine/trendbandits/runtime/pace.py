"""This machine's speed against the one that the estimates' rates were fitted on."""

import statistics
import timeit
from functools import cache

import numpy as np

_DRAWS = 100_000
_NOMINAL_SECONDS = 1.0e-3


@cache
def slowness() -> float:
    """What nominal seconds are multiplied by before a user sees them.

    The probe is scalar, needs no compiling, and is short enough to fit between other jobs' turns.
    """
    generator, draws = np.random.default_rng(0), np.empty(_DRAWS)
    taken = timeit.repeat(lambda: generator.standard_normal(out=draws), number=1, repeat=15)
    return float(np.clip(statistics.median(taken) / _NOMINAL_SECONDS, 0.25, 4))
