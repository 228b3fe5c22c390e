"""The table of marks, as CSV text or as a workbook."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from trendbandits.data.writing import write_rows
from trendbandits.rooms.homework.grading import GAME_HEADINGS, Mark
from trendbandits.rooms.homework.headings import unused_name
from trendbandits.rooms.homework.submissions import HandedIn
from trendbandits.rooms.homework.workbooks import write_workbook

_WORKBOOK = ".xlsx"
_OTHER_WORKBOOKS = (".xls", ".xlsb", ".xlsm", ".ods", ".numbers")
# A workbook cannot hold these characters, and a terminal would obey some of them.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class MarkSheet(NamedTuple):
    headings: list[str]
    rows: list[list[Any]]  # one for each that was handed in; None where there is no result

    def as_csv(self) -> str:
        return write_rows([self.headings, *self.rows])

    def as_file(self, path: Path) -> bytes:
        """The content that suits the name of this file."""
        if path.suffix.lower() == _WORKBOOK:
            return write_workbook(self.headings, self.rows)
        return self.as_csv().encode()


def check_format(path: Path) -> None:
    """Refuse a name that promises a kind of workbook which cannot be written."""
    if path.suffix.lower() in _OTHER_WORKBOOKS:
        raise ValueError(f"output: cannot write {path.suffix} files; name a .xlsx or a .csv file")


def mark_sheet(handed_in: Sequence[HandedIn], marks: Sequence[Mark]) -> MarkSheet:
    """The table's own columns, then the fault and the results, and last the link."""
    kept = list(dict.fromkeys(name for each in handed_in for name in each.beside))
    graded = list(dict.fromkeys(name for mark in marks for name in mark.results))
    rows = []
    for each, mark in zip(handed_in, marks, strict=True):
        row = [each.beside.get(name) for name in kept]
        row.append("; ".join(mark.faults))
        row += [mark.results.get(name) for name in graded]
        row.append(each.link)
        rows.append([_printable(value) for value in row])
    added = ["fault", *graded, "link"]
    return MarkSheet(_told_apart(kept, added) + added, rows)


def _told_apart(kept: Sequence[str], added: Sequence[str]) -> list[str]:
    """The kept headings, such that a spreadsheet takes none for another, or for a mark.

    A student's own "score" must not pass for the game's, even if no link holds a game.
    """
    ours = {name.casefold() for name in (*added, *GAME_HEADINGS)}
    names: list[str] = []
    for heading in kept:
        name = _printable(heading)
        if name.casefold() in ours:
            name = unused_name(f"{name} (handed in)", taken=[*kept, *names])
        names.append(unused_name(name, taken=names))
    return names


def _printable(value: Any) -> Any:
    if isinstance(value, str):
        return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", value)
    return value
