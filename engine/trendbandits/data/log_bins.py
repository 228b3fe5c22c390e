"""A log's pulls gathered by exposure, so that a fit costs the same for any length of log."""

from typing import NamedTuple

import numpy as np

from trendbandits.data.log import Log

_PIECE_ROWS = 1_000_000
_SORTED_FROM = 20  # of either outcome; chance would not put so many in order


class Bins(NamedTuple):
    exposure: np.ndarray  # [bin]: the mean over its pulls
    successes: np.ndarray  # [arm, bin]
    pulls: np.ndarray  # [arm, bin]
    last: int  # the highest exposure

    def of_arm(self, arm: int) -> "Bins":
        seen = self.pulls[arm] > 0
        own = np.ix_([arm], seen)
        return Bins(self.exposure[seen], self.successes[own], self.pulls[own], self.last)


def why_no_order(log: Log) -> str:
    """Why the rows do not tell when each outcome came, if they do not."""
    if not log.in_order:
        return "its rows count successes and failures apart, in no order"
    for arm in range(len(log.names)):
        own = log.arm == arm
        rows = np.count_nonzero(own)
        if rows < 3 and log.successes[arm] + log.failures[arm] > rows:
            return "it has only each arm's totals"
        one_each = log.successes[arm] + log.failures[arm] == rows
        many = min(log.successes[arm], log.failures[arm]) >= _SORTED_FROM
        if one_each and many and np.count_nonzero(np.diff(log.won[own] > 0)) == 1:
            return "its rows are sorted by outcome"
    return ""


def by_exposure(log: Log, even_bins: int = 200) -> Bins:
    """Without a column for it, exposure is the arm's pull number, in the order of the rows."""
    totals = np.add(log.successes, log.failures)
    last = int(totals.max() if log.exposure is None else log.exposure.max())
    # More bins grow from one pull wide, since a trend may change fastest at first.
    spread = [*np.linspace(1, last, even_bins), *np.geomspace(1, last, even_bins // 2)]
    edges = np.unique(np.round(spread))
    successes, pulls = np.zeros((2, len(log.names), edges.size))
    exposure, before = np.zeros(edges.size), np.zeros(len(log.names))
    for first in range(0, log.arm.size, _PIECE_ROWS):
        rows = slice(first, first + _PIECE_ROWS)
        for arm in range(len(log.names)):
            own = log.arm[rows] == arm
            won = log.won[rows][own].astype(float)
            tried = won + log.lost[rows][own]
            if log.exposure is None:  # a row of many pulls stands at the middle one
                at = before[arm] + tried.cumsum() - (tried - 1) / 2
            else:
                at = log.exposure[rows][own]
            before[arm] += tried.sum()
            place = np.searchsorted(edges, at).clip(max=edges.size - 1)
            successes[arm] += np.bincount(place, won, edges.size)
            pulls[arm] += np.bincount(place, tried, edges.size)
            exposure += np.bincount(place, tried * at, edges.size)
    seen = pulls.any(axis=0)
    return Bins(exposure[seen] / pulls.sum(axis=0)[seen], successes[:, seen], pulls[:, seen], last)
