"""Where a table's headings are, and what role each of its columns has."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from trendbandits.data import cells
from trendbandits.data.sheet import Row, Sheet, distinct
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

    @classmethod
    def below(cls, sheet: Sheet, first: int, headed: bool) -> Self:
        """With no roles yet. `sheet.top[first]` holds the headings, or the first values."""
        row, blank = sheet.top[first], ("",) * sheet.width
        return cls(row.cells if headed else blank, row.line + headed, blank)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(as_typed(name) or f"Column {k}" for k, name in enumerate(self.headings, 1))

    def columns(self, role: str) -> list[int]:
        return [k for k, given in enumerate(self.roles) if given == role]

    def body(self, sheet: Sheet) -> list[Row]:
        return [row for row in sheet.top if row.line >= self.first_line]

    def given(self, roles: Mapping[int, str], doubt: str = "") -> Self:
        every = tuple(roles.get(k, role) for k, role in enumerate(self.roles))
        return replace(self, roles=every, doubt=doubt)

    def find(self, name: object) -> int:
        """The column with this heading. One without a heading is "Column 2", or just 2."""
        wanted = cells.tidy(name)
        for same in (
            lambda own: own == wanted,
            lambda own: own.casefold() in (wanted.casefold(), f"column {wanted}"),
        ):
            found = [k for k, own in enumerate(self.names) if same(own)]
            if len(found) > 1:
                raise ValueError(f"file: two columns are named {cells.quoted(wanted)}; rename one")
            if found:
                return found[0]
        raise ValueError(f"file: there is no column {cells.quoted(wanted)}. {self.listed()}")

    def listed(self) -> str:
        names = [*map(cells.quoted, self.names[:_LISTED_COLUMNS])]
        more = ["more"] * (len(self.names) > _LISTED_COLUMNS)
        return f"Its {'columns are' if len(names) > 1 else 'column is'} {listing(names + more)}"

    def suggested(self, pattern: str) -> str:
        """The roles as arguments, each spelled like `pattern`."""
        pairs = [(role, name) for role, name in zip(self.roles, self.names, strict=True) if role]
        return " ".join(pattern.format(role=role, name=shlex.quote(name)) for role, name in pairs)

    def pieces(self, sheet: Sheet, columns: Sequence[int] | None) -> Iterator["pd.DataFrame"]:
        return (piece.loc[self.first_line :] for piece in sheet.pieces(columns))


class Unclear(ValueError):
    """The table could be read in more than one way, so the caller has to say which."""

    def __init__(self, layout: Layout, remedy: str) -> None:
        super().__init__(f"file: {layout.doubt}. {layout.listed()}; {remedy}")
        self.layout = layout


def locate(
    sheet: Sheet,
    is_known: Callable[[Row], bool],
    is_value: Callable[[str], object],
    headed: bool | None,
) -> Layout:
    """Under the row with known headings, or else at the first row that looks like the last ones."""
    rows, top = sheet.top, sheet.top[:MAX_TITLE_ROWS]
    if sheet.has_headings:
        return Layout.below(sheet, 0, headed=True)
    least = min(2, max(row.filled for row in rows[-MAX_TITLE_ROWS:]))
    known = [k for k, row in enumerate(top) if row.filled >= least and is_known(row)]
    if known and headed is not False:
        return Layout.below(sheet, next(k for k in known if k + 1 not in known), headed=True)
    first = next((k for k, row in enumerate(top) if _has_values(row, rows[-3:], is_value)), None)
    if first is None:
        wide = next((k for k, row in enumerate(top) if row.filled >= least), 0)
        return Layout.below(sheet, wide, headed is not False)
    while first and all(map(_is_damaged, rows[first - 1].cells)):
        first -= 1  # a damaged value must not pass for a heading
    above = first > 0 and rows[first - 1].filled >= least - (not rows[first - 1].cells[0])
    return Layout.below(sheet, first - above, above if headed is None else headed)


def _has_values(row: Row, last: Sequence[Row], is_value: Callable[[str], object]) -> bool:
    """Whether the row has values, and no other text, in the columns where the last rows do."""
    under = [c for k, c in enumerate(row.cells) if any(is_value(end.cells[k]) for end in last)]
    return any(map(is_value, under)) and all(is_value(c) or _is_damaged(c) for c in under[:1])


def _is_damaged(cell: str) -> bool:
    return cells.is_missing(cell) or bool(_DAMAGED.fullmatch(cell))


def counts_up(values: Iterable[int]) -> bool:
    return all(after == before + 1 for before, after in pairwise(values))


def converted(column: "pd.Series", read: Callable[[str], float]) -> np.ndarray:
    """`read` of every cell. Its ValueError gets the number of the first line that raises it."""
    codes, texts = distinct(column)
    values = np.full(len(texts), np.nan)
    for k, text in enumerate(texts):
        try:
            values[k] = read(text)
        except ValueError as error:
            lines = column.index[codes % len(texts) == k]
            if len(lines):
                raise ValueError(f"line {lines[0]}: {error}") from None
    return values[codes]
