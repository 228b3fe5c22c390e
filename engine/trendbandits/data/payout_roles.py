"""Which columns of a table of payouts hold what, and whether that is beyond doubt."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from trendbandits.data import cells, summaries
from trendbandits.data.layout import MAX_TITLE_ROWS, Layout, counts_up, locate
from trendbandits.data.sheet import Row, Sheet, Source, in_memory, open_sheet
from trendbandits.data.summaries import Suspects
from trendbandits.runtime import limits

ROLES = ("pull", "payouts", "arm")

_PULL = re.compile(r"(pulls?|n|t|x|rounds?|trials?|steps?|plays?)( (number|no|nr|count|n))?")
_VALUE = re.compile(r"payouts?|value|reward|f")
_INDEX = re.compile(r"|index|id|row|unnamed 0")
_NO_PAYOUTS = re.compile(
    r"(attempt|session|day|week|month|year|date|time|team|group|player|user|subject|run|seed)s?"
    r"( (id|number|no|nr))?|count|sd|se|std|stdev|error|min|max|total|sum|mean|average"
)


def open_payouts(source: Source, across: bool | None = None) -> Sheet:
    """With the pulls running downwards. One bare row of values needs no `across`."""
    sheet = open_sheet(source)
    if sheet.separator == "," and sheet.width == 2 and _has_decimal_commas(sheet.top):
        sheet = open_sheet(source, ";")
    last = sheet.top[-1]
    alone = all(row.filled == 1 and not cells.readings(row.cells[0]) for row in sheet.top[:-1])
    bare = alone and sum(bool(cells.readings(cell)) for cell in last.cells) > 2
    if not (bare if across is None else across):
        return sheet
    import pandas as pd

    rows = [row.cells for row in sheet.top if row.filled > 1]
    return in_memory(pd.DataFrame(zip(*rows, strict=True), index=range(1, sheet.width + 1)))


def _has_decimal_commas(rows: Sequence[Row]) -> bool:
    """Lines such as 0,5 are one column with decimal commas or two columns of whole numbers."""
    above = [row for row in rows[:MAX_TITLE_ROWS] if not cells.readings(row.cells[0])]
    body = rows[len(above) :]
    digits = all(re.fullmatch(r"\d+,\d*( ?[%€])?", ",".join(row.cells)) for row in body)
    if not digits or not body or (above and above[-1].cells[1]):
        return False
    counted = [row.cells[0] for row in body] == [str(n + 1) for n in range(len(body))]
    paired = all(row.cells[1] for row in body)
    if paired and counted and not above and len(body) > 1:
        return False
    if paired and (counted or not above):
        raise ValueError(
            f"line {body[0].line}: {cells.quoted(','.join(body[0].cells))} could be one number or "
            "two; put a heading above each column, and write decimals with a point"
        )
    return True


def suggest(sheet: Sheet, headed: bool | None = None) -> Layout:
    if headed is None and _has_numbered_headings(sheet.top):
        headed = True
    layout = locate(sheet, _is_known, cells.readings, headed)
    body = [row for row in layout.body(sheet) if not any(map(cells.is_total, row.cells))]
    numeric = [k for k in range(sheet.width) if _is_numeric([row.cells[k] for row in body])]
    if not numeric:
        raise ValueError("file: no numbers found; separate columns by commas, semicolons or tabs")
    if len(numeric) > 1:  # a word among the pulls' numbers may label a summary
        body = [row for row in body if not row.cells[numeric[0]][:1].isalpha()] or body
    columns = [[row.cells[k] for row in body] for k in range(sheet.width)]
    names = [cells.heading(heading) for heading in layout.headings]
    pull, doubt = _pull_column(names, columns, numeric)
    arm = [k for k, name in enumerate(names) if name in ("arm", "variant")][:1]
    rest = [k for k in numeric if k not in pull + arm]
    if any(layout.headings):
        _refuse_unheaded([k for k in rest if k > numeric[0]], layout, body)
        rest = [k for k in rest if not (_INDEX.fullmatch(names[k]) and _is_counter(columns[k]))]
    elif pull:
        rest = [k for k in rest if k > pull[0]]
    summing = _summary_columns(rest, columns, names, sheet.separator)
    rest = [k for k in rest if k not in summing]
    likely = [k for k in rest if not _NO_PAYOUTS.fullmatch(names[k]) and not _groups(columns[k])]
    payouts = [k for k in rest if _VALUE.fullmatch(names[k])] or likely or rest[-1:]
    if others := [k for k in rest if k not in payouts]:
        doubt = doubt or f"{cells.quoted(layout.names[others[0]])} may or may not hold payouts"
    roles = dict.fromkeys(payouts, "payouts") | dict.fromkeys(pull, "pull")
    layout = layout.given(roles | dict.fromkeys(arm, "arm"))
    doubt = doubt or incomplete(layout) or _doubt_of_shape(layout, columns)
    if headed is None and not any(layout.headings) and _may_be_pandas_headings(body):
        doubt = f"line {body[0].line} could hold headings or payouts"
    return replace(layout, doubt=doubt, summaries=tuple(summing))


def _refuse_unheaded(columns: Sequence[int], layout: Layout, body: Sequence[Row]) -> None:
    for k in columns:
        lines = [row.line for row in body if row.cells[k]]
        if lines and not layout.headings[k]:
            raise ValueError(
                f"line {lines[0]}: a value has no heading; name its column, "
                "or write decimals with a point"
            )


def _summary_columns(
    among: Sequence[int], columns: Sequence[Sequence[str]], names: Sequence[str], separator: str
) -> list[int]:
    """Those that are the sum or the mean of the others."""
    if len(among) < 3 or (len(columns[0]) < 3 and not any(names)):
        return []
    mark = cells.decimal_mark((cell for k in among for cell in columns[k]), separator) or "."
    values = np.array([[cells.readings(c).get(mark, np.nan) for c in columns[k]] for k in among])
    called_so = np.array([cells.is_total(names[k]) for k in among])
    unsaved = np.isnan(values).all(axis=1) & called_so
    # Arms that share a shape, or a level arm between a rising and a falling one, are no accident.
    filled = np.nan_to_num(values)
    shapes_differ = np.linalg.matrix_rank(filled, rtol=0.01) > 1
    possible = (np.ptp(filled, axis=1) > 0) & shapes_differ
    suspects = Suspects(possible, marked=called_so | (possible & summaries.is_finer(values)))
    found = {*summaries.find(values, suspects), *np.flatnonzero(unsaved)}
    return [among[k] for k in sorted(found)]


def incomplete(layout: Layout) -> str:
    """What keeps these roles from being read, if anything."""
    times = Counter(layout.roles)
    if not 1 <= times["payouts"] <= limits.MAX_ARMS:
        return f"1 to {limits.MAX_ARMS} columns should hold payouts, not {times['payouts']}"
    if times["pull"] > 1 or times["arm"] > 1:
        return "only one column can hold the pull, and only one the arm"
    if times["arm"] and times["payouts"] > 1:
        return "with a column for the arm, only one can hold payouts"
    return ""


def _is_known(row: Row) -> bool:
    names = [cells.heading(cell) for cell in row.cells]
    known = [name for name in names if _PULL.fullmatch(name) or _VALUE.fullmatch(name)]
    if any(map(cells.readings, row.cells)):  # "pull,1,2" has headings, but "x,1" need not
        return not cells.readings(row.cells[0]) and any(len(name) > 1 for name in known)
    return bool(known)


def _is_numeric(column: Sequence[str]) -> bool:
    given = [cell for cell in column if not cells.is_missing(cell)]
    numbers = [cell for cell in given if cells.readings(cell) or cell == cells.UNSAVED]
    return bool(given) and 2 * len(numbers) >= len(given)


def _is_counter(column: Sequence[str]) -> bool:
    values = cells.whole_numbers(column)
    return values is not None and all(a < b for a, b in pairwise(values))


def _groups(column: Sequence[str]) -> bool:
    """Whether it looks like 1, 1, 2, 2, 3, 3 or 1, 2, 1, 2: numbers of teams, not payouts."""
    times = Counter(cells.whole_numbers(column) or ())
    even = len(set(times.values())) == 1 and len(times) < len(column)
    return even and len(times) > 1 and max(times) > 1 and counts_up(sorted(times))


def _pull_column(
    names: Sequence[str], columns: Sequence[Sequence[str]], numeric: Sequence[int]
) -> tuple[list[int], str]:
    """The likeliest column of pull numbers, if there is one, and any doubt about it."""
    named = [k for k in numeric if _PULL.fullmatch(names[k])]
    if sure := [k for k in named if names[k].startswith("pull")]:
        return sure[:1], ""
    whole = [k for k in named if cells.whole_numbers(filter(cells.readings, columns[k]))]
    timed = [k for k in numeric if _NO_PAYOUTS.fullmatch(names[k]) and _is_counter(columns[k])]
    if whole:
        rivals = [*timed, *whole]
        return rivals[:1], "" if len(rivals) == 1 else "more than one column could count the pulls"
    first = numeric[0]
    values = cells.whole_numbers(columns[first])
    if len(numeric) < 2 or values is None or names[first].startswith("arm"):
        return [], ""
    doubt = f"{cells.quoted(names[first] or 'Column 1')} could count pulls or hold payouts"
    if len(values) < 2:
        return [], "" if names[first] else doubt
    if not _is_counter(columns[first]):
        if _groups(columns[first]):
            return [first], doubt
        return [], ""
    plainly_pulls = not names[first] or (values[0] <= 1 and counts_up(values))
    return [first], "" if plainly_pulls else doubt


def _doubt_of_shape(layout: Layout, columns: Sequence[Sequence[str]]) -> str:
    payouts = layout.columns("payouts")
    rows = len(columns[0])
    counting = counts_up(cells.whole_numbers(layout.headings[k] for k in payouts) or (0, 0))
    labelled = layout.roles[0] == "" and all(columns[0])
    places = [columns[k] for k in layout.columns("pull") + layout.columns("arm")]
    arms = all(cells.heading(layout.headings[k]).startswith("arm") for k in payouts)
    wide = len(payouts) > max(rows, 2) and not places and not arms
    if wide and (rows == 1 or counting or labelled or not any(layout.headings)):
        return "the pulls could run down the columns or across the rows"
    if layout.columns("pull") and len(set(zip(*places, strict=True))) < rows:
        return "a pull is listed more than once, so its payouts would be averaged"
    for k, column in enumerate(columns):
        times = Counter(column)
        repeated = len(times) > 1 and min(times.values()) > 1 and all(column)
        if repeated and not places and not layout.roles[k]:
            return f"{cells.quoted(layout.names[k])} could name the arms"
    return ""


def _has_numbered_headings(rows: Sequence[Row]) -> bool:
    """As pandas writes a table with an index and no names: ",0" above "0,0.5"."""
    first = list(rows[0].cells)
    below = len(rows) > 1 and all(row.cells[0] for row in rows[1:])
    return below and len(first) > 1 and first == ["", *(str(k) for k in range(len(first) - 1))]


def _may_be_pandas_headings(body: Sequence[Row]) -> bool:
    """The same without the index. Pandas would write a later payout of 1 as 1.0."""
    first = list(body[0].cells)
    later = [cell for row in body[1:] for cell in row.cells if cell]
    alike = len({cell.isdigit() for cell in later}) == 1 and "0" not in later
    return alike and first == [str(k) for k in range(len(first))]
