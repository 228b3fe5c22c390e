"""Reading a log, piece by piece, into a few bytes a row."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from trendbandits.data import cells
from trendbandits.data.layout import Layout, Unclear, converted
from trendbandits.data.log import Log, arm_key, arm_name, in_natural_order
from trendbandits.data.log_roles import ROLES, incomplete, suggest
from trendbandits.data.sheet import Sheet, Source, open_sheet
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control

if TYPE_CHECKING:
    import pandas as pd

_TOTAL = -1  # in place of an arm


def read_log(
    source: Source,
    *,
    arm: str | None = None,
    outcome: str | None = None,
    count: str | None = None,
    successes: str | None = None,
    failures: str | None = None,
    exposure: str | None = None,
    header: bool | None = None,
) -> Log:
    """The log in a CSV or text file, an .xlsx workbook or a DataFrame.

    The arguments name its columns, and are needed where the headings leave a doubt. A row is one
    pull with its `outcome`, `count` such pulls, or so many `successes` beside `failures` or out of
    `count`. `exposure` is what a fitted trend follows in place of the arm's pull number.
    """
    given = zip(ROLES, (arm, outcome, count, successes, failures, exposure), strict=True)
    sheet = open_sheet(source)
    layout = suggest(sheet, {role: name for role, name in given if name is not None}, header)
    if layout.doubt:
        raise Unclear(layout, "name them as arm=, outcome= and count=, which is '' for none")
    return read(sheet, layout, Control())


def read(sheet: Sheet, layout: Layout, control: Control) -> Log:
    if fault := incomplete(layout):
        raise ValueError(f"file: {fault}")
    columns = {role: k for k, role in enumerate(layout.roles) if role}
    names: dict[str, str] = {}
    parts, left_out = [], 0
    for piece in layout.pieces(sheet, list(columns.values())):
        control.check()
        part, skipped = _rows({role: piece[k] for role, k in columns.items()}, names)
        parts.append(part)
        left_out += skipped
    arm, won, lost, *exposure = map(np.concatenate, zip(*parts, strict=True))
    if not (won.any() or lost.any()):
        raise ValueError("file: it has headings but no pulls")
    if left_out and not lost.any():
        raise ValueError("file: it has no failures, but rows without an outcome; write 0 in those")
    present = {key for k, key in enumerate(names) if (arm == k).any()}
    order = in_natural_order(present)
    log = Log(
        tuple(names[key] for key in order),
        np.array([order.index(key) if key in present else 0 for key in names], dtype=np.uint8)[arm],
        won,
        lost,
        exposure[0] + np.uint32(exposure[0].min() == 0) if exposure else None,
        layout.names[columns["exposure"]] if exposure else "",
        in_order=not columns.keys() >= {"outcome", "count"},
        left_out=left_out,
    )
    if max(log.successes + log.failures) > limits.MAX_COUNT:
        raise ValueError(f"file: an arm has more than {limits.MAX_COUNT:,} successes or failures")
    return log


def _rows(piece: dict[str, "pd.Series"], names: dict[str, str]) -> tuple[list[np.ndarray], int]:
    """Arm, successes, failures and any exposure by row, and how many rows had no outcome."""
    arm = converted(piece["arm"], partial(_arm, names, "successes" in piece or "count" in piece))
    if (totals := arm == _TOTAL).any():
        piece, arm = {role: column[~totals] for role, column in piece.items()}, arm[~totals]
    found = {
        role: converted(column, _outcome if role == "outcome" else _count)
        for role, column in piece.items()
        if role != "arm"
    }
    lines, won = piece["arm"].index, found.get("outcome", found.get("successes", arm))
    known = ~np.isnan(won)

    def refuse(rows: np.ndarray, fault: str) -> None:
        if (rows := rows & known).any():
            raise ValueError(f"line {lines[rows.argmax()]}: {fault}")

    for role, values in {"arm": arm, **found}.items():
        refuse(np.isnan(values), f"nothing is given for the {role}; fill it in or remove the row")
    if "outcome" in found:
        won, lost = won * found.get("count", 1), (1 - won) * found.get("count", 1)
    else:
        lost = found["failures"] if "failures" in found else found["count"] - won
        refuse(lost < 0, "there are more successes than pulls")
    kept = [arm, won, lost, *([found["exposure"]] if "exposure" in found else [])]
    return [_compact(values[known]) for values in kept], int((~known & ~np.isnan(arm)).sum())


def _compact(values: np.ndarray) -> np.ndarray:
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))


def _arm(names: dict[str, str], summed: bool, cell: str) -> float:
    """Its place among `names`, which gains the arms that are new."""
    if not cell:
        return np.nan
    if cells.is_total(cell) and (summed or cells.heading(cell).endswith("total")):
        return _TOTAL
    key = arm_key(cell)
    if key not in names and len(names) == limits.MAX_ARMS:
        raise ValueError(
            f"{cells.quoted(cell)} makes more than {limits.MAX_ARMS} arms; "
            "is this the arms' column?"
        )
    names.setdefault(key, arm_name(cell))
    return list(names).index(key)


def _outcome(cell: str) -> float:
    if cells.is_missing(cell):
        return np.nan
    if (outcome := cells.outcome(cell)) is None:
        raise ValueError(
            f"the outcome is {cells.quoted(cell)}; write 1 or 0, success or failure, yes or no"
        )
    return outcome


def _count(cell: str) -> float:
    if cell.isascii() and cell.isdigit():  # as nearly all are
        value = float(cell)
    elif cells.is_missing(cell):
        return np.nan
    else:
        # 1.000 is a thousand: nobody writes a count with three decimals.
        value = max((v for v in cells.readings(cell).values() if v.is_integer()), default=-1)
    if not 0 <= value <= limits.MAX_COUNT:
        raise ValueError(
            f"{cells.quoted(cell)} should be a whole number from 0 to {limits.MAX_COUNT:,}"
        )
    return value
