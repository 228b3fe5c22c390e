"""How many blocks and states the stages hold, without building them.

Counts are floats, and infinite where they overflow.
"""

from collections import Counter
from functools import lru_cache
from math import factorial, prod

import numpy as np

from trendbandits.kernels.blocks import PADDING
from trendbandits.model.bandit import Kinds

VALUE_BYTES = 8  # of a state's value or mass
_BEYOND_ANY_MACHINE = 1e13  # states in one stage
_LONGEST = 10_000  # rounds; past that two arms are beyond any machine, and counting is slow
# For each block and arm: a count and a stride in each of two stages, a twin and a successor.
_TABLE_BYTES = 2 * (4 + 8) + 1 + 4
_MOST_COUNTED = 1e290  # so that sums and small multiples of a finite count stay finite


def states_per_stage(kinds: Kinds, horizon: int) -> np.ndarray:
    """The stored states after 0 … horizon pulls."""
    return _count(kinds, horizon, by_states=True)


def blocks_per_stage(kinds: Kinds, horizon: int) -> np.ndarray:
    return _count(kinds, horizon, by_states=False)


def states_up_to(kinds: Kinds, pulls: int) -> float:
    """The stored states of all stages up to this one."""
    return float(states_per_stage(kinds, pulls).sum())


def blocks_up_to(kinds: Kinds, pulls: int) -> float:
    return float(blocks_per_stage(kinds, pulls).sum())


def stage_lengths(kinds: Kinds, horizon: int) -> np.ndarray:
    """The places in each stage's array, with room for a vector past its end."""
    return states_per_stage(kinds, horizon) + PADDING * (blocks_per_stage(kinds, horizon) + 1)


def two_stages_bytes(kinds: Kinds, pulls: int) -> float:
    """The memory for a value in each state of a stage and of the one before, with the tables."""
    blocks = blocks_per_stage(kinds, pulls)[-1]
    places = states_per_stage(kinds, pulls)[-2:].sum() + 2 * PADDING * blocks
    return float(VALUE_BYTES * places + _TABLE_BYTES * len(kinds) * blocks)


@lru_cache(maxsize=64)
def _count(kinds: Kinds, horizon: int, by_states: bool) -> np.ndarray:
    """Exact where a machine could hold the stages, and otherwise a lower bound."""
    sizes = Counter(kinds).values()
    # A block is a split of the pulls among the arms, and a state among successes and failures too.
    parts = 2 * len(kinds) if by_states else len(kinds)
    unfolded = np.ones(horizon + 1)
    with np.errstate(over="ignore"):
        for _ in range(parts - 1):
            unfolded = np.cumsum(unfolded)
    at_least = np.maximum(1, unfolded / float(prod(map(factorial, sizes))))
    at_least[at_least > _MOST_COUNTED] = np.inf
    if max(sizes) == 1 or at_least[-1] > _BEYOND_ANY_MACHINE or horizon > _LONGEST:
        return at_least
    total = np.ones(1)
    for size in sizes:
        total = np.convolve(total, _count_one_kind(size, horizon, by_states))[: horizon + 1]
    return total


def _count_one_kind(arms: int, horizon: int, by_states: bool) -> np.ndarray:
    # ways[j, t]: the multisets of j counts that add up to t, each weighted by its block's size
    ways = np.zeros((arms + 1, horizon + 1))
    ways[0, 0] = 1
    for count in range(horizon + 1):
        weight = count + 1 if by_states else 1
        for j in range(arms):
            ways[j + 1, count:] += weight * ways[j, : horizon + 1 - count]
    return ways[arms]
