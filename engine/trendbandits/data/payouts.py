"""Payouts by pull from a CSV file: one column, pull and value, or a column an arm."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trendbandits.data.table import (
    Row,
    Sheet,
    decimal_mark,
    heading,
    number,
    quoted,
    read_table,
    readings,
)
from trendbandits.model.trends import Drawn, Table, Trend
from trendbandits.runtime import limits

_PULL = re.compile(r"(pulls?|n|t|x|rounds?|trials?|steps?|plays?)( (number|no|nr|count|n))?")
_VALUE = re.compile(r"payout|value|reward|f")
_MISSING = re.compile(r"n/?a|nan|null|none|inf|[-–—?]+|#[a-z/0]+[!?]?|[-+.,]?\d[\d.,]*\S?", re.I)
_MAX_TITLE_ROWS = 20


@dataclass(frozen=True)
class Column:
    """The payouts of one arm, in the order of their pulls."""

    name: str
    pulls: tuple[int, ...]
    values: tuple[float, ...]

    def trend(self) -> Trend:
        """The values as they are, joined by straight lines where pulls are missing."""
        last = self.pulls[-1]
        if len(self.pulls) < last and len(self.pulls) <= limits.MAX_DRAWN_POINTS:
            return Drawn(tuple(zip(self.pulls, self.values, strict=True)))
        filled = np.interp(np.arange(1, last + 1), self.pulls, self.values)
        return Table(tuple(np.maximum(filled, 0).tolist()))


def read_payouts(data: bytes) -> list[Column]:
    """One Column for each column of payouts. Columns of text, such as notes, are left out."""
    table = _resolve_commas(data, read_table(data))
    if len(table.rows) > limits.MAX_HORIZON + _MAX_TITLE_ROWS:
        raise ValueError(f"file: more than {limits.MAX_HORIZON:,} pulls; shorten it")
    names, body = _split(table.rows)
    columns = [k for k in range(len(names)) if any(readings(row.cells[k]) for row in body)]
    if "arm" in map(heading, names):
        raise ValueError("file: it has a column 'arm'; give each arm a column of its own instead")
    mark = decimal_mark((row.cells[k] for row in body for k in columns), table.separator)
    counter = _pull_column(names, body, columns, mark)
    if counter is not None:  # whatever has no name before it is a table's row index
        columns = [k for k in columns if k > counter or (k < counter and names[k])]
    if not 1 <= len(columns) <= limits.MAX_ARMS:
        raise ValueError(
            f"file: give 1 to {limits.MAX_ARMS} columns of payouts, not {len(columns)}"
        )
    for k in columns:
        if any(names) and not names[k]:
            raise next(row for row in body if row.cells[k]).fault(
                "a value has no heading; name its column, or write decimals with a point"
            )
    pulls = _pulls(body, counter, names, mark)
    return [
        _column(names[k] or f"Column {k + 1}", body, k, pulls, mark, gaps=counter is not None)
        for k in columns
    ]


def _resolve_commas(data: bytes, table: Sheet) -> Sheet:
    """Lines such as 0,5 are one column with decimal commas or two columns of whole numbers."""
    if table.separator != "," or len(table.rows[0].cells) != 2:
        return table
    above = [row for row in table.rows[:_MAX_TITLE_ROWS] if not readings(row.cells[0])]
    body = table.rows[len(above) :]
    digits = all(re.fullmatch(r"\d+,\d*", ",".join(row.cells)) for row in body)
    if not digits or not body or (above and above[-1].cells[1]):
        return table
    counted = [row.cells[0] for row in body] == [str(n + 1) for n in range(len(body))]
    paired = all(row.cells[1] for row in body)
    if paired and counted and not above and len(body) > 1:
        return table
    if paired and (counted or not above):
        raise body[0].fault(
            f"{quoted(','.join(body[0].cells))} could be one number or two; "
            "put a heading above each column, and write decimals with a point"
        )
    return read_table(data, ";")


def _split(rows: list[Row]) -> tuple[tuple[str, ...], list[Row]]:
    """The headings (empty where there are none) and the rows of values below them."""
    top, unnamed = rows[:_MAX_TITLE_ROWS], ("",) * len(rows[0].cells)
    width = max(row.filled for row in rows[-_MAX_TITLE_ROWS:])
    for index, row in reversed(list(enumerate(top[:-1] if len(rows) == len(top) else top))):
        known = any(_PULL.fullmatch(name) or _VALUE.fullmatch(name) for name in _names(row))
        if known and row.filled >= min(2, width) and not readings(row.cells[0]):
            return row.cells, rows[index + 1 :]
    first = next((i for i, row in enumerate(top) if any(map(readings, row.cells))), None)
    if first is None:
        raise ValueError("file: no numbers found; separate columns by commas, semicolons or tabs")
    while first and all(_MISSING.fullmatch(cell) for cell in rows[first - 1].cells if cell):
        first -= 1  # a damaged value must not pass for a heading
    if first == 0 or rows[first - 1].filled < min(2, width):
        return unnamed, rows[first:]
    return rows[first - 1].cells, rows[first:]


def _names(row: Row) -> list[str]:
    return [heading(cell) for cell in row.cells]


def _pull_column(
    names: tuple[str, ...], body: list[Row], columns: list[int], mark: str | None
) -> int | None:
    named = [k for k in columns if _PULL.fullmatch(heading(names[k]))]
    if named:
        return next((k for k in named if heading(names[k]).startswith("pull")), named[0])
    if len(columns) < 2 or len(body) < 2 or not all(row.cells[columns[0]] for row in body):
        return None
    first, name = columns[0], names[columns[0]]
    counts = [number(row, first, mark) for row in body]
    rising = all(a < b for a, b in pairwise(counts)) and all(n.is_integer() for n in counts)
    if not rising or heading(name).startswith("arm"):
        return None
    if name and counts != list(range(1, len(body) + 1)):
        raise ValueError(
            f"file: column {quoted(name)} could count pulls or hold payouts; "
            "name it 'pull' or 'arm 1'"
        )
    return first


def _pulls(
    body: list[Row], counter: int | None, names: tuple[str, ...], mark: str | None
) -> list[int]:
    in_order = range(1, len(body) + 1)
    if counter is None:
        pulls = list(map(float, in_order))
    else:
        for row in body:
            if not row.cells[counter]:
                raise row.fault("the pull's number is missing; fill it in or remove the row")
        pulls = [number(row, counter, mark) for row in body]
        if not names[counter] and pulls == [n - 1 for n in in_order]:  # a row index from 0
            pulls = list(map(float, in_order))
    seen = set()
    for row, pull in zip(body, pulls, strict=True):
        if not (1 <= pull <= limits.MAX_HORIZON and pull.is_integer()):
            raise row.fault(
                f"pull {pull:g} should be a whole number from 1 to {limits.MAX_HORIZON:,}"
            )
        if pull in seen:
            raise row.fault(f"pull {pull:g} is listed twice; give one row for each pull")
        seen.add(pull)
    return list(map(int, pulls))


def _column(
    name: str, body: list[Row], column: int, pulls: list[int], mark: str | None, *, gaps: bool
) -> Column:
    points: list[tuple[int, float]] = []
    for index, (row, pull) in enumerate(zip(body, pulls, strict=True)):
        if not row.cells[column]:
            continue
        if not gaps and len(points) < index:
            raise body[len(points)].fault(
                f"{quoted(name)} has no value; fill it in, or add a column 'pull'"
            )
        value = number(row, column, mark)
        if not 0 <= value <= limits.MAX_PAYOUT:
            raise row.fault(f"the payout {value:g} should be from 0 to {limits.MAX_PAYOUT:g}")
        points.append((pull, value))
    return Column(name, *zip(*sorted(points), strict=True))
