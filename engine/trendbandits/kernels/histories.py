"""The scores of the policies that see only the rewards, and so keep a history of them.

After each of an arm's pulls a history holds running sums and the round. A run's arms share one
array of such rows, and take it page by page, so its size does not grow with arms × rounds.
"""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels.jit import inline, kernel, unsigned

TOTAL, MOMENT, ROUND = range(3)  # Σ reward, Σ n·reward, and when
HISTORY_COLUMNS = 3
PAGE_BITS = 6
PAGE = 1 << PAGE_BITS


class Histories(NamedTuple):
    rows: np.ndarray  # [run, row, column]
    pages: np.ndarray  # [run, arm, n // PAGE], int32: the page's number, less `arm`
    forgotten: np.ndarray  # [run, arm], int32: the pulls before a sliding window


def shapes(runs: int, arms: int, horizon: int) -> tuple[tuple[int, ...], ...]:
    pages = horizon // PAGE + 1
    return (runs, (pages + arms) * PAGE, HISTORY_COLUMNS), (runs, arms, pages), (runs, arms)


def new(runs: int, arms: int, horizon: int) -> Histories:
    rows, pages, forgotten = shapes(runs, arms, horizon)
    return Histories(np.zeros(rows), np.zeros(pages, np.int32), np.zeros(forgotten, np.int32))


@inline
def _row(histories: Histories, run: int, arm: int, n: int) -> int:
    page = arm + histories.pages[unsigned(run), unsigned(arm), unsigned(n >> PAGE_BITS)]
    return (page << PAGE_BITS) + (n & PAGE - 1)


@inline
def _at(histories: Histories, run: int, arm: int, n: int, column: int) -> float:
    return histories.rows[unsigned(run), unsigned(_row(histories, run, arm, n)), unsigned(column)]


@inline
def remember(
    histories: Histories, run: int, arm: int, pulls: np.ndarray, round_: int, reward: float
) -> None:
    """The arm's latest pull, which `pulls` [arm] already counts."""
    n = pulls[arm]
    if n % PAGE == 0:
        taken = pulls.size
        for other in range(pulls.size):
            taken += pulls[other] // PAGE
        histories.pages[run, arm, n // PAGE] = taken - 1 - arm
    row = histories.rows[run, _row(histories, run, arm, n)]
    row[TOTAL] = _at(histories, run, arm, n - 1, TOTAL) + reward
    row[MOMENT] = _at(histories, run, arm, n - 1, MOMENT) + n * reward
    row[ROUND] = round_


@inline
def _total(histories: Histories, run: int, arm: int, n: int, before: int) -> float:
    return _at(histories, run, arm, n, TOTAL) - _at(histories, run, arm, before, TOTAL)


@inline
def _bound(total: float, size: int, level: float) -> float:
    return total / size + math.sqrt(level / size) if size else math.inf


@inline
def window_bound(
    histories: Histories, run: int, arm: int, n: int, first_round: float, level: float
) -> float:
    """The mean of the pulls from `first_round` on, plus its confidence width."""
    before = histories.forgotten[run, arm]
    while before < n and _at(histories, run, arm, before + 1, ROUND) < first_round:
        before += 1
    histories.forgotten[run, arm] = before
    return _bound(_total(histories, run, arm, n, before), n - before, level)


@inline
def least_bound(histories: Histories, run: int, arm: int, n: int, level: float) -> float:
    """The least such bound over all windows that end now."""
    least, size = _bound(_at(histories, run, arm, n, TOTAL), n, level), 1
    while size < n:
        total = _total(histories, run, arm, n, n - size)
        least = min(least, _bound(total, size, level))
        # A longer window's total is no less, so it can win only from the size where this one would.
        root = (math.sqrt(level) + math.sqrt(level + 4 * least * total)) / (2 * least)
        size = max(size + 1, int(root * root)) if root * root < n else n
    return least


@inline
def rising_bound(
    histories: Histories, run: int, arm: int, n: int, round_: int, share: float, level: float
) -> float:
    """A line through the last two windows of `share` of the pulls, carried on to this round."""
    size = int(share * n)
    if size == 0:
        return math.inf
    middle, start, each = n - size, n - 2 * size, 1 / size
    late, early = _total(histories, run, arm, n, middle), _total(histories, run, arm, middle, start)
    moments = _at(histories, run, arm, n, MOMENT) - 2 * _at(histories, run, arm, middle, MOMENT)
    moments += _at(histories, run, arm, start, MOMENT)
    rise = (round_ * (late - early) - moments + size * early) * each
    return (late + rise + (round_ - n + size - 1) * math.sqrt(level * each)) * each


@kernel
def replay(histories: Histories, moves: np.ndarray, rewards: np.ndarray) -> None:
    """A game so far, as run 0."""
    pulls = np.zeros(histories.pages.shape[1], np.int32)
    for t in range(moves.size):
        pulls[moves[t]] += 1
        remember(histories, 0, moves[t], pulls, t + 1, rewards[t])
