"""Measured payouts by pull: one column, a column an arm, or a row for each arm and pull."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from trendbandits.data import cells, summaries
from trendbandits.data.column import Column
from trendbandits.data.layout import Layout, Unclear
from trendbandits.data.log import arm_key, arm_name
from trendbandits.data.payout_roles import incomplete, open_payouts, suggest
from trendbandits.data.sheet import Sheet, Source
from trendbandits.data.summaries import Suspects
from trendbandits.model.trends import Drawn, Table, Trend
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control
from trendbandits.words import counted, listing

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
    """Measured payouts by pull, from which to make `trends.Table`s.

    `source` is a CSV or text file, an .xlsx workbook or a DataFrame. It may have one column of
    payouts, a column for each arm, or a row for each arm and pull. Rows and columns that are the
    sum or the mean of the others are left out.

    Where the table leaves a doubt, name the columns of `payouts`, and any that hold the `pull` or
    the `arm`. Rows of the same pull are then averaged. `header` says whether the first row holds
    headings, `across` whether the pulls run along the rows, and `percent` whether 20 stands for
    0.2.

    The result is a DataFrame with a row for each pull and a column for each arm.

    >>> import pandas as pd
    >>> import trendbandits as tb
    >>> table = tb.read_payouts(pd.DataFrame({"pull": [1, 2, 3], "Novelty": [1.0, 0.6, 0.5]}))
    >>> tb.trends.Table(table["Novelty"]).values
    (1.0, 0.6, 0.5)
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
    texts = (text for k in numbers for text in Column.of(rows[k]).texts)
    mark = cells.decimal_mark(texts, sheet.separator)
    values = {}
    for k in layout.columns("payouts"):
        control.check()
        column = Column.of(rows[k])
        values[k] = column.converted(partial(_payout, mark))
        if _in_percent(layout.names[k], column, values[k], percent):
            values[k] /= 100
    table = pd.DataFrame(values, index=rows.index)
    summing = _summary_rows(rows, layout, table.to_numpy())
    left_out = [f"line {line}" for line in summing]
    left_out += [cells.quoted(layout.names[k]) for k in layout.summaries if k not in values]
    rows = rows.drop(summing)
    table = table.drop(summing)
    arms = [_arms(Column.of(rows[k])) for k in layout.columns("arm")]
    places = pd.MultiIndex.from_arrays([_pulls(rows, layout, arms, mark), *arms])
    if not averaged and places.has_duplicates:
        twice = places.duplicated().argmax()
        raise ValueError(f"line {rows.index[twice]}: pull {places[twice][0]} is listed twice")
    table = table.set_axis(places).groupby(level=list(range(places.nlevels))).mean()
    if arms:
        table = table.iloc[:, 0].unstack()[list(dict.fromkeys(arms[0]))]
    else:
        table.columns = pd.Index([arm_name(layout.names[k]) for k in values])
    table = table.dropna(how="all").dropna(how="all", axis=1)
    if not 1 <= table.shape[1] <= limits.MAX_ARMS:
        raise ValueError(f"file: it should have 1 to {limits.MAX_ARMS} arms, not {table.shape[1]}")
    table.attrs["averaged"] = places.has_duplicates
    table.attrs["summaries"] = left_out
    return table.rename_axis(index="pull", columns=None)


def summary(table: "pd.DataFrame") -> str:
    read = f"{counted(table.shape[1], 'arm')}, {counted(len(table), 'pull')}"
    if table.attrs["averaged"]:
        read += ", each the mean of its rows"
    if table.attrs["summaries"]:
        read += f" (left out as a sum or mean: {listing(table.attrs['summaries'])})"
    return read


def as_trend(pulls: Sequence[int], values: Sequence[float]) -> Trend:
    """The values as they are, joined by straight lines where pulls are missing."""
    if len(pulls) < pulls[-1] and len(pulls) <= limits.MAX_DRAWN_POINTS:
        return Drawn(tuple(zip(pulls, values, strict=True)))
    filled = np.interp(np.arange(1, pulls[-1] + 1), pulls, values)
    return Table(tuple(np.maximum(filled, 0).tolist()))


def _rows(sheet: Sheet, layout: Layout, control: Control) -> "pd.DataFrame":
    """All but the blank ones, repeated headings, and those that are called a total."""
    import pandas as pd

    pieces = []
    size = 0
    for piece in layout.pieces(sheet, None):
        control.check()
        size += piece.size
        if size > _MAX_CELLS:
            raise ValueError(f"file: more than {_MAX_CELLS:,} cells; keep only the payouts")
        columns = {k: Column.of(piece[k]) for k in piece}
        filled = np.logical_or.reduce([column.where(bool) for column in columns.values()])
        total = np.logical_or.reduce([column.where(_is_total) for column in columns.values()])
        repeated = layout.repeated({k: columns[k] for k, role in enumerate(layout.roles) if role})
        pieces.append(piece[filled & ~total & ~repeated])
    return pd.concat(pieces)


def _is_total(cell: str) -> bool:
    return cell[-1:] > "9" and cells.is_total(cell)  # most cells end in a digit, and go no further


def _payout(mark: str | None, cell: str) -> float:
    if cells.is_missing(cell):
        return np.nan
    if not 0 <= (value := cells.number(cell, mark)) <= limits.MAX_PAYOUT:
        raise ValueError(f"the payout {value:g} should be from 0 to {limits.MAX_PAYOUT:g}")
    return value


def _in_percent(name: str, column: Column, values: np.ndarray, percent: bool | None) -> bool:
    if any("%" in text for text in column.texts):
        return False  # they have been divided
    said = name.rstrip(" )]").endswith(("(%", "[%", "in %", "percent")) or name.endswith(" %")
    if percent is None and said and not (values > 1).any():
        raise ValueError(
            f"file: the values of {cells.quoted(name)} could be shares or percentages; "
            "drop the % from the heading, or write it after each value"
        )
    return said if percent is None else percent


def _summary_rows(rows: "pd.DataFrame", layout: Layout, values: np.ndarray) -> list[int]:
    """The lines that are the sum or the mean of the others, under any label."""
    if len(rows) < 3:
        return []
    nowhere = np.zeros(len(rows), bool)
    labels = [k for k, role in enumerate(layout.roles) if not role and k not in layout.summaries]
    if pull := layout.columns("pull"):
        unnumbered = ~Column.of(rows[pull[0]]).where(cells.readings)
        suspects = Suspects(possible=nowhere, marked=unnumbered)
    elif labels := [*layout.columns("arm"), *labels]:
        column = Column.of(rows[labels[0]])
        # "Week 4" is a row like "Week 3", whatever its values are.
        stems = np.array([re.sub(r"\d+", "", text) for text in column.texts])[column.codes]
        _, kinds, sizes = np.unique(stems, return_inverse=True, return_counts=True)
        unlike = sizes[kinds] == 1
        if unlike.sum() <= 2 and sizes.max() > 1:
            suspects = Suspects(possible=nowhere, marked=unlike)
        else:  # names such as Monday and Tuesday, of which two cannot outvote a third
            possible = unlike & (len(rows) > 3)
            suspects = Suspects(possible, marked=possible & summaries.is_finer(values))
    else:  # in a bare column, only a long sum is beyond chance
        largest = np.nansum(values, axis=1) == np.nansum(values, axis=1).max()
        suspects = Suspects(possible=largest & (len(rows) > 5), marked=nowhere)
    return sorted(rows.index[list(summaries.find(values, suspects))])


def _arms(column: Column) -> np.ndarray:
    first: dict[str, str] = {}  # each arm's first spelling
    spelled = [first.setdefault(arm_key(text), arm_name(text)) for text in column.texts]
    names = np.array(spelled)[column.codes]
    if not (given := names != "").all():
        raise ValueError(f"line {column.lines[given.argmin()]}: the arm is missing; fill it in")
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
        pulls = Column.of(rows[column[0]]).converted(read_pull).astype(int)
    else:
        pulls = rows.groupby(arms[0] if arms else np.zeros(len(rows))).cumcount().to_numpy()
    if 0 in pulls:
        pulls = pulls + 1
    if pulls.max(initial=0) > limits.MAX_HORIZON:
        raise ValueError(f"file: more than {limits.MAX_HORIZON:,} pulls; shorten it")
    return pulls
