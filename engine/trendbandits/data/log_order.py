"""A log's rows put in the order of time, and each one's place among its user's views."""

from typing import TYPE_CHECKING

import numpy as np

from trendbandits.data.layout import Question
from trendbandits.words import counted

if TYPE_CHECKING:
    import pandas as pd


def with_one_reading(rows: "pd.DataFrame", name: str, day_first: bool | None) -> "pd.DataFrame":
    """With day and month settled in `time`. That is a question only if it changes the order."""
    if "month_first" not in rows:
        return rows
    if day_first is None:
        unread = rows[["time", "month_first"]].isna().sum()
        both = rows[["time", "month_first"]].dropna().drop_duplicates().sort_values("time")
        if (
            unread["time"] == unread["month_first"]
            and not both["month_first"].is_monotonic_increasing
        ):
            raise Question(
                "day_first",
                f"the dates in {name} could have the day or the month first",
                yes="the day first",
                no="the month first",
            )
        day_first = bool(unread["time"] <= unread["month_first"])
    if not day_first:
        rows = rows.assign(time=rows["month_first"])
    return rows.drop(columns="month_first")


def in_time_order(rows: "pd.DataFrame") -> "pd.DataFrame":
    """Rows of the same time keep the file's order, or its reverse if the newest is first."""
    time = rows["time"]
    if time.is_monotonic_increasing:
        return rows
    if time.is_monotonic_decreasing:
        return rows[::-1]
    if "user" in rows:
        # The file's order says nothing, and may follow the outcome. So a user's successes within
        # one time come first or last by the toss of a coin, which is a bit of the user's number.
        toss = (rows["user"].to_numpy() & 1).astype(bool) ^ (rows["won"].to_numpy() > 0)
        return rows.iloc[np.lexsort([toss, time.to_numpy()])]
    return rows.iloc[np.argsort(time.to_numpy(), kind="stable")]


def starts_again(rows: "pd.DataFrame") -> bool:
    """Whether each arm's times rise in a few long runs, as days of the month do."""
    steps = rows["time"].groupby(rows["arm"]).diff()
    return bool(0 < 5 * (steps < 0).sum() <= (steps > 0).sum())


def views_of_users(rows: "pd.DataFrame", notes: list[str]) -> np.ndarray:
    """By row: its first pull is the user's n-th view of that arm."""
    pulls = rows["won"].astype(np.int64) + rows["lost"]
    views = pulls.groupby([rows["user"], rows["arm"]], sort=False).cumsum() - pulls + 1
    unknown = rows["user"] == 0
    if unknown.any():
        notes.append(
            f"Without a user, {counted(unknown.sum(), 'row')} had to count as first views."
        )
    return views.mask(unknown, 1).to_numpy()


def exposures_from_one(rows: "pd.DataFrame", name: str, notes: list[str]) -> np.ndarray:
    """Views count from 0 only if 0 is common, since whoever has a second view had a first."""
    exposure = rows["exposure"].to_numpy().astype(np.uint32)
    pulls = rows["won"].astype(np.int64) + rows["lost"]
    zeros = exposure == 0
    if not zeros.any():
        return exposure
    lowest_other = exposure[~zeros].min(initial=np.iinfo(np.uint32).max)
    if 2 * pulls[zeros].sum() >= pulls[exposure == lowest_other].sum():
        return exposure + 1
    notes.append(f"{name} counts from 1, so {counted(zeros.sum(), 'row')} with 0 went to view 1.")
    return np.maximum(exposure, 1)
