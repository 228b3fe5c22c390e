"""A log's rows gathered into tallies, so that a fit or advice costs the same for any length.

A tally holds one arm's pulls in one period and one bin of places on the trend. The periods are
the log's own days where it has them, and else equal parts of it.
"""

from typing import Any, NamedTuple

import numpy as np

from trendbandits.model.tallies import AmountTally, Tally

_OWN_PERIODS = 60  # more days than this are merged
_EQUAL_PERIODS = 20
_FEWEST_DAYS = 4  # a shorter log is cut into equal parts, if its times allow
_PIECE_ROWS = 1_000_000
_DIGITS = 8  # of an amount's total, so that a link stays short


class Pulls(NamedTuple):
    """A log's rows, as `Log` describes them."""

    arms: int
    arm: np.ndarray
    won: np.ndarray
    lost: np.ndarray
    time: np.ndarray | None
    exposure: np.ndarray | None
    by_user: bool
    amounts: np.ndarray | None  # then the tallies are `AmountTally`s


def in_detail(rows: Pulls) -> list[list[Any]]:
    """For a fit."""
    if rows.exposure is None:
        return _by_pull(rows, bins=np.clip(2_000 // rows.arms, 60, 300), periods=_OWN_PERIODS)
    return _by_exposure(rows, bins=100, periods=np.clip(120 // rows.arms, 10, 30))


def in_brief(rows: Pulls) -> list[list[Any]]:
    """Few enough for a link."""
    each = max(600 // rows.arms, 16)
    if rows.exposure is None:
        return _by_pull(rows, bins=min(each // 2, 150), periods=min(each * 3 // 4, _OWN_PERIODS))
    bins = min(each // 4, 20) if rows.time is not None else min(each, 60)
    return _by_exposure(rows, bins=bins, periods=min(each // bins, _EQUAL_PERIODS))


def _bin_starts(first: int, last: int, bins: int) -> np.ndarray:
    """A third of the bins grow from one place wide, since a trend may change fastest at first."""
    if last - first < bins:
        return np.arange(first, last + 1)
    even = np.linspace(first, last + 1, bins * 2 // 3, endpoint=False)
    growing = first - 1 + np.geomspace(1, last - first + 2, bins // 3, endpoint=False)
    return np.unique(np.concatenate([even, growing]).round())


def _period_starts(time: np.ndarray, most: int) -> np.ndarray:
    """`time` is in order."""
    last_of_each = np.flatnonzero(np.diff(time))
    if last_of_each.size < most:
        return np.append(time[0], time[last_of_each + 1])
    days = np.floor(time)
    days = np.append(days[0], days[np.flatnonzero(np.diff(days)) + 1])
    if _FEWEST_DAYS <= days.size <= most:
        return days
    if days.size > most:
        return days[:: -(-days.size // most)]
    parts = min(most, _EQUAL_PERIODS)
    return np.unique(time[np.arange(parts) * time.size // parts])


class _Clock:
    """Tells in which period each row lies. Without times, the order of the rows stands in."""

    def __init__(self, rows: Pulls, most: int) -> None:
        self._rows = rows
        if rows.time is not None:
            self.starts = _period_starts(rows.time, most)
            return
        counts = np.array([np.count_nonzero(rows.arm == k) for k in range(rows.arms)])
        counts = counts[counts > 0]
        # Arms that are listed one after the other, or with a row a day, ran side by side.
        in_blocks = np.count_nonzero(np.diff(rows.arm)) == counts.size - 1
        self._side_by_side = in_blocks or (counts == counts[:1]).all()
        longest = int(counts.max(initial=1))
        a_row_a_day = rows.lost.max(initial=0) > 1 and longest <= most
        parts = longest if a_row_a_day else min(most, _EQUAL_PERIODS)
        self.starts = np.arange(parts) / parts

    def of_arm(self, own: np.ndarray) -> np.ndarray:
        """The time of each of an arm's rows, given their places in the log."""
        if self._rows.time is not None:
            return self._rows.time[own]
        if self._side_by_side:
            return (np.arange(own.size) + 0.5) / own.size
        return (own + 0.5) / self._rows.arm.size


def _by_pull(rows: Pulls, bins: int, periods: int) -> list[list[Any]]:
    """The place on the trend is the arm's own pull number."""
    clock = _Clock(rows, periods)
    every: list[list[Any]] = []
    for arm in range(rows.arms):
        own = np.flatnonzero(rows.arm == arm)
        if not own.size:
            every.append([])
            continue
        time = clock.of_arm(own)
        won = rows.won[own]
        pulls_so_far = np.add(won, rows.lost[own], dtype=np.int64)
        np.cumsum(pulls_so_far, out=pulls_so_far)
        bin_rows = np.searchsorted(pulls_so_far, _bin_starts(1, max(pulls_so_far[-1], 1), bins))
        # Rows of the same time stay together, so that their order does not matter.
        start_times = np.append(time[bin_rows.clip(max=own.size - 1)], clock.starts)
        starts = np.unique(np.searchsorted(time, start_times))
        starts = starts[starts < own.size]
        lasts = pulls_so_far[np.append(starts[1:], own.size) - 1]
        pulls = np.diff(lasts, prepend=0)
        period = np.searchsorted(clock.starts, time[starts], side="right") - 1
        outcomes = won if rows.amounts is None else rows.amounts[own]
        totals = np.add.reduceat(outcomes, starts, dtype=float)
        table = np.column_stack([period, lasts - pulls + 1, lasts, pulls, totals])
        every.append(_tallies(table[pulls > 0], rows))
    return every


def _tallies(table: np.ndarray, rows: Pulls) -> list[Any]:
    """One for each row of the table."""
    if rows.amounts is None:
        return [Tally(*numbers) for numbers in table.astype(np.int64).tolist()]
    pairs = zip(table[:, :4].astype(np.int64).tolist(), table[:, 4], strict=True)
    return [AmountTally._make([*counts, float(f"{total:.{_DIGITS}g}")]) for counts, total in pairs]


def _by_exposure(rows: Pulls, bins: int, periods: int) -> list[list[Any]]:
    """The place on the trend is the user's view. Without times there is one period."""
    import pandas as pd

    assert rows.exposure is not None
    bin_starts = _bin_starts(int(rows.exposure.min()), int(rows.exposure.max()), bins)
    period_starts = None if rows.time is None else _period_starts(rows.time, periods)
    keys = ["arm", "period", "bin"]
    how = {"first": "min", "last": "max", "pulls": "sum", "successes": "sum"}
    parts = []
    for start in range(0, rows.arm.size, _PIECE_ROWS):
        piece = slice(start, start + _PIECE_ROWS)
        first = rows.exposure[piece].astype(np.int64)
        pulls = np.add(rows.won[piece], rows.lost[piece], dtype=np.int64)
        part = pd.DataFrame({"arm": rows.arm[piece], "period": 0, "first": first, "pulls": pulls})
        part["last"] = first + pulls - 1 if rows.by_user else first
        outcomes = rows.won if rows.amounts is None else rows.amounts
        part["successes"] = outcomes[piece].astype(float)
        part["bin"] = np.searchsorted(bin_starts, (first + part["last"]) // 2, side="right")
        if rows.time is not None and period_starts is not None:
            part["period"] = np.searchsorted(period_starts, rows.time[piece], side="right") - 1
        parts.append(part[pulls > 0].groupby(keys).agg(how))
    table = pd.concat(parts).groupby(keys).agg(how).reset_index()
    return [
        _tallies(own.to_numpy(float), rows)
        for own in (table.loc[table["arm"] == k, list(Tally._fields)] for k in range(rows.arms))
    ]
