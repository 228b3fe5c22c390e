"""Excel workbooks: the links behind their cells, and marks in which text stays text."""

import io
import zipfile
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from trendbandits.data import cells
from trendbandits.rooms.homework import links

Lines = dict[int, list[str]]  # the cells of each line that is not blank, by its number

_MAX_UNPACKED_BYTES = 100e6
_MAX_CELLS = 5e6  # in a worksheet, with the blank ones to the left of others
_LONGEST_TEXT = 32_767  # that a cell holds
_TOO_LONG = " … (cut: too long for a cell)"
_LARGEST_EXACT = 10**15  # Excel rounds a whole number of more digits
_COLUMN_WIDTHS = (9, 40)  # the least and the most, in characters
_TOO_LARGE = "file: this workbook is too large; save it as CSV"


class Worksheet(NamedTuple):
    lines: Lines  # a cell with a link behind its words gives that link
    link_texts: dict[int, str]  # those words, by line; they may be the student's name


def is_workbook(content: bytes) -> bool:
    return zipfile.is_zipfile(io.BytesIO(content))


def read_workbook(content: bytes) -> dict[str, Worksheet]:
    """Each worksheet by its title."""
    import openpyxl

    unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
    if unpacked > _MAX_UNPACKED_BYTES:
        raise ValueError(_TOO_LARGE)
    try:
        # One view has the values and the hyperlinks. The other has the formulas, and can be walked
        # without making every blank cell up to a stray one.
        shown = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
        typed = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise ValueError("file: not a table; give text such as CSV, or an .xlsx workbook") from None
    return {sheet.title: _worksheet(sheet, typed[sheet.title]) for sheet in shown.worksheets}


def write_workbook(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    import openpyxl
    from openpyxl.styles import Font

    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "Marks"
    for line, row in enumerate([headings, *rows], 1):
        for column, value in enumerate(row, 1):
            _fill(sheet.cell(line, column), value)
    for column_cells in sheet.columns:
        heading = column_cells[0]
        heading.font = Font(bold=True)
        sheet.column_dimensions[heading.column_letter].width = _width(column_cells)
    sheet.freeze_panes = "A2"
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def _worksheet(shown: Any, typed: Any) -> Worksheet:
    """Read two views of one worksheet."""
    lines = {}
    link_texts = {}
    width = 0
    typed.reset_dimensions()
    for number, row in enumerate(typed.values, 1):
        texts = [""] * len(row)
        for column, entry in enumerate(row):
            if entry is None:
                continue
            cell = shown.cell(number, column + 1)
            texts[column] = cells.tidy(cell.value)
            if link := _link_behind(cell, entry):
                link_texts[number] = texts[column]
                texts[column] = link
        if any(texts):
            lines[number] = texts
            width = max(width, len(texts))
        if width * len(lines) > _MAX_CELLS:
            raise ValueError(_TOO_LARGE)
    return Worksheet(lines, link_texts)


def _link_behind(cell: Any, entry: object) -> str:
    """The link behind a cell's words, if any. `entry` is what was typed, such as a formula."""
    behind = _hyperlink(cell) or _address_in_formula(entry)
    # Excel keeps a cell's old hyperlink when a new link is typed over its words.
    if links.has_link(behind) and not links.opens(cells.tidy(cell.value)):
        return behind
    return ""


def _hyperlink(cell: Any) -> str:
    if cell.hyperlink is None:
        return ""
    address = cell.hyperlink.target or ""
    if cell.hyperlink.location:  # Excel stores what follows the # apart
        return f"{address}#{cell.hyperlink.location}"
    return address


def _address_in_formula(entry: object) -> str:
    """The first argument of =HYPERLINK(…). A long one is made of several quoted pieces."""
    from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError

    if not isinstance(entry, str) or not entry.upper().startswith("=HYPERLINK("):
        return ""
    try:
        tokens = Tokenizer(entry).items
    except TokenizerError:  # text that only begins like a formula
        return ""
    pieces = []
    depth = 0
    for token in tokens:
        if token.subtype == Token.OPEN:
            depth += 1
        elif token.subtype == Token.CLOSE:
            depth -= 1
        elif token.subtype == Token.TEXT:
            pieces.append(token.value.strip('"'))
        elif token.type == Token.SEP and depth == 1:
            break
    return "".join(pieces)


def _fill(cell: Any, value: Any) -> None:
    if isinstance(value, int) and value >= _LARGEST_EXACT:
        value = str(value)
    if not isinstance(value, str):
        cell.value = value
    elif value:
        if len(value) > _LONGEST_TEXT:
            value = value[: _LONGEST_TEXT - len(_TOO_LONG)] + _TOO_LONG
        cell.value = value
        cell.data_type = "s"  # or openpyxl would take "=1+1" for a formula and "#N/A" for an error
        cell.quotePrefix = True  # and Excel would do so once the cell is edited


def _width(column_cells: Iterable[Any]) -> int:
    least, most = _COLUMN_WIDTHS
    longest = max(len(cell.value) for cell in column_cells if isinstance(cell.value, str))
    return min(max(longest + 2, least), most)
