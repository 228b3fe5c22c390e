"""The visible worksheets of an .xlsx file, as frames of cells."""

import zipfile
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any

from trendbandits.data import cells

if TYPE_CHECKING:
    import pandas as pd

NOT_A_TABLE = "file: not a table; give text such as CSV, or an .xlsx workbook"
_MAX_BYTES = 300e6  # unpacked
_MAX_CELLS = 2e7


class _TooLarge(Exception):
    pass


def worksheets(file: IO[bytes]) -> Iterator[tuple[str, "pd.DataFrame"]]:
    """The title and cells of each that is not empty. A frame's index is the row's number.

    `pandas.read_excel` would fill in every cell up to a stray one.
    """
    import openpyxl
    import pandas as pd

    try:
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > _MAX_BYTES:
            raise _TooLarge
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            rows, has_blanks = _rows(sheet)
            if has_blanks:
                _mark_unsaved(rows, openpyxl.load_workbook(file, read_only=True)[sheet.title])
            filled = {line: row for line, row in rows.items() if any(c is not None for c in row)}
            if filled:
                width = max(len(row) for row in filled.values())
                padded = [row + [None] * (width - len(row)) for row in filled.values()]
                yield sheet.title, pd.DataFrame(padded, index=list(filled), dtype=object)
    except _TooLarge:
        raise ValueError("file: this workbook is too large; save it as CSV") from None
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise ValueError(NOT_A_TABLE) from None


def _rows(sheet: Any) -> tuple[dict[int, list[Any]], bool]:
    """The values by line, and whether some cell is stored without one, as a formula may be."""
    from openpyxl.cell.read_only import EMPTY_CELL

    rows = {}
    width = 0
    has_blanks = False
    sheet.reset_dimensions()
    for line, row in enumerate(sheet.rows, start=1):
        stored = [cell for cell in row if cell is not EMPTY_CELL]
        has_blanks = has_blanks or any(cell.value is None for cell in stored)
        # A formula whose saved value is an empty text has the type "str".
        values = ["" if cell.data_type == "str" else cell.value for cell in row]
        if any(value is not None for value in values):
            rows[line] = values
            width = max(width, len(values))
        if width * len(rows) > _MAX_CELLS:
            raise _TooLarge
    return rows, has_blanks


def _mark_unsaved(rows: dict[int, list[Any]], formulas: Any) -> None:
    formulas.reset_dimensions()
    for line, row in enumerate(formulas.rows, start=1):
        for column, cell in enumerate(row):
            if cell.data_type == "f":
                values = rows.setdefault(line, [None] * len(row))
                if values[column] is None:
                    values[column] = cells.UNSAVED
