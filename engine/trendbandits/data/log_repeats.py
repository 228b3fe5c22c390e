"""Pulls that a log holds more than once: in summaries, in running totals, or in two exports."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from trendbandits.data import cells, summaries
from trendbandits.data.layout import Question
from trendbandits.data.log_rows import OddRow, RowReader
from trendbandits.data.summaries import Suspects
from trendbandits.words import counted

if TYPE_CHECKING:
    import pandas as pd

_CORRECTION = 0.05  # a running total may fall by this share, as when clicks are found to be bots
_TELLING_STEPS = 6  # so many rises in a row are hardly chance


def _totals(rows: "pd.DataFrame", by: str) -> "pd.DataFrame":
    """Successes or amounts, and pulls, indexed by the column `by`."""
    sums = rows[["won", "lost"]].astype(np.int64).groupby(rows[by]).sum()
    sums["pulls"] = sums["won"] + sums["lost"]
    if "total" in rows:  # rounded, since the order of adding must not tell two sums apart
        sums["won"] = rows["total"].groupby(rows[by]).sum().round(6)
    return sums[["won", "pulls"]]


def _values(rows: "pd.DataFrame") -> np.ndarray:
    won = rows["won"].to_numpy(float)
    return np.column_stack([rows.get("total", won), won + rows["lost"].to_numpy(float)])


def without_copies(rows: "pd.DataFrame", reader: RowReader, notes: list[str]) -> "pd.DataFrame":
    """Without a sheet or file that sums up or repeats the others, or rows that two share."""
    if len(reader.sources) < 2:
        return rows
    by_source = {source: _totals(own, "arm") for source, own in rows.groupby("source")}
    # The one with the fewest rows goes, so a summary goes before the detail.
    lengths = rows.groupby("source").size()
    for source in sorted(by_source, key=lambda source: (lengths[source], -source)):
        others = rows[rows["source"] != source]
        rivals = [by_source[other] for other in others["source"].unique()]
        if any(by_source[source].equals(each) for each in (_totals(others, "arm"), *rivals)):
            rows = others
            name = reader.sources[source].rstrip(", ")
            notes.append(f"{name} only repeats what the rest holds, and is left out.")
    if "time" not in rows or rows["lost"].max() <= 1:
        return rows
    telling = ("arm", "time", "exposure", "user", "won", "lost", "total")
    alike = [name for name in telling if name in rows]
    copies = rows["source"] > rows.groupby(alike)["source"].transform("min")
    if copies.any():
        notes.append(f"The exports overlap in {counted(copies.sum(), 'row')}. Each counts once.")
    return rows[~copies]


def without_summaries(rows: "pd.DataFrame", reader: RowReader, notes: list[str]) -> "pd.DataFrame":
    """Without the arms and rows of counts that are the sum or the mean of others."""
    import pandas as pd

    kept = []
    for _, own in rows.groupby("source"):
        for summary_rows in (_arms_that_sum_up, _rows_that_sum_up_their_arm):
            for kind, found in summary_rows(own):
                label = cells.quoted(list(reader.names.values())[found["arm"].iloc[0]])
                place = reader.place(found.iloc[0])
                notes.append(f"Left out {label} at {place}: it is the {kind} of other rows.")
                own = own.drop(found.index)
        kept.append(own)
    return pd.concat(kept)


def _arms_that_sum_up(rows: "pd.DataFrame") -> list[tuple[str, "pd.DataFrame"]]:
    """Such as a total for each day or for all, a mean, or a total under each arm."""
    totals = _totals(rows, "arm")
    values = totals.to_numpy(float)
    lengths = rows.groupby("arm").size().to_numpy()
    nowhere = np.zeros(len(totals), bool)
    # A label with one row, among arms that have several, is hardly an arm.
    alone = (lengths == 1) & (lengths > 1).any()
    found = {
        k: "sum"
        for k in np.flatnonzero(alone & (values[:, 0] > 0))
        if (values[lengths > 1] == values[k]).all(axis=1).any()
        and np.count_nonzero(alone) >= np.count_nonzero(lengths > 1)
    }
    rest = np.setdiff1d(np.arange(len(totals)), list(found))
    possible = Suspects(values[rest, 0] > 0, nowhere[rest])
    # Halved, a label that has both the days' totals and the grand total is the sum of the others.
    halved = values[rest].copy()
    halved[halved[:, 1].argmax()] /= 2
    among = summaries.find(values[rest], possible)
    if not among and lengths[rest].max() > lengths[rest].min() > 1:
        among = summaries.find(halved, possible)
    found |= {rest[k]: kind for k, kind in among.items()}
    return [(kind, rows[rows["arm"] == totals.index[k]]) for k, kind in found.items()]


def _rows_that_sum_up_their_arm(rows: "pd.DataFrame") -> list[tuple[str, "pd.DataFrame"]]:
    """Among rows with times, only one without a time can be a summary."""
    found = []
    for _, own in rows.groupby("arm"):
        values = _values(own)
        nowhere = np.zeros(len(own), bool)
        if "time" in own:
            undated = own.filter(["time", "month_first"]).isna().all(axis=1).to_numpy()
            suspects = Suspects(nowhere, undated)
        else:
            evenly_rising = np.allclose(np.diff(values[:, 1], 2), 0)  # as running totals may be
            suspects = Suspects((values[:, 0] > 0) & (not evenly_rising), nowhere)
        if not (suspects.possible | suspects.marked).any() or "exposure" in own:
            continue
        for k, kind in summaries.find(values, suspects).items():
            if kind == "sum" or suspects.marked[k]:  # of many days, one is near the mean
                found.append((kind, own.iloc[[k]]))
    return found


def refuse_odd_rows(rows: "pd.DataFrame", odd_rows: Sequence[OddRow], notes: list[str]) -> None:
    """Raises the fault of the first that is not the sum or the mean of all rows, or of an arm's."""
    if not odd_rows:
        return
    totals = _totals(rows, "arm").to_numpy(float)
    lengths = rows.groupby("arm").size().to_numpy()[:, None]
    whole = totals.sum(axis=0, keepdims=True)
    sums = np.vstack([whole, totals[lengths[:, 0] > 1]])
    means = np.vstack([whole / max(len(rows), 1), whole / max(len(totals), 1), totals / lengths])
    for odd in odd_rows:
        own = np.array([odd.successes, odd.pulls])
        # A lone success or failure says too little to be taken for a summary.
        telling = len(rows) > 1 and (odd.pulls > 1 or (odd.label and odd.successes not in (0, 1)))
        kind = summaries.kind_of(own, sums=sums, means=means) if telling else ""
        if not kind:
            raise ValueError(odd.fault)
        place = odd.fault.partition(": ")[0]
        notes.append(f"Left out {place}: it is the {kind} of other rows.")


def from_running_totals(rows: "pd.DataFrame", cumulative: bool | None) -> "pd.DataFrame":
    """With each row's own counts. Counts that only rise are a question, unless it is answered."""
    import pandas as pd

    if cumulative is False or (
        cumulative is None and rows.columns.isin(["exposure", "user"]).any()
    ):
        return rows
    series = [name for name in ("arm", "exposure", "user") if name in rows]
    counts = rows.astype({"won": np.int64, "lost": np.int64})
    amounts = [name for name in ("total", "squares") if name in rows]
    if "time" in rows:  # segments of one day, such as countries, add up
        how = dict.fromkeys(rows.columns.difference([*series, "time"]), "first")
        how |= dict.fromkeys(["won", "lost", *amounts], "sum")
        counts = counts.groupby([*series, "time"]).agg(how)
        counts = counts.reset_index()
    counts["pulls"] = counts["won"] + counts["lost"]
    groups = counts.groupby(series)
    if "time" not in rows and (groups["pulls"].first() > groups["pulls"].last()).all():
        counts = counts[::-1]  # the newest row is first
        groups = counts.groupby(series)
    steps = groups[["won", "lost", "pulls"]].diff().dropna()
    if cumulative is None:
        if _only_rise(steps, groups["pulls"].last() / groups["pulls"].first()):
            raise Question(
                "cumulative",
                "its counts only ever rise, so they may be running totals",
                yes="running totals",
                no="each row's own counts",
            )
        return rows
    # Where a total was corrected downwards, the later figure holds.
    settled = counts[::-1].groupby(series)[["won", "lost"]].cummin()[::-1]
    too_high = counts[["won", "lost"]] - settled > _CORRECTION * counts[["won", "lost"]] + 1
    if too_high.any(axis=None):
        line = counts["line"][too_high.any(axis=1)].iloc[-1]
        raise ValueError(
            f"line {line}: a later row has lower counts, so these are no running totals"
        )
    settled[amounts] = counts[amounts]
    before = settled.groupby([counts[name] for name in series]).shift(fill_value=0)
    own = pd.concat([counts.drop(columns=[*settled, "pulls"]), settled - before], axis=1)
    return own.sort_values("time", kind="stable") if "time" in own else own


def _only_rise(steps: "pd.DataFrame", growth: "pd.Series") -> bool:
    rising = (steps["won"] >= 0) & (steps["lost"] >= 0)
    if len(steps) < 2 or rising.mean() < 0.9 or (steps["pulls"] > 0).mean() < 0.5:
        return False
    several_each = len(steps) >= 2 * len(growth)
    return len(steps) >= _TELLING_STEPS or (several_each and growth.min() >= 1.5)
