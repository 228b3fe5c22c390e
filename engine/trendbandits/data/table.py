"""Tables as spreadsheets save and open them: separators, titles, blank rows, decimal commas."""

import csv
import io
import re
from collections.abc import Iterable
from typing import NamedTuple

from trendbandits.runtime import limits

_SEPARATORS = "\t;|,"  # the comma last, since it also stands inside numbers
_SAMPLE_ROWS = 200
_MAX_COLUMNS = 200
_DECORATION = re.compile(r"[\s$€£¥'’]")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d+)(\{mark}\d*)?|\{mark}\d+)(e[+-]?\d+)?%?"
    )
    for mark, group in (".,", ",.")
}


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def fault(self, message: str) -> ValueError:
        return ValueError(f"line {self.line}: {message}")


class Sheet(NamedTuple):
    rows: list[Row]  # equally wide, without blank rows or columns
    separator: str


def read_table(data: bytes, separator: str | None = None) -> Sheet:
    if len(data) > limits.MAX_UPLOAD_BYTES:
        raise ValueError(f"file: larger than {limits.MAX_UPLOAD_BYTES / 1e6:g} MB; shorten it")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError("file: not UTF-8 text; in a spreadsheet, save it as 'CSV UTF-8'")
    separator = separator or _separator(text)
    rows = _rows(text, separator)
    if not rows:
        raise ValueError("file: it is empty")
    width = max(len(row.cells) for row in rows)
    if width > _MAX_COLUMNS or width * len(rows) > limits.MAX_UPLOAD_BYTES:
        raise ValueError(f"file: {width} columns are too many; the values should run downwards")
    used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    padded = ((line, cells + ("",) * (width - len(cells))) for line, cells in rows)
    return Sheet([Row(line, tuple(cells[k] for k in used)) for line, cells in padded], separator)


def _separator(text: str) -> str:
    lines = [line for line in text.splitlines() if line.strip(_SEPARATORS + " ")][:_SAMPLE_ROWS]
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]
    return next(
        (mark for mark in _SEPARATORS if 2 * sum(mark in line for line in unquoted) > len(lines)),
        next((mark for mark in _SEPARATORS if unquoted and mark in unquoted[-1]), ","),
    )


def _rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for raw in reader:
            cells = tuple(" ".join(cell.split()) for cell in raw)
            if any(cells):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {line}: a cell is too long; is a closing quote missing?") from None
    return rows


def heading(cell: str) -> str:
    """A column's name without its case, punctuation or a unit in brackets."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", cell[:100].casefold())))


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 30 else cell[:30] + "…")


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    text = _DECORATION.sub("", cell).lower().replace("−", "-")
    found = {}
    for mark, pattern in _NUMBER.items():
        if pattern.fullmatch(text):
            plain = text.replace("," if mark == "." else ".", "").replace(",", ".")
            found[mark] = float(plain[:-1]) / 100 if plain.endswith("%") else float(plain)
    return found


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that decides numbers such as 1,234, or None if the table does not show it."""
    doubtful, shown = set[str](), set[str]()
    for cell in set(cells):
        values = readings(cell)
        if len(values) == 1:
            shown |= values.keys()
        elif values:
            doubtful |= set(cell) & {".", ","}
    if shown:
        return shown.pop() if len(shown) == 1 else None
    usual = "," if separator == ";" else "."
    return usual if doubtful <= {usual} else None


def number(row: Row, column: int, mark: str | None) -> float:
    cell = row.cells[column]
    values = readings(cell)
    if not values:
        raise row.fault(f"{quoted(cell)} is not a number; correct it or remove the row")
    if len(set(values.values())) == 1:
        return next(iter(values.values()))
    if mark is None:
        low, high = sorted(values.values())
        raise row.fault(
            f"{quoted(cell)} could be {low:g} or {high:g}; "
            "drop the thousands separator, or add a fourth decimal"
        )
    return values[mark]
