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
_VERSIONS_WITH_THESE_NUMBERS = {"0.1.0"}


def head(grid: Grid) -> list[str]:
    place, numbers = ["point", *(axis.name for axis in grid.axes)], [*_NUMBERS, "loss", "loss_se"]
    caveat = ["caveat"] * any(grid.caveats.values())
    return [*place, "policy", *numbers, *grid.spread, "wins", "method", "note", *caveat]


def rows(grid: Grid, points: Iterable[Point]) -> Iterator[list[Any]]:
    for point in sorted(points, key=lambda point: point.number):
        place, winners = [point.number, *grid.coordinates(point.number)], point.winners
        for name, s in point.scores.items():
            numbers = s.regret, s.regret_se, s.reward, point.loss(name), point.loss_se(name)
            spread = (getattr(s, measure) for measure in grid.spread)
            caveat = [grid.caveats[name]] * any(grid.caveats.values())
            yield [*place, name, *numbers, *spread, int(name in winners), s.method, s.note, *caveat]


def sweep_csv(grid: Grid, points: Mapping[int, Point]) -> str:
    return results.to_csv(grid.scenario, head(grid), rows(grid, filled_up(grid, points)))


class Journal:
    def __init__(self, path: Path, grid: Grid, *, restart: bool = False) -> None:
        """Raises ValueError, and leaves the file alone, if it holds anything but this sweep."""
        self.path, self.grid = path, grid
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
        if {*table, "loss_se"} != {*head(self.grid), *results.SOURCE}:  # 0.1.0 had no loss_se
            raise ValueError
        if set(table["version"]) - {version(), *_VERSIONS_WITH_THESE_NUMBERS}:
            raise ValueError
        if len(table) and Grid(files.from_json(table["scenario_json"][0])).key != self.grid.key:
            raise ValueError
        scores: dict[int, dict[str, Summary]] = {}
        for row in table.to_dict("records"):
            regret, error_bar, reward = (float(row[name] or "nan") for name in _NUMBERS)
            spread = {measure: float(row[measure] or "nan") for measure in self.grid.spread}
            score = Summary(regret, error_bar, reward, row["method"], row["note"], **spread)
            scores.setdefault(int(row["point"]), {})[row["policy"]] = score
        for number, found in scores.items():
            # A point with no numbers at all cost nothing, and may be within reach by now.
            if tuple(found) == self.grid.policies and any(s.method for s in found.values()):
                self.points[number] = Point(number, found)
