"""A batch's split as `trendbandits advise` prints it, writes it and reads it back."""

import csv
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from trendbandits.advice import Advice
from trendbandits.advice.prospects import Estimated, Prospects
from trendbandits.cli import options, output
from trendbandits.data.writing import as_typed, write_rows
from trendbandits.model.validation import Count, checked

_MOST_BYTES = 100_000  # of a split's file


def to_csv(names: Sequence[str], advice: Advice) -> str:
    total = sum(advice.split)
    rows = zip(names, advice.split, strict=True)
    return write_rows([["arm", "pulls", "share"], *([name, n, n / total] for name, n in rows)])


def pending(given: Sequence[str], names: Sequence[str]) -> list[int]:
    """Each arm's pulls in all of these: lists of numbers, or files that `to_csv` wrote."""
    found = [0] * len(names)
    for text in given:
        if text.lower().endswith(".csv"):
            cells = _pulls_in(Path(text), names)
        else:
            cells = options.listed(text)
        counts = checked("pending", tuple[Count, ...], cells)
        if len(counts) != len(names):
            raise ValueError(f"pending: give one count for each of the {len(names)} arms")
        found = [so_far + count for so_far, count in zip(found, counts, strict=True)]
    return found


def _pulls_in(path: Path, names: Sequence[str]) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        rows = list(csv.DictReader(file.read(_MOST_BYTES).splitlines(), restval=""))
    if not rows or not {"arm", "pulls"} <= rows[0].keys():
        raise ValueError(f"pending: {path} should have the columns arm and pulls, as a split has")
    by_name = {as_typed(row["arm"]): row["pulls"] for row in rows}
    if len(by_name) < len(rows):
        raise ValueError(f"pending: {path} lists an arm twice; give each split in its own file")
    if unknown := by_name.keys() - set(names):
        raise ValueError(f"pending: {path} has {min(unknown)[:40]!r}, which is not among the arms")
    return [by_name.get(name, "0") for name in names]


def as_fields(prospects: Prospects) -> dict[str, Any]:
    """For JSON."""
    found: dict[str, Any] = {}
    for name, value in asdict(prospects).items():
        if isinstance(value, Estimated):
            found[name], found[f"{name}_se"] = value
        elif name not in ("has_trend", "is_early"):
            found[name] = value
    return found | {"findings": prospects.findings()}


def print_prospects(names: Sequence[str], prospects: Prospects) -> None:
    amounts = {
        "Gain over an even split": prospects.gain_over_even,
        "Gain over Thompson sampling": prospects.gain_over_thompson,
        "Loss from stopping now": prospects.stopping_loss,
    }
    for title, amount in amounts.items():
        output.print_line(f"{title}: {prospects.in_figures(amount, places=2)}")
    output.print_line(f"The plan to stop with: {prospects.plan_in_words(names)}")
    for finding in prospects.findings():
        output.print_line(finding)
