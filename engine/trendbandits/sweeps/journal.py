"""A sweep's CSV file. It grows point by point, so an interrupted sweep can go on from it."""

import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from trendbandits import saving
from trendbandits.scenario import files, results
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.points import Point, Summary, filled_up
from trendbandits.version import version

_NUMBERS = ("regret", "regret_se", "reward")
_BOUNDS = ("bound", "bound_se")
_LATER_COLUMNS = {"loss_se", *_BOUNDS}  # which files of 0.1.0 may lack
_VERSIONS_WITH_THESE_NUMBERS = {"0.1.0"}


def head(grid: Grid) -> list[str]:
    columns = ["point", *(axis.name for axis in grid.axes), "policy"]
    columns += ["regret", "regret_se", "reward", "loss", "loss_se", *grid.spread]
    columns += ["wins", "method", "note"]
    if any(grid.caveats.values()):
        columns.append("caveat")
    if grid.may_need_bounds:
        columns.extend(_BOUNDS)
    return columns


def rows(grid: Grid, points: Iterable[Point]) -> Iterator[list[Any]]:
    columns = head(grid)
    axis_names = [axis.name for axis in grid.axes]
    for point in sorted(points, key=lambda point: point.number):
        place = dict(zip(axis_names, grid.coordinates(point.number), strict=True))
        winners = point.winners
        for name, summary in point.scores.items():
            cells = {
                **place,
                **vars(summary),
                "point": point.number,
                "policy": name,
                "loss": point.loss(name),
                "loss_se": point.loss_se(name),
                "bound": point.bound,
                "bound_se": point.bound_se,
                "wins": int(name in winners),
                "caveat": grid.caveats[name],
            }
            yield [cells[column] for column in columns]


def sweep_csv(grid: Grid, points: Mapping[int, Point]) -> str:
    return results.to_csv(grid.scenario, head(grid), rows(grid, filled_up(grid, points)))


class Journal:
    def __init__(self, path: Path, grid: Grid, *, restart: bool = False) -> None:
        """Raises ValueError, and leaves the file alone, if it holds anything but this sweep."""
        self.path = path
        self.grid = grid
        self.points: dict[int, Point] = {}
        self.resumable = not saving.is_stream(path)  # a pipe gets everything at the end
        if not restart and path.is_file() and (content := path.read_bytes()):
            try:
                self._read(content)
            except (ValueError, KeyError):
                raise ValueError(
                    f"output: {path} is not a result of this sweep by this version; "
                    "choose another file, or pass --restart to overwrite it"
                ) from None
        if self.resumable:
            self.tidy()

    def add(self, point: Point) -> None:
        if self.resumable:
            first = not self.points
            text = results.csv_rows(self.grid.scenario, rows(self.grid, [point]), first=first)
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write(text)
        self.points[point.number] = point

    def tidy(self) -> None:
        """Rewrite the file in order."""
        grid = self.grid
        text = results.to_csv(grid.scenario, head(grid), rows(grid, self.points.values()))
        saving.save(self.path, text.encode())

    def _read(self, content: bytes) -> None:
        import pandas as pd

        whole_lines = content[: content.rfind(b"\n") + 1]  # a kill can cut the last one short
        table = pd.read_csv(io.BytesIO(whole_lines), dtype=str, keep_default_na=False)
        if set(table) - _LATER_COLUMNS != {*head(self.grid), *results.SOURCE} - _LATER_COLUMNS:
            raise ValueError
        if set(table["version"]) - {version(), *_VERSIONS_WITH_THESE_NUMBERS}:
            raise ValueError
        if len(table) and Grid(files.from_json(table["scenario_json"][0])).key != self.grid.key:
            raise ValueError
        scores: dict[int, dict[str, Summary]] = {}
        bounds: dict[int, list[float]] = {}
        for row in table.to_dict("records"):
            bounds[int(row["point"])] = [float(row.get(name) or "nan") for name in _BOUNDS]
            numbers = {name: float(row[name] or "nan") for name in (*_NUMBERS, *self.grid.spread)}
            summary = Summary(method=row["method"], note=row["note"], **numbers)
            scores.setdefault(int(row["point"]), {})[row["policy"]] = summary
        for number, found in scores.items():
            # A point with no numbers at all cost nothing, and may be within reach by now.
            has_numbers = any(summary.method for summary in found.values())
            if has_numbers and tuple(found) == self.grid.policies:
                bound, bound_se = bounds[number]
                self.points[number] = Point(number, found, bound=bound, bound_se=bound_se)
