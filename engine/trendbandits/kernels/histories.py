"""The scores of the policies that see only the rewards, and so keep a history of them.

After each of an arm's pulls a history holds running sums and the round. A run's arms share one
array of such rows, and take it page by page, so its size does not grow with arms × rounds. Arm a
starts with page a.
"""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels.jit import inline, kernel, unsigned

TOTAL, MOMENT, ROUND = range(3)  # the columns: Σ reward, Σ n·reward, and when
HISTORY_COLUMNS = 3
PAGE_BITS = 6
PAGE = 1 << PAGE_BITS


class Histories(NamedTuple):
    rows: np.ndarray  # [run, row, column]
    pages: np.ndarray  # [run, arm, n // PAGE], int32: the page's number less `arm`, so first 0
    forgotten: np.ndarray  # [run, arm], int32: the pulls before a sliding window


class ArmHistory(NamedTuple):
    """One arm's history in one run."""

    of: Histories
    run: int
    arm: int


def layout(runs: int, arms: int, horizon: int) -> dict[str, tuple[tuple[int, ...], type]]:
    """The shape and type of each field of `Histories`."""
    pages = horizon // PAGE + 1
    return {
        "rows": ((runs, (pages + arms) * PAGE, HISTORY_COLUMNS), np.float64),
        "pages": ((runs, arms, pages), np.int32),
        "forgotten": ((runs, arms), np.int32),
    }


def new(runs: int, arms: int, horizon: int) -> Histories:
    fields = layout(runs, arms, horizon).values()
    return Histories._make(np.zeros(shape, dtype) for shape, dtype in fields)


def bytes_a_run(arms: int, horizon: int) -> int:
    """The size of a run's rows and pages."""
    fields = layout(1, arms, horizon)
    return sum(
        math.prod(shape) * np.dtype(dtype).itemsize
        for shape, dtype in (fields["rows"], fields["pages"])
    )


@inline
def _row(history: ArmHistory, n: int) -> int:
    histories, run, arm = history
    page = arm + histories.pages[unsigned(run), unsigned(arm), unsigned(n >> PAGE_BITS)]
    return (page << PAGE_BITS) + (n & (PAGE - 1))


@inline
def _at(history: ArmHistory, n: int, column: int) -> float:
    """A column's value after the arm's n-th pull."""
    return history.of.rows[unsigned(history.run), unsigned(_row(history, n)), unsigned(column)]


@inline
def _total(history: ArmHistory, before: int, n: int) -> float:
    """The rewards of the pulls after the first `before`, up to the n-th."""
    return _at(history, n, TOTAL) - _at(history, before, TOTAL)


@inline
def remember(history: ArmHistory, pulls: np.ndarray, round_: int, reward: float) -> None:
    """Add the arm's latest pull, which `pulls` [arm] already counts."""
    histories, run, arm = history
    n = pulls[arm]
    if n % PAGE == 0:
        pages_taken = pulls.size
        for other in range(pulls.size):
            pages_taken += pulls[other] // PAGE
        histories.pages[run, arm, n // PAGE] = pages_taken - 1 - arm
    row = histories.rows[run, _row(history, n)]
    row[TOTAL] = _at(history, n - 1, TOTAL) + reward
    row[MOMENT] = _at(history, n - 1, MOMENT) + n * reward
    row[ROUND] = round_


@inline
def _bound(total: float, size: int, level: float) -> float:
    return total / size + math.sqrt(level / size) if size else math.inf


@inline
def window_bound(history: ArmHistory, n: int, first_round: float, level: float) -> float:
    """The mean of the pulls from `first_round` on, plus its confidence width."""
    histories, run, arm = history
    before = histories.forgotten[run, arm]
    while before < n and _at(history, before + 1, ROUND) < first_round:
        before += 1
    histories.forgotten[run, arm] = before
    return _bound(_total(history, before, n), n - before, level)


@inline
def least_bound(history: ArmHistory, n: int, level: float) -> float:
    """The least such bound over all windows that end now."""
    least = _bound(_at(history, n, TOTAL), n, level)
    size = 1
    while size < n:
        total = _total(history, n - size, n)
        least = min(least, _bound(total, size, level))
        # A longer window's total is no less, so it can win only from the size where this one would.
        root = (math.sqrt(level) + math.sqrt(level + 4 * least * total)) / (2 * least)
        size = max(size + 1, int(root * root)) if root * root < n else n
    return least


@inline
def rising_bound(history: ArmHistory, n: int, round_: int, share: float, level: float) -> float:
    """A line through the last two windows of `share` of the pulls, carried on to this round."""
    size = int(share * n)
    if size == 0:
        return math.inf
    middle = n - size
    start = n - 2 * size
    each = 1 / size
    late = _total(history, middle, n)
    early = _total(history, start, middle)
    moments = _at(history, n, MOMENT) - 2 * _at(history, middle, MOMENT)
    moments += _at(history, start, MOMENT)
    rise = (round_ * (late - early) - moments + size * early) * each
    width = (round_ - n + size - 1) * math.sqrt(level * each)
    return (late + rise + width) * each


@kernel
def replay(histories: Histories, moves: np.ndarray, rewards: np.ndarray) -> None:
    """Enter a game so far as run 0."""
    pulls = np.zeros(histories.pages.shape[1], np.int32)
    for played in range(moves.size):
        pulls[moves[played]] += 1
        remember(ArmHistory(histories, 0, moves[played]), pulls, played + 1, rewards[played])
