"""Rows that are the sum or the mean of the others, whatever they are called.

Data can be so by chance or by design: the middle of 1, 2, 3 is the mean of the rest. So a row that
nothing else marks out counts as a summary only if such a match would be a rare accident.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_RARE = 1e-3
_MOST_DECIMALS = 9
_LOOSEST = 0.02  # a marked row may be rounded, but by no more than this share
_MOST_MATCHES = 20  # more rows than this are at the mean of a table that is nearly flat


class Suspects(NamedTuple):
    """By row."""

    possible: np.ndarray  # it could be a summary
    marked: np.ndarray  # it can hardly be data, so any match will do


def find(values: np.ndarray, suspects: Suspects) -> dict[int, str]:
    """The rows of `values` that are a "sum" or a "mean". NaN is a missing cell."""
    rows = np.arange(len(values))
    for row, kind in _matches(values, rows, suspects):
        return {row: kind}
    if len(values) < 4:
        return {}
    # A sum and a mean together spoil each other's match.
    largest = int(np.nansum(values, axis=1).argmax())
    any_row = Suspects(suspects.possible, suspects.possible | suspects.marked)
    for row, kind in _matches(values, rows[rows != largest], any_row):
        if kind == "mean" and (largest, "sum") in _matches(values, rows[rows != row], suspects):
            return {largest: "sum", row: "mean"}
    return {}


def _matches(values: np.ndarray, rows: np.ndarray, suspects: Suspects) -> Iterator[tuple[int, str]]:
    """Among these rows."""
    own = values[rows]
    given = ~np.isnan(own)
    marked = suspects.marked[rows]
    others = given.sum(axis=0) - 1
    sums = np.nansum(own, axis=0) - own
    rounding = _rounding(own)
    for kind, expected, slack in (
        ("sum", sums, np.where(marked[:, None], rounding, 0)),
        ("mean", sums / np.maximum(others, 1), rounding),
    ):
        close = abs(own - expected) <= slack + 1e-9 * abs(expected)
        matching = (close | ~given).all(axis=1) & given.any(axis=1)
        for k in np.flatnonzero(matching & (marked | suspects.possible[rows]))[:_MOST_MATCHES]:
            rest = np.nan_to_num(np.delete(own, k, axis=0)[:, given[k]])
            if marked[k] or not _could_be_data(own[k, given[k]], rest, kind):
                yield int(rows[k]), kind


def _could_be_data(row: np.ndarray, others: np.ndarray, kind: str) -> bool:
    if len(others) < 2 or (others == others[0]).all():
        return True
    ordered = np.sort(np.vstack([others, row]), axis=0)
    if kind == "sum":
        return bool(np.allclose(np.diff(ordered, 2, axis=0), 0))  # as 1, 2, 3 are
    if len(others) > 2 and np.allclose(ordered + ordered[::-1], 2 * row):
        return True
    distinct = np.unique(ordered, axis=1)
    steps = np.gcd.reduce(np.round(distinct / _last_digit(distinct).min()).astype(np.int64))
    spread = np.sqrt(2 * np.pi) * distinct.std(axis=0) / _last_digit(distinct).min()
    by_chance = np.prod(np.where(spread > steps, steps / np.maximum(spread, 1), 1))
    return bool(len(ordered) * by_chance > _RARE)


def _last_digit(values: np.ndarray) -> np.ndarray:
    """The place of each value's last decimal, such as 0.01 for 1.25, and 1 for a whole number."""
    unit = np.full(values.shape, 10.0**-_MOST_DECIMALS)
    for decimals in reversed(range(_MOST_DECIMALS)):
        unit[np.round(values, decimals) == values] = 10.0**-decimals
    return unit


def is_finer(values: np.ndarray) -> np.ndarray:
    """By row, whether it has more decimals than any other, as a mean often does."""
    digits = _last_digit(np.nan_to_num(values)).min(axis=1)
    finest = digits == digits.min()
    return finest & (finest.sum() == 1)


def kind_of(row: np.ndarray, *, sums: np.ndarray, means: np.ndarray) -> str:
    """Whether a row that cannot be data is one of these `sums` or `means`, as it was rounded."""
    given = ~np.isnan(row)
    for kind, expected in (("sum", sums), ("mean", means)):
        if (abs(expected - row) <= _rounding(row))[:, given].all(axis=1).any():
            return kind
    return ""


def _rounding(values: np.ndarray) -> np.ndarray:
    return np.minimum(_last_digit(values) / 2, _LOOSEST * abs(values))
