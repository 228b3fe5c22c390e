"""How a survey of errors cuts the rounds into segments, so that it fits in memory.

Masses run forwards and values backwards, and an error needs both in the same stage. All stages of
either would not fit. So only those between segments are kept, as checkpoints, and from those any
segment can be computed again in full.
"""

import math
from itertools import pairwise

import numpy as np

from trendbandits.backends import induction
from trendbandits.kernels import counting
from trendbandits.model.bandit import Bandit

_SMALLEST_SEGMENT = 1e6  # states


def stage_lengths(bandit: Bandit) -> np.ndarray:
    """The places in each stage in which a choice is made."""
    return counting.stage_lengths(bandit.kinds, bandit.horizon - 1)


def first_blocks(bandit: Bandit) -> list[int]:
    """Where each of those stages begins if their blocks lie end to end, and where the last ends."""
    counts = counting.blocks_per_stage(bandit.kinds, bandit.horizon - 1).astype(int)
    return np.cumulative_sum(counts, include_initial=True).tolist()


def segments(bandit: Bandit) -> list[range]:
    """Ranges of stages of about equal size, so that one is as large as all the checkpoints."""
    lengths = stage_lengths(bandit)
    size = max(_SMALLEST_SEGMENT, math.sqrt(lengths.sum()) * math.sqrt(lengths[-1]))
    segments_after = (lengths.sum() - lengths.cumsum()) // size
    starts = np.flatnonzero(np.diff(segments_after, prepend=np.inf)).tolist()
    return [range(start, stop) for start, stop in pairwise([*starts, bandit.horizon])]


def largest(bandit: Bandit) -> float:
    """The places in the largest segment, with the stage after it."""
    lengths = stage_lengths(bandit)
    return float(max(lengths[part.start : part.stop + 1].sum() for part in segments(bandit)))


def checkpoint_bytes(bandit: Bandit) -> float:
    """The memory of the checkpoints' masses and values."""
    lengths = stage_lengths(bandit)
    return 2 * counting.VALUE_BYTES * float(sum(lengths[part.start] for part in segments(bandit)))


def working_bytes(bandit: Bandit) -> float:
    """The memory of a whole survey."""
    if math.isinf(stage_lengths(bandit)[-1]):
        return math.inf
    one_segment = 2 * counting.VALUE_BYTES * largest(bandit)
    return one_segment + checkpoint_bytes(bandit) + induction.stages_bytes(bandit)
