"""How many blocks and states the stages hold, without building them."""

from collections import Counter
from functools import lru_cache
from math import factorial, prod

import numpy as np

from trendbandits.kernels.blocks import PADDING
from trendbandits.model.bandit import Kinds

_BEYOND_ANY_MACHINE = 1e13  # states in one stage
_LONGEST = 10_000  # rounds; past that two arms are beyond any machine, and counting is slow
_TABLE_BYTES = 2 * (4 + 8) + 5  # for each block and arm, of a step and the stage after it


def states_per_stage(kinds: Kinds, horizon: int) -> np.ndarray:
    """The stored states after 0 … horizon pulls."""
    return _count(kinds, horizon, by_states=True)


def blocks_per_stage(kinds: Kinds, horizon: int) -> np.ndarray:
    return _count(kinds, horizon, by_states=False)


def stage_lengths(kinds: Kinds, horizon: int) -> np.ndarray:
    """The places in each stage's array, with room for a vector past its end."""
    return states_per_stage(kinds, horizon) + PADDING * (blocks_per_stage(kinds, horizon) + 1)


def two_stages_bytes(kinds: Kinds, pulls: int) -> float:
    """The memory for a double in each state of a stage and of the one before, with the tables."""
    blocks = blocks_per_stage(kinds, pulls)[-1]
    doubles = states_per_stage(kinds, pulls)[-2:].sum() + 2 * PADDING * blocks
    return float(8 * doubles + _TABLE_BYTES * len(kinds) * blocks)


@lru_cache(maxsize=64)
def _count(kinds: Kinds, horizon: int, by_states: bool) -> np.ndarray:
    sizes = Counter(kinds).values()
    unfolded = np.ones(horizon + 1)
    for _ in range(len(kinds) * (1 + by_states) - 1):
        unfolded = np.cumsum(unfolded)
    at_least = np.maximum(1, unfolded / float(prod(map(factorial, sizes))))
    if max(sizes) == 1 or at_least[-1] > _BEYOND_ANY_MACHINE or horizon > _LONGEST:
        return at_least
    total = np.ones(1)
    for size in sizes:
        # ways[j, t]: multisets of j counts that add up to t, each weighted by its block's size
        ways = np.zeros((size + 1, horizon + 1))
        ways[0, 0] = 1
        for count in range(horizon + 1):
            for j in range(size):
                ways[j + 1, count:] += (count + 1) ** by_states * ways[j, : horizon + 1 - count]
        total = np.convolve(total, ways[size])[: horizon + 1]
    return total
