"""Where a table's headings are, and what role each of its columns has."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from trendbandits.data import cells
from trendbandits.data.column import Column
from trendbandits.data.sheet import Row, Sheet
from trendbandits.data.writing import as_typed
from trendbandits.words import listing

if TYPE_CHECKING:
    import pandas as pd

MAX_TITLE_ROWS = 20
_LISTED_COLUMNS = 30
_DAMAGED = re.compile(r"inf|[-–—?]+|#[a-z/0]+[!?]?|[-+.,]?\d[\d.,]*\S?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    headings: tuple[str, ...]  # empty texts where the table has none
    first_line: int  # of the values
    roles: tuple[str, ...]  # empty for a column that is not used
    doubt: str = ""  # why the roles are only a suggestion
    summaries: tuple[int, ...] = ()  # columns that are the sum or the mean of the others

    @classmethod
    def below(cls, sheet: Sheet, first: int, headed: bool) -> Self:
        """With no roles yet. `sheet.top[first]` holds the headings, or the first values."""
        row = sheet.top[first]
        blank = ("",) * sheet.width
        if headed:
            return cls(headings=row.cells, first_line=row.line + 1, roles=blank)
        return cls(headings=blank, first_line=row.line, roles=blank)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(as_typed(name) or f"Column {k}" for k, name in enumerate(self.headings, 1))

    def columns(self, role: str) -> list[int]:
        return [k for k, given in enumerate(self.roles) if given == role]

    def body(self, sheet: Sheet) -> list[Row]:
        """The first rows of values."""
        headings = [cells.key(name) for name in self.headings]
        if not any(cells.heading(name) and not cells.readings(name) for name in headings):
            return [row for row in sheet.top if row.line >= self.first_line]
        return [
            row
            for row in sheet.top
            if row.line >= self.first_line
            and not all(cells.key(c) == name for c, name in zip(row.cells, headings, strict=True))
        ]

    def given(self, roles: Mapping[int, str], doubt: str = "") -> Self:
        every = tuple(roles.get(k, role) for k, role in enumerate(self.roles))
        return replace(self, roles=every, doubt=doubt)

    def find(self, name: object) -> int:
        """The column with this heading. One without a heading is "Column 2", or just 2."""
        wanted = cells.tidy(name)
        spellings = wanted.casefold(), f"column {wanted}"
        exact = [k for k, own in enumerate(self.names) if own == wanted]
        found = exact or [k for k, own in enumerate(self.names) if own.casefold() in spellings]
        if len(found) > 1:
            raise ValueError(f"file: two columns are named {cells.quoted(wanted)}; rename one")
        if not found:
            raise ValueError(f"file: there is no column {cells.quoted(wanted)}. {self.listed()}")
        return found[0]

    def listed(self) -> str:
        names = [cells.quoted(name) for name in self.names[:_LISTED_COLUMNS]]
        if len(self.names) > _LISTED_COLUMNS:
            names.append("more")
        return f"Its {'columns are' if len(names) > 1 else 'column is'} {listing(names)}"

    def suggested(self, pattern: str) -> str:
        """The roles as arguments, each spelled like `pattern`."""
        pairs = [(role, name) for role, name in zip(self.roles, self.names, strict=True) if role]
        return " ".join(pattern.format(role=role, name=shlex.quote(name)) for role, name in pairs)

    def pieces(self, sheet: Sheet, columns: Sequence[int] | None) -> Iterator["pd.DataFrame"]:
        return (piece.loc[self.first_line :] for piece in sheet.pieces(columns))

    def repeated(self, columns: Mapping[int, Column]) -> np.ndarray:
        """By row, whether it has the headings again, as where exports were joined."""
        alike = [column.where(self._is_heading_of(k)) for k, column in columns.items()]
        in_words = any(self.headings[k] and not cells.readings(self.headings[k]) for k in columns)
        return np.logical_and.reduce(alike) & in_words

    def _is_heading_of(self, column: int) -> Callable[[str], bool]:
        heading = self.headings[column].casefold()
        # A joined file keeps its byte-order mark, and a heading of two rows ends with the lower.
        return lambda text: f" {heading}".endswith(" " + text.lstrip("\ufeff").casefold())


class Unclear(ValueError):
    """The table could be read in more than one way, so the caller has to say which."""

    def __init__(self, layout: Layout, remedy: str) -> None:
        super().__init__(f"file: {layout.doubt}. {layout.listed()}; {remedy}")
        self.layout = layout


class Question(ValueError):
    """The values could be read in two ways, which an argument of True or False tells apart."""

    def __init__(
        self, argument: str, doubt: str, *, yes: str, no: str, assumed: bool | None = None
    ) -> None:
        super().__init__(f"file: {doubt}; give {argument}=True for {yes}, or False for {no}")
        self.argument = argument
        self.doubt = doubt
        self.yes = yes
        self.no = no
        self.assumed = assumed  # the answer that was taken without asking, if any


def locate(
    sheet: Sheet,
    is_known: Callable[[Row], bool],
    is_value: Callable[[str], object],
    headed: bool | None,
) -> Layout:
    """Under the row with known headings, or else at the first row that looks like the last ones."""
    if sheet.has_headings:
        return Layout.below(sheet, 0, headed=True)
    rows = sheet.top
    top = rows[:MAX_TITLE_ROWS]
    least = min(2, max(row.filled for row in rows[-MAX_TITLE_ROWS:]))  # cells in a row of headings
    known = [k for k, row in enumerate(top) if row.filled >= least and is_known(row)]
    if known and headed is not False:
        lowest = next(k for k in known if k + 1 not in known)
        return Layout.below(sheet, lowest, headed=True)

    def is_or_hides_a_value(cell: str) -> bool:
        return cell == cells.UNSAVED or bool(is_value(cell))

    with_values = [k for k, row in enumerate(top) if _is_like(row, rows[-3:], is_or_hides_a_value)]
    if not with_values:
        wide = next((k for k, row in enumerate(top) if row.filled >= least), 0)
        return Layout.below(sheet, wide, headed=headed is not False)
    first = with_values[0]
    while first and all(_is_damaged(cell) for cell in rows[first - 1].cells):
        first -= 1  # a damaged value must not pass for a heading
    has_headings = first > 0 and _could_head(rows[first - 1], least)
    start = first - 1 if has_headings else first
    return Layout.below(sheet, start, headed=has_headings if headed is None else headed)


def _could_head(row: Row, least: int) -> bool:
    """The first column may lack its heading, as a table's index does."""
    return row.filled >= (least if row.cells[0] else least - 1)


def _is_like(row: Row, last: Sequence[Row], is_value: Callable[[str], bool]) -> bool:
    """Whether the row has values, and does not start with text, where the last rows have them."""
    above = [c for k, c in enumerate(row.cells) if any(is_value(end.cells[k]) for end in last)]
    return any(map(is_value, above)) and (is_value(above[0]) or _is_damaged(above[0]))


def _is_damaged(cell: str) -> bool:
    return cells.is_missing(cell) or bool(_DAMAGED.fullmatch(cell))


def counts_up(values: Iterable[int]) -> bool:
    return all(after == before + 1 for before, after in pairwise(values))
