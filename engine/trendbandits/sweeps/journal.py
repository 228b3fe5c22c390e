"""A sweep's CSV file. It grows point by point, so an interrupted sweep can go on from it."""

import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from trendbandits.scenario import files, results
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.points import Point, Summary
from trendbandits.version import version

_NUMBERS = ("regret", "regret_se", "reward")


def head(grid: Grid) -> list[str]:
    axes = [axis.name for axis in grid.axes]
    return ["point", *axes, "policy", *_NUMBERS, "loss", "wins", "method", "note"]


def rows(grid: Grid, points: Iterable[Point]) -> Iterator[list[Any]]:
    for point in sorted(points, key=lambda point: point.number):
        place, winners = [point.number, *grid.coordinates(point.number)], point.winners
        for name, s in point.scores.items():
            numbers = s.regret, s.regret_se, s.reward, point.loss(name), int(name in winners)
            yield [*place, name, *numbers, s.method, s.note]


def sweep_csv(grid: Grid, points: Mapping[int, Point]) -> str:
    return results.to_csv(grid.scenario, head(grid), rows(grid, points.values()))


class Journal:
    def __init__(self, path: Path, grid: Grid, *, restart: bool = False) -> None:
        """Raises ValueError, and leaves the file alone, if it holds anything but this sweep."""
        self.path, self.grid = path, grid
        self.points: dict[int, Point] = {}
        if not restart and path.exists() and (content := path.read_bytes()):
            try:
                self._read(content)
            except (ValueError, KeyError):
                raise ValueError(
                    f"output: {path} is not a result of this sweep by this version; "
                    "choose another file, or pass --restart to overwrite it"
                ) from None
        self.tidy()

    def add(self, point: Point) -> None:
        text = results.csv_rows(self.grid.scenario, rows(self.grid, [point]), first=not self.points)
        with self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(text)
        self.points[point.number] = point

    def tidy(self) -> None:
        """Rewrite the file in order. The old one stands until the new one is whole."""
        fresh = self.path.with_name(self.path.name + ".new")
        fresh.write_bytes(sweep_csv(self.grid, self.points).encode())
        fresh.replace(self.path)

    def _read(self, content: bytes) -> None:
        import pandas as pd

        whole_lines = content[: content.rfind(b"\n") + 1]  # a kill can cut the last one short
        table = pd.read_csv(io.BytesIO(whole_lines), dtype=str, keep_default_na=False)
        if list(table) != [*head(self.grid), *results.SOURCE] or set(table["version"]) - {
            version()
        }:
            raise ValueError
        if len(table) and Grid(files.from_json(table["scenario_json"][0])).key != self.grid.key:
            raise ValueError
        scores: dict[int, dict[str, Summary]] = {}
        for row in table.to_dict("records"):
            regret, error_bar, reward = (float(row[name] or "nan") for name in _NUMBERS)
            score = Summary(regret, error_bar, reward, row["method"], row["note"])
            scores.setdefault(int(row["point"]), {})[row["policy"]] = score
        for number, found in scores.items():
            # A point with no numbers at all cost nothing, and may be within reach by now.
            if tuple(found) == self.grid.policies and any(s.method for s in found.values()):
                self.points[number] = Point(number, found)
