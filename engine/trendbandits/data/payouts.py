"""Measured payouts by pull: one column, a column an arm, or a row for each arm and pull."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from trendbandits.data import cells
from trendbandits.data.layout import Layout, Unclear, converted
from trendbandits.data.log import arm_key, arm_name
from trendbandits.data.payout_roles import incomplete, open_payouts, suggest
from trendbandits.data.sheet import Sheet, Source, distinct
from trendbandits.model.trends import Drawn, Table, Trend
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control
from trendbandits.words import counted

if TYPE_CHECKING:
    import pandas as pd

_MAX_CELLS = 2_000_000


def read_payouts(
    source: Source,
    *,
    payouts: str | Sequence[str] | None = None,
    pull: str | None = None,
    arm: str | None = None,
    header: bool | None = None,
    across: bool | None = None,
    percent: bool | None = None,
) -> "pd.DataFrame":
    """Payouts by pull, a column an arm, from a text file, an .xlsx workbook or a DataFrame.

    Where the table leaves a doubt, name the columns of `payouts`, and any that hold the `pull` or
    the `arm`; rows of one pull are then averaged. `header` says whether the first row holds
    headings, `across` whether pulls run along the rows, and `percent` whether 20 stands for 0.2.
    """
    sheet = open_payouts(source, across)
    layout = suggest(sheet, header)
    named = {layout.find(n): role for role, n in (("pull", pull), ("arm", arm)) if n is not None}
    if payouts is not None:
        listed = payouts if isinstance(payouts, list | tuple) else [payouts]
        roles = dict.fromkeys(map(layout.find, listed), "payouts") | named
        unused = dict.fromkeys(layout.columns("payouts"), "")
        replaced = {k: "" for k, role in enumerate(layout.roles) if role in named.values()}
        layout = layout.given(unused | replaced | roles)
    elif named:
        raise ValueError("payouts: name the columns of payouts too")
    elif layout.doubt:
        remedy = "name them as payouts=, pull= and arm=, or give header= or across="
        raise Unclear(layout, remedy)
    return read(sheet, layout, Control(), percent=percent, averaged=payouts is not None)


def read(
    sheet: Sheet, layout: Layout, control: Control, *, percent: bool | None, averaged: bool
) -> "pd.DataFrame":
    import pandas as pd

    if fault := incomplete(layout):
        raise ValueError(f"file: {fault}")
    rows = _rows(sheet, layout, control)
    numbers = layout.columns("payouts") + layout.columns("pull")
    mark = cells.decimal_mark((t for k in numbers for t in distinct(rows[k])[1]), sheet.separator)
    values = {}
    for k in layout.columns("payouts"):
        control.check()
        values[k] = converted(rows[k], partial(_payout, mark))
        values[k] /= 100 if _in_percent(layout.names[k], rows[k], values[k], percent) else 1
    table = pd.DataFrame(values)
    _refuse_a_sum(rows, layout, table)
    arms = [_arms(rows[k]) for k in layout.columns("arm")]
    places = pd.MultiIndex.from_arrays([_pulls(rows, layout, arms, mark), *arms])
    if not averaged and places.has_duplicates:
        twice = places.duplicated().argmax()
        raise ValueError(f"line {rows.index[twice]}: pull {places[twice][0]} is listed twice")
    table = table.set_axis(places).groupby(level=[*range(places.nlevels)]).mean()
    if arms:
        table = table.iloc[:, 0].unstack()[list(dict.fromkeys(arms[0]))]
    else:
        table.columns = pd.Index([arm_name(layout.names[k]) for k in values])
    table = table.dropna(how="all").dropna(how="all", axis=1)
    if not 1 <= table.shape[1] <= limits.MAX_ARMS:
        raise ValueError(f"file: it should have 1 to {limits.MAX_ARMS} arms, not {table.shape[1]}")
    table.attrs["averaged"] = places.has_duplicates
    return table.rename_axis(index="pull", columns=None)


def summary(table: "pd.DataFrame") -> str:
    read = f"{counted(table.shape[1], 'arm')}, {counted(len(table), 'pull')}"
    return read + ", each the mean of its rows" * table.attrs["averaged"]


def as_trend(pulls: Sequence[int], values: Sequence[float]) -> Trend:
    """The values as they are, joined by straight lines where pulls are missing."""
    if len(pulls) < pulls[-1] and len(pulls) <= limits.MAX_DRAWN_POINTS:
        return Drawn(tuple(zip(pulls, values, strict=True)))
    filled = np.interp(np.arange(1, pulls[-1] + 1), pulls, values)
    return Table(tuple(np.maximum(filled, 0).tolist()))


def _rows(sheet: Sheet, layout: Layout, control: Control) -> "pd.DataFrame":
    """All but the blank ones and the totals."""
    import pandas as pd

    pieces, size = [], 0
    for piece in layout.pieces(sheet, None):
        control.check()
        if (size := size + piece.size) > _MAX_CELLS:
            raise ValueError(f"file: more than {_MAX_CELLS:,} cells; keep only the payouts")
        filled, total = np.zeros((2, len(piece)), dtype=bool)
        for k in piece:
            filled |= converted(piece[k], bool) > 0
            total |= converted(piece[k], lambda c: c[-1:] > "9" and cells.is_total(c)) > 0
        pieces.append(piece[filled & ~total])
    return pd.concat(pieces)


def _payout(mark: str | None, cell: str) -> float:
    if cells.is_missing(cell):
        return np.nan
    if not 0 <= (value := cells.number(cell, mark)) <= limits.MAX_PAYOUT:
        raise ValueError(f"the payout {value:g} should be from 0 to {limits.MAX_PAYOUT:g}")
    return value


def _in_percent(name: str, column: "pd.Series", values: np.ndarray, percent: bool | None) -> bool:
    if any("%" in text for text in distinct(column)[1]):
        return False  # they have been divided
    said = name.rstrip(" )]").endswith(("(%", "[%", "in %", "percent")) or name.endswith(" %")
    if percent is None and said and not (values > 1).any():
        raise ValueError(
            f"file: the values of {cells.quoted(name)} could be shares or percentages; "
            "drop the % from the heading, or write it after each value"
        )
    return said if percent is None else percent


def _refuse_a_sum(rows: "pd.DataFrame", layout: Layout, table: "pd.DataFrame") -> None:
    """Of a total under a label that is not known as one."""
    if len(table) < 4 or layout.roles[0] or "pull" in layout.roles:
        return
    label, last = cells.tidy(rows[0].iloc[-1]), table.iloc[-1]
    if label[:1].isalpha() and last.all() and np.allclose(table.iloc[:-1].sum(), last):
        raise ValueError(
            f"line {rows.index[-1]}: {cells.quoted(label)} is the sum of the rows above; "
            "remove the row, or add a column 'pull'"
        )


def _arms(column: "pd.Series") -> np.ndarray:
    codes, texts = distinct(column)
    first: dict[str, str] = {}
    names = np.array([first.setdefault(arm_key(text), arm_name(text)) for text in texts])[codes]
    if not (given := names != "").all():
        raise ValueError(f"line {column.index[given.argmin()]}: the arm is missing; fill it in")
    if len(first) > limits.MAX_ARMS + 1:
        raise ValueError(f"file: more than {limits.MAX_ARMS} arms; is this the arms' column?")
    return names


def _pulls(
    rows: "pd.DataFrame", layout: Layout, arms: list[np.ndarray], mark: str | None
) -> np.ndarray:
    def read_pull(cell: str) -> float:
        if not cell:
            raise ValueError("the pull's number is missing; fill it in or remove the row")
        pull = cells.number(cell, mark)
        if not (0 <= pull <= limits.MAX_HORIZON and pull.is_integer()):
            raise ValueError(f"pull {pull:g} should be a whole number up to {limits.MAX_HORIZON:,}")
        return pull

    if column := layout.columns("pull"):
        pulls = converted(rows[column[0]], read_pull).astype(int)
    else:
        pulls = rows.groupby(arms[0] if arms else np.zeros(len(rows))).cumcount().to_numpy()
    pulls = pulls + (0 in pulls)
    if pulls.max(initial=0) > limits.MAX_HORIZON:
        raise ValueError(f"file: more than {limits.MAX_HORIZON:,} pulls; shorten it")
    return pulls
