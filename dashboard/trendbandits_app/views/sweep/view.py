"""The sweep tab: the scenario over one or two parameters, filled in as points finish."""

import os
from collections.abc import Hashable
from functools import partial
from threading import Event
from weakref import WeakValueDictionary

import numpy as np
import panel as pn

from trendbandits.policies import POLICIES
from trendbandits.runtime.control import Control, Progress
from trendbandits.scenario.model import Scenario
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.points import Point
from trendbandits.sweeps.run import stream
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.plots.keys import ALL_KEYS
from trendbandits_app.state import Store
from trendbandits_app.views.base import View
from trendbandits_app.views.sweep.charts import sweep_chart
from trendbandits_app.views.sweep.controls import SweepControls, with_an_axis

_STYLE = """
.sweep > .items { column-gap: 14px; }
.sweep select { flex: auto; }
.sweep [role=radio] { padding: 0 12px; }
.sweep > .items > :first-child .label { width: 48px; }
.sweep > .items > :first-child select { width: 190px; }
.sweep input[type=text] { flex: none; }
"""


class _Found(dict[int, Point]):
    """The points so far. They outlive a Cancel, and all who watch one sweep see them grow."""


_FOUND: WeakValueDictionary[Hashable, _Found] = WeakValueDictionary()


def _work(grid: Grid, found: _Found, progress: Progress, cancel: Event) -> dict[int, Point]:
    scheduler = os.environ.get("TRENDBANDITS_SCHEDULER")  # the operator's, never a visitor's
    for point in stream(grid, control=Control(progress, cancel), done=found, scheduler=scheduler):
        found[point.number] = point
    return dict(found)


class SweepView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.grid: Grid | None = None
        self._found, self._drawn, self._refusal = _Found(), 0, ""
        self._controls, self._form = SweepControls(store), Form(stylesheets=[_STYLE])
        plot = self.plot("sweep", on_click=self._open, keys=ALL_KEYS)
        self.panel = pn.Column(
            self._form, self.status, plot.panel, sizing_mode="stretch_both", margin=0
        )

    @property
    def points(self) -> dict[int, Point]:
        return self.runner.results.get("sweep") or self._found.copy()

    def show(self, scenario: Scenario) -> None:
        self._form.show(self._controls.describe())
        try:
            self.grid, self._refusal = Grid(with_an_axis(scenario)), ""
            seconds = self.grid.seconds()
        except ValueError as error:
            self.grid, self._found, self._refusal = None, _Found(), str(error)
            self.runner.request({})
            return
        key = "sweep", self.grid.key, scenario.backend
        self._found = _FOUND.setdefault(key, _Found())
        self.runner.request({"sweep": Job(key, partial(_work, self.grid, self._found), seconds)})

    def draw(self) -> None:
        points = self.points
        self._drawn = len(points)
        if self.grid:
            self.plots["sweep"].show(sweep_chart(self.grid, points))

    def show_status(self) -> None:
        if len(self.points) != self._drawn:
            self._results_changed()
        super().show_status()

    def stale(self) -> bool:
        return self.grid is None or not self._drawn

    def summary(self) -> str:
        return f"{self.method()} Click one to open its scenario." if self.points else ""

    def method(self) -> str:
        if not self.grid or not self.points:
            return ""
        scenario, words = self.grid.scenario, "all exact"
        if any(s.method == "simulate" for p in self.points.values() for s in p.scores.values()):
            words = f"with simulations of {scenario.runs:,} runs, seed {scenario.seed}"
        return f"{len(self.points):,} points, {words}."

    def problems(self) -> list[str]:
        gaps: dict[str, list[str]] = {}
        for point in self.points.values():
            for name, score in point.scores.items():
                if score.note:
                    gaps.setdefault(name, []).append(score.note)
        missing = [
            f"No result for {POLICIES[name].title} at {len(notes):,} of the points: {notes[0]}."
            for name, notes in gaps.items()
        ]
        refused = [f"This sweep cannot run. {self._refusal}."] if self._refusal else []
        return [*refused, *super().problems(), *missing[:2]]

    def _open(self, x: float, y: float) -> None:
        if grid := self.grid:
            places = [
                np.abs(np.subtract(v, at)).argmin()
                for v, at in zip(grid.values, (x, y), strict=False)
            ]
            point = grid.at(int(np.ravel_multi_index(places, grid.shape)))
            self.store.update(
                problem=point.problem, means=point.means, sweep=point.sweep, tab="regret"
            )
