"""`read_log`: from files as they were exported to a `Log`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits.data import cells, log_order, log_repeats, log_sources
from trendbandits.data.layout import Layout, Unclear
from trendbandits.data.log import Log, in_natural_order
from trendbandits.data.log_roles import arms_in_columns, incomplete
from trendbandits.data.log_rows import RowReader
from trendbandits.data.log_sources import Table
from trendbandits.data.sheet import Source
from trendbandits.data.times import SECONDS_A_DAY
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control
from trendbandits.words import listing

if TYPE_CHECKING:
    import pandas as pd

Headings = str | Sequence[str] | None  # several if each arm has a column of its own

_FEWEST_TIMES = 3  # with fewer, the order of the rows says more


class Choices(NamedTuple):
    """What the values alone may not tell. None leaves it to them, and may raise a `Question`."""

    cumulative: bool | None = None
    day_first: bool | None = None
    summaries: bool = True
    needs_time: bool = False  # a time that cannot be read is then a fault, and not a note


def read_log(
    source: Source | Sequence[Source] | Mapping[str, Source],
    *,
    arm: str | None = None,
    outcome: Headings = None,
    count: Headings = None,
    successes: Headings = None,
    failures: Headings = None,
    amount: Headings = None,
    mean: Headings = None,
    sd: Headings = None,
    exposure: str | None = None,
    time: str | None = None,
    user: str | None = None,
    header: bool | None = None,
    cumulative: bool | None = None,
    day_first: bool | None = None,
    summaries: bool = True,
) -> Log:
    """Read the log of an experiment, for `fit_trend` or `advise`.

    `source` is a CSV or text file, an .xlsx workbook or a DataFrame. A log in parts is a list of
    these, or a mapping from names to them. Usual headings such as variant, clicked and date are
    recognised. Otherwise these arguments name the columns, and "" says that there is none:

    - `arm` holds the arm's name or number. Without it, each file or sheet is an arm. If each arm
      has columns of its own, give a list of headings for the outcomes or the successes.
    - `outcome` holds 1 or 0, yes or no, or the like. A row is one pull, unless `count` says how
      many it stands for.
    - `successes` holds a row's total in place of an outcome, beside its `failures` or its `count`.
    - `amount` holds a reward such as revenue, for Gaussian arms. Beside a `count` it is the row's
      total. A row may also give its `count`, its `mean` and its standard deviation `sd`.
    - `time` puts the rows in order. Without it, they are taken as oldest first.
    - `exposure` holds how often the user has seen the arm, and `user` lets those views be counted.
      A fitted trend then follows each user's views, and not the arm's own pulls.

    `header` says whether the first row holds headings, `cumulative` whether the counts are running
    totals, and `day_first` whether 03/04 is in April. If the file leaves such a doubt, a ValueError
    asks for the argument. `summaries=False` keeps rows that are the sum or the mean of the others.

    The result is a `Log`. It has the arms' `names`, their `successes` and `failures`, and `notes`
    on what was left out or assumed. `help(log)` describes every field.

    >>> import pandas as pd
    >>> import trendbandits as tb
    >>> rows = pd.DataFrame({"banner": ["News", "Sale", "Sale"], "bought": [0, 1, 0]})
    >>> log = tb.read_log(rows, arm="banner", outcome="bought")
    >>> log.names, log.successes, log.failures
    (('News', 'Sale'), (0, 1), (1, 1))
    """
    given = {
        "arm": arm,
        "outcome": outcome,
        "count": count,
        "successes": successes,
        "failures": failures,
        "amount": amount,
        "mean": mean,
        "sd": sd,
        "exposure": exposure,
        "time": time,
        "user": user,
    }
    named = {role: name for role, name in given.items() if name is not None}
    tables = log_sources.open_tables(source)
    leader, layout = log_sources.leading(tables, named, header)
    if layout.doubt:
        raise Unclear(layout, "name them as arm=, outcome= and count=, which is '' for none")
    choices = Choices(cumulative, day_first, summaries, needs_time=bool(time))
    return read(tables, leader, layout, choices, Control())


def read(
    tables: Sequence[Table], leader: Table, layout: Layout, choices: Choices, control: Control
) -> Log:
    """`layout` is the leader's, and the other tables follow it."""
    notes: list[str] = []
    reader = _rows_of_all(tables, leader, layout, control, notes)
    rows = reader.frame()
    roles = {role: layout.names[k] for k, role in enumerate(layout.roles) if role}
    apart = "outcome" in roles and "count" in roles  # successes and failures have separate rows
    counted = "count" in roles or "successes" in roles
    if "amount" in roles and counted:
        name = cells.quoted(roles["amount"])
        notes.append(f"{name} is read as the total of the pulls in {cells.quoted(roles['count'])}.")

    rows = log_repeats.without_copies(rows, reader, notes)
    with_summaries = len(rows)
    if counted and choices.summaries and not apart and len(rows):
        rows = log_repeats.without_summaries(rows, reader, notes)
    summaries = with_summaries - len(rows)
    log_repeats.refuse_odd_rows(rows, reader.odd_rows, notes)
    _check_outcomes(rows, reader)
    time_fault = ""
    if "time" in roles:
        rows, time_fault = _by_time(rows, reader, cells.quoted(roles["time"]), choices, notes)
    if counted and ("time" in rows or not apart):
        rows = log_repeats.from_running_totals(rows, choices.cumulative)
    elif choices.cumulative:
        raise ValueError("cumulative: running totals need successes beside counts, or a time")

    exposure = None
    exposure_name = roles.get("exposure", "")
    if "exposure" in roles:
        exposure = log_order.exposures_from_one(rows, cells.quoted(exposure_name), notes)
    elif "user" in roles:
        exposure = log_order.views_of_users(rows, notes)
        exposure_name = f"View by one {roles['user']}"
    time = _in_days(rows, dated=bool(reader.dated))
    names, arm = _arms_in_order(rows["arm"].to_numpy(), reader)
    log = Log(
        names=names,
        arm=arm,
        won=rows["won"].to_numpy(),
        lost=rows["lost"].to_numpy(),
        exposure=exposure,
        exposure_name=exposure_name,
        in_order=not apart or time is not None,
        left_out=reader.left_out,
        time=time,
        time_name="" if time is None else roles["time"],
        time_fault=time_fault,
        by_user="user" in roles,
        notes=tuple(notes),
        summaries=summaries,
        amounts=rows["total"].to_numpy() if "total" in rows else None,
        squares=rows["squares"].to_numpy() if "squares" in rows else None,
    )
    if log.has_amounts:
        return _checked_amounts(log)
    if max(*log.successes, *log.failures) > limits.MAX_COUNT:
        raise ValueError(f"file: an arm has more than {limits.MAX_COUNT:,} successes or failures")
    return log


def _checked_amounts(log: Log) -> Log:
    if max(log.counts) > limits.MAX_COUNT:
        raise ValueError(f"file: an arm has more than {limits.MAX_COUNT:,} pulls")
    if log.left_out > log.arm.size:  # as where only a purchase has an amount
        raise ValueError("file: most rows have no amount; write 0 in those, or remove them")
    if not log.noises:
        raise ValueError(
            "file: its amounts show no noise; give a row for each pull, or a standard deviation"
        )
    return log


def _rows_of_all(
    tables: Sequence[Table], leader: Table, layout: Layout, control: Control, notes: list[str]
) -> RowReader:
    layouts = {}
    for k, table in enumerate(tables):
        with log_sources.faults_in(table.called):
            own = layout if table is leader else log_sources.following(table, layout)
        if own:
            layouts[k] = own
    if fault := incomplete(layout, one_of_several=len(layouts) > 1):
        raise ValueError(f"file: {fault}")
    reader = RowReader(control)
    for k, own in layouts.items():
        with log_sources.faults_in(tables[k].called):
            reader.add(tables[k].sheet, own, own_name=tables[k].own_name, called=tables[k].called)
    titles = [cells.quoted(table.sheet.title) for table in tables]
    if skipped := [title for k, title in enumerate(titles) if k not in layouts]:
        notes.append(f"Left out {listing(skipped)}, whose headings differ.")
    joined = [titles[k] for k in layouts if tables[k].one_of_several_sheets]
    if len(joined) > 1 and ("arm" in layout.roles or arms_in_columns(layout)):
        notes.append(f"The sheets {listing(joined)} are read as one log.")
    return reader


def _check_outcomes(rows: "pd.DataFrame", reader: RowReader) -> None:
    if not (rows["won"].any() or rows["lost"].any()):
        raise ValueError("file: it has headings but no pulls")
    if reader.left_out and not rows["lost"].any():
        raise ValueError("file: it has no failures, but rows without an outcome; write 0 in those")


def _by_time(
    rows: "pd.DataFrame", reader: RowReader, name: str, choices: Choices, notes: list[str]
) -> tuple["pd.DataFrame", str]:
    """The rows in order. If some times cannot be read: without any, and why there is no order."""
    rows = log_order.with_one_reading(rows, name, choices.day_first)
    unread = rows["time"].isna()
    if unread.any():
        place = reader.place(rows[unread].iloc[0])
        if choices.needs_time:
            raise ValueError(f"{place}: the time cannot be read; write it like 2025-03-20 14:30")
        fault = f"the time in {name} cannot be read at {place}"
        notes.append(f"The rows stay in the file's order, since {fault}.")
        goes_back = (rows["time"][~unread].groupby(rows["arm"]).diff() < 0).any()
        return rows.drop(columns="time"), fault if goes_back else ""
    if not reader.dated and log_order.starts_again(rows):
        notes.append(
            f"The numbers in {name} start again, and the rows were sorted by them. "
            "If they are days of the week or the month, take that role from the column."
        )
    return log_order.in_time_order(rows), ""


def _in_days(rows: "pd.DataFrame", *, dated: bool) -> np.ndarray | None:
    if "time" not in rows:
        return None
    time = rows["time"].to_numpy()
    if np.count_nonzero(time[1:] != time[:-1]) + 1 < _FEWEST_TIMES:
        return None
    return time / SECONDS_A_DAY if dated else time


def _arms_in_order(arm: np.ndarray, reader: RowReader) -> tuple[tuple[str, ...], np.ndarray]:
    """The names of the arms that have rows, and each row's place among them."""
    keys = list(reader.names)
    present = in_natural_order(key for k, key in enumerate(keys) if (arm == k).any())
    if len(present) > limits.MAX_ARMS:
        raise reader.too_many_arms()
    places = np.array([present.index(key) if key in present else 0 for key in keys], np.uint8)
    return tuple(reader.names[key] for key in present), places[arm]
