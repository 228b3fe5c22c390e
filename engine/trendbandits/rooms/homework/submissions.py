"""Reading what a class has handed in. Every line becomes a row, or is named in a note."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from trendbandits.data import cells
from trendbandits.data.sheet import open_sheet
from trendbandits.rooms.homework import headings, links, workbooks
from trendbandits.rooms.homework.workbooks import Lines, Worksheet

_QUOTED_LETTERS = 60


class HandedIn(NamedTuple):
    link: str  # the whole cell, which may have words around the link or no link at all
    beside: dict[str, str]  # the other cells of its row, by heading


class Submissions(NamedTuple):
    rows: list[HandedIn]
    notes: list[str]  # for the user: what was not taken for a student's row


def read_submissions(path: Path, column: str | None = None) -> Submissions:
    """Read a table, or a list with one link a line. `column` names the one with the links."""
    content = path.read_bytes()
    try:
        if workbooks.is_workbook(content):
            found = _read_worksheets(workbooks.read_workbook(content), column)
        else:
            found = _read_table(_text_lines(content), column, link_texts={})
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).removeprefix('file: ')}") from None
    return Submissions(found.rows, [f"{path}: {note}" for note in found.notes])


def _text_lines(content: bytes) -> Lines:
    sheet = open_sheet(content)
    _link_test([row.cells for row in sheet.top])  # refuse a wrong file before reading all of it
    lines = {}
    for piece in sheet.pieces(None):
        rows = piece.astype(object).where(piece.notna(), "").to_numpy().tolist()
        for number, row in zip(piece.index, rows, strict=True):
            texts = [cells.tidy(value) for value in row]
            if any(texts):
                lines[number] = texts
    return lines


def _read_worksheets(worksheets: dict[str, Worksheet], column: str | None) -> Submissions:
    """The rows of every worksheet with links. If there are several, a column tells them apart."""
    read: dict[str, Submissions] = {}
    refused: dict[str, ValueError] = {}
    for title, worksheet in worksheets.items():
        if not worksheet.lines:
            continue
        try:
            read[title] = _read_table(worksheet.lines, column, link_texts=worksheet.link_texts)
        except ValueError as error:
            refused[title] = error
    if not read:
        raise next(iter(refused.values()), ValueError("it is empty"))
    rows = []
    notes = [f"worksheet {title!r} is left out: {why}" for title, why in refused.items()]
    for title, found in read.items():
        for row in found.rows:
            if len(read) > 1:
                row.beside[headings.unused_name("worksheet", row.beside)] = title
            rows.append(row)
        notes += [f"in worksheet {title!r}, {note}" for note in found.notes]
    return Submissions(rows, notes)


def _read_table(ragged: Lines, column: str | None, link_texts: dict[int, str]) -> Submissions:
    lines = _equally_wide(ragged)
    is_link = _link_test(lines.values())
    heading_line = headings.heading_line(lines, named=column)
    if heading_line is None:
        width = len(next(iter(lines.values())))
        names = headings.column_names([""] * width)
    else:
        names = headings.column_names(lines[heading_line])
    students, notes = _students_and_notes(lines, heading_line, is_link)
    if column is None:
        chosen = _link_column(students.values(), is_link, names)
        students = {number: _with_link_in(chosen, line) for number, line in students.items()}
    else:
        chosen = headings.find_column(names, column)
    rows = []
    for number, line in students.items():
        beside = dict(zip(names, line, strict=True))
        if number in link_texts:
            beside[headings.unused_name("link_text", names)] = link_texts[number]
        link = beside.pop(names[chosen])
        rows.append(HandedIn(link, beside))
    return Submissions(rows, notes)


def _students_and_notes(
    lines: Lines, heading_line: int | None, is_link: Callable[[str], bool]
) -> tuple[Lines, list[str]]:
    """The students' lines, and a note on each other line and on a doubtful first one."""
    students = {}
    notes = []
    for number, line in lines.items():
        if number == heading_line:
            notes.append(f"line {number} is taken for the headings: {_quoted(line)}")
        elif heading_line is not None and number < heading_line and not _links_in(line, is_link):
            notes.append(f"line {number} is left out as a title: {_quoted(line)}")
        else:
            students[number] = line
    first = next(iter(lines.values()))
    if heading_line is None and not _links_in(first, is_link):
        notes.append(
            f"the first line is taken for a student's: {_quoted(first)}. "
            "If it has the headings, give that of the links with --column"
        )
    return students, notes


def _with_link_in(column: int, line: list[str]) -> list[str]:
    """The line with its link in this column, if a comma in a name, say, had put it in another."""
    linked = _links_in(line, links.has_link)
    if not linked or column in linked:
        return line
    mended = list(line)
    mended[column] = line[linked[0]]
    mended[linked[0]] = line[column]
    return mended


def _equally_wide(lines: Lines) -> Lines:
    """The lines without the blank columns on their right, and filled up to the widest."""
    used = [column for line in lines.values() for column, cell in enumerate(line, 1) if cell]
    blank = [""] * max(used)
    return {number: (line + blank)[: len(blank)] for number, line in lines.items()}


def _link_test(lines: Collection[Sequence[str]]) -> Callable[[str], bool]:
    """What counts as a link in this table. Other addresses do only if nobody has a proper one."""
    for is_link in (links.has_link, links.has_web_address):
        if any(_links_in(line, is_link) for line in lines):
            return is_link
    raise ValueError("it holds no links to the dashboard")


def _links_in(line: Sequence[str], is_link: Callable[[str], bool]) -> list[int]:
    """The columns in which the line has a link."""
    return [column for column, cell in enumerate(line) if is_link(cell)]


def _link_column(
    students: Collection[Sequence[str]], is_link: Callable[[str], bool], names: Sequence[str]
) -> int:
    """The column with the most links, unless most of those have a second link beside them."""
    linked = [_links_in(line, is_link) for line in students]
    counts = [0] * len(names)
    for columns in linked:
        for column in columns:
            counts[column] += 1
    with_several = [columns for columns in linked if len(columns) > 1]
    if 2 * len(with_several) > max(counts):
        raise ValueError(f"several columns hold links. {headings.listed(names)}; use --column")
    return counts.index(max(counts))


def _quoted(line: Sequence[str]) -> str:
    text = ", ".join(cell for cell in line if cell)
    if len(text) > _QUOTED_LETTERS:
        text = text[:_QUOTED_LETTERS] + "…"
    return repr(text)
