"""The scores of the policies that see only the rewards, and so keep a history of them.

After each of an arm's pulls a history holds running sums and the round. A run's arms share one
array of such rows, and take it page by page, so its size does not grow with arms × rounds. Arm a
starts with page a.
"""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels.jit import inline, kernel, signed, subroutine, unsigned

TOTAL, MOMENT, ROUND = range(3)  # the columns: Σ reward, Σ n·reward, and when
HISTORY_COLUMNS = 3
# `least_bound` needs only the totals. Over the other columns it writes a hull, a corner a row.
CORNER_TOTAL = MOMENT
CORNER_PULLS = ROUND
SHORT_HULL = 48  # corners; trying all of so few is faster than searching among them
PAGE_BITS = 6
PAGE = 1 << PAGE_BITS


class Histories(NamedTuple):
    rows: np.ndarray  # [run, row, column]
    pages: np.ndarray  # [run, arm, n // PAGE], int32: the page's number less `arm`, so first 0
    cursors: np.ndarray  # [run, arm], int32: the pulls before a sliding window, or a last corner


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
        "cursors": ((runs, arms), np.int32),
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
def _bound(total: float, size: float, level: float) -> float:
    return total / size + math.sqrt(level / size) if size else math.inf


@inline
def window_bound(history: ArmHistory, n: int, first_round: float, level: float) -> float:
    """The mean of the pulls from `first_round` on, plus its confidence width."""
    histories, run, arm = history
    before = histories.cursors[run, arm]
    while before < n and _at(history, before + 1, ROUND) < first_round:
        before += 1
    histories.cursors[run, arm] = before
    return _bound(_total(history, before, n), n - before, level)


@inline
def _corner(history: ArmHistory, corner: int) -> tuple[float, float]:
    """Its pulls and its total."""
    return _at(history, corner, CORNER_PULLS), _at(history, corner, CORNER_TOTAL)


@inline
def _extend_hull(history: ArmHistory, n: int) -> int:
    """Find the upper hull of the points (j, total after j pulls) for j < n, and its last corner."""
    histories, run, arm = history
    last = signed(histories.cursors[run, arm])
    for new in range(signed(_at(history, last, CORNER_PULLS)) + 1, n):
        new_total = _at(history, new, TOTAL)
        while last:
            pulls, total = _corner(history, last)
            pulls_before, total_before = _corner(history, last - 1)
            rise_before = (total - total_before) * (new - pulls)
            if rise_before > (new_total - total) * (pulls - pulls_before):
                break
            last -= 1
        last += 1
        row = histories.rows[run, _row(history, last)]
        row[CORNER_PULLS] = new
        row[CORNER_TOTAL] = new_total
    histories.cursors[run, arm] = last
    return last


@inline
def _bound_from(history: ArmHistory, corner: int, n: int, level: float) -> float:
    """The bound of the window that starts at a corner."""
    pulls, total = _corner(history, corner)
    return _bound(_at(history, n, TOTAL) - total, n - pulls, level)


@inline
def least_bound(history: ArmHistory, n: int, level: float) -> float:
    """The least such bound over all windows that end now.

    A window of h pulls has a bound below λ if total + √(level·h) − λ·h < 0. That is concave in the
    point where the window starts, so the best starts at a corner of the hull, which has few.
    """
    last = _extend_hull(history, n)
    if last >= SHORT_HULL:
        return _search_hull(history, last, n, level)
    least = math.inf
    for corner in range(last + 1):
        least = min(least, _bound_from(history, corner, n, level))
    return least


@subroutine
def _search_hull(history: ArmHistory, last: int, n: int, level: float) -> float:
    """`least_bound` for rewards that fall with little noise, which make most points corners."""
    # Bisection finds a bound that is lower than its neighbours', and is usually the least.
    low = 0
    high = last
    while low < high:
        middle = (low + high) // 2
        if _bound_from(history, middle + 1, n, level) < _bound_from(history, middle, n, level):
            low = middle + 1
        else:
            high = middle
    least = min(_bound_from(history, low, n, level), _bound_from(history, last, n, level))

    # Earlier corners lie below the line of an edge. So if a window would not win from a point on
    # that line, then none wins that starts between there and the edge.
    corner = last
    leap = 1
    while corner:
        pulls, total = _corner(history, corner)
        pulls_before, total_before = _corner(history, corner - 1)
        landing = max(corner - leap, 0)
        start = _at(history, landing, CORNER_PULLS)
        on_the_line = total - (pulls - start) * (total - total_before) / (pulls - pulls_before)
        if leap > 1 and _bound(_at(history, n, TOTAL) - on_the_line, n - start, level) < least:
            leap //= 2
            continue
        corner = landing
        least = min(least, _bound_from(history, corner, n, level))
        leap *= 2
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
