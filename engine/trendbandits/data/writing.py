"""CSV in which no text can pass for a formula, whichever separator a spreadsheet splits it on."""

import re
from collections.abc import Iterable
from typing import Any

# Split on semicolons, a line has a cell after each one, whether or not it stands within quotes.
_CELL_START = r"(^|;)"
_FORMULA = r'(?=[\s"]*[=+\-@])'
_BARE = re.compile(_CELL_START + _FORMULA)
_GUARDED = re.compile(f"{_CELL_START}'{_FORMULA}")
_NEEDS_QUOTES = re.compile(r'[,;"]')


def write_rows(rows: Iterable[Iterable[Any]]) -> str:
    return "".join(",".join(map(_cell, row)) + "\n" for row in rows)


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = _BARE.sub(r"\1'", " ".join(value.replace("\t", " ").splitlines()))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def as_typed(cell: str) -> str:
    """The text that `write_rows` was given."""
    return _GUARDED.sub(r"\1", cell)
