"""The scores of the policies that see only the rewards, and so keep a history of them.

A history is [n, column] for one arm: running sums after its n-th pull, and that pull's round.
"""

import math

import numpy as np

from trendbandits.kernels.jit import inline, unsigned

TOTAL, MOMENT, ROUND = range(3)  # Σ reward, Σ n·reward, and when
HISTORY_COLUMNS = 3


@inline
def remember(history: np.ndarray, n: int, round_: int, reward: float) -> None:
    history[n, TOTAL] = history[n - 1, TOTAL] + reward
    history[n, MOMENT] = history[n - 1, MOMENT] + n * reward
    history[n, ROUND] = round_


@inline
def forgotten(history: np.ndarray, n: int, so_far: int, first_round: float) -> int:
    """How many pulls came before `first_round`, given that `so_far` did."""
    while so_far < n and history[unsigned(so_far + 1), ROUND] < first_round:
        so_far += 1
    return so_far


@inline
def window_bound(history: np.ndarray, n: int, before: int, level: float) -> float:
    """The mean of the pulls after the first `before`, plus its confidence width."""
    if n == before:
        return math.inf
    total = history[unsigned(n), TOTAL] - history[unsigned(before), TOTAL]
    return total / (n - before) + math.sqrt(level / (n - before))


@inline
def least_bound(history: np.ndarray, n: int, level: float) -> float:
    """The least `window_bound` over all windows that end now."""
    least, size = window_bound(history, n, 0, level), 1
    while size < n:
        least = min(least, window_bound(history, n, n - size, level))
        total = history[unsigned(n), TOTAL] - history[unsigned(n - size), TOTAL]
        # A longer window's total is no less, so it can win only from the size where this one would.
        root = (math.sqrt(level) + math.sqrt(level + 4 * least * total)) / (2 * least)
        size = max(size + 1, int(root * root)) if root * root < n else n
    return least


@inline
def rising_bound(history: np.ndarray, n: int, round_: int, share: float, level: float) -> float:
    """A line through the last two windows of `share` of the pulls, carried on to this round."""
    size = int(share * n)
    if size == 0:
        return math.inf
    now, middle, start = unsigned(n), unsigned(n - size), unsigned(n - 2 * size)
    late = history[now, TOTAL] - history[middle, TOTAL]
    early = history[middle, TOTAL] - history[start, TOTAL]
    moments = history[now, MOMENT] - 2 * history[middle, MOMENT] + history[start, MOMENT]
    each = 1 / size
    rise = (round_ * (late - early) - moments + size * early) * each
    return (late + rise + (round_ - n + size - 1) * math.sqrt(level * each)) * each
