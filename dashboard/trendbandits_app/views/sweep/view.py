"""The sweep tab: the scenario over one or two parameters, filled in as points finish."""

from collections.abc import Hashable
from functools import partial
from threading import Event
from weakref import WeakValueDictionary

import numpy as np

from trendbandits import plots
from trendbandits.model.validation import fault
from trendbandits.plots.looks import caveat_of, policy_title
from trendbandits.plots.spans import CellRow
from trendbandits.runtime import variables
from trendbandits.runtime.control import Control, Progress
from trendbandits.scenario.model import Scenario
from trendbandits.sweeps import axes
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.journal import sweep_csv
from trendbandits.sweeps.points import Point
from trendbandits.sweeps.run import dataset, stream
from trendbandits.words import counted
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form, refusal
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View
from trendbandits_app.views.sweep.controls import SweepControls, misfit, shown_policy, with_an_axis

_STYLE = """
.sweep > .items { column-gap: 14px; }
.sweep select { flex: auto; }
.sweep [role=radio] { padding: 0 12px; }
.sweep > .items > :first-child .label { width: 3.4em; }
.sweep > .items > :first-child select { width: min(14.5em, 100cqw - 13.5em); }
.sweep input[type=text] { flex: none; width: 4.9em; }
"""


class _Found(dict[int, Point]):
    """The points so far. They outlive a Cancel, and all who watch one sweep see them grow."""


_FOUND: WeakValueDictionary[Hashable, _Found] = WeakValueDictionary()


def _work(grid: Grid, found: _Found, progress: Progress, cancel: Event) -> dict[int, Point]:
    scheduler = variables.scheduler()  # the operator's, never a visitor's
    for point in stream(grid, control=Control(progress, cancel), done=found, scheduler=scheduler):
        found[point.number] = point
    return dict(found)


class SweepView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.grid: Grid | None = None
        self._found, self._drawn, self._refusal = _Found(), 0, ""
        self._controls, self._form = SweepControls(store), Form(stylesheets=[_STYLE])
        self._estimator = Runner(self.post, self._estimated)
        self._key: Hashable = None
        self._chosen = [0, 0]  # the point that the keyboard would open
        plot = self.plot("sweep", "Sweep", self._clicked, least_height=300)
        self.panel = layout.tab(self._form, self.status, plot)

    @property
    def points(self) -> dict[int, Point]:
        return self.runner.results.get("sweep") or self._found.copy()

    def refresh(self, scenario: Scenario) -> None:
        self._form.show(self._controls.describe())
        try:
            if why := misfit(scenario):
                raise ValueError(why)
            self.grid, self._refusal = Grid(with_an_axis(scenario)), ""
        except ValueError as error:
            self.grid, self._found, self._refusal = None, _Found(), refusal(error)
            self._estimator.request({})
            return
        grid, self._key = self.grid, ("sweep", self.grid.key, scenario.backend)
        self._found = _FOUND.setdefault(self._key, _Found())
        self._estimator.request(
            {"seconds": Job((self._key, "estimate"), lambda **_: grid.seconds())}
        )

    def _estimated(self) -> None:
        """Planning a large sweep takes seconds itself, so it is a job too."""
        wanted = {}
        if self.grid and "seconds" in self._estimator.results:
            work = partial(_work, self.grid, self._found)
            wanted = {"sweep": Job(self._key, work, self._estimator.results["seconds"])}
        self.runner.request(wanted)

    def close(self) -> None:
        self._estimator.close()
        super().close()

    def draw(self) -> None:
        points = self.points
        self._drawn = len(points)
        if self.grid:
            scenario, result = self.grid.scenario, dataset(self.grid, points)
            self.plots["sweep"].show(
                plots.sweep(result, scenario.sweep.measure, shown_policy(scenario))
            )

    def hide(self) -> None:
        """A sweep goes on behind the other tabs."""

    def export(self) -> Export:
        scenario = with_an_axis(self.exported_scenario("Sweep"))
        grid, given = Grid(scenario), [repr(axes.spell(axis)) for axis in scenario.sweep.axes]
        settings = script.settings(scenario, grid.policies)
        lines = [
            *script.problem(scenario.problem),
            script.call("scenario = tb.Scenario(", ["problem=problem", *settings]),
            script.call(
                "result = tb.sweep(", ["scenario", *given, *["spread=True"] * bool(grid.spread)]
            ),
            f"print(result[{scenario.sweep.measure!r}].to_series().to_string())",
        ]
        findings = list(map(content.remark, [self.method(), *self.problems()]))
        setting, csv = (
            content.bandit(scenario, scenario.means),
            partial(sweep_csv, grid, self.points),
        )
        return Export(scenario, setting, findings, self.charts(), csv, lambda: lines)

    def actions(self) -> list[ui.Item | None]:
        """What a click on the plot does, for a keyboard."""
        if not (grid := self.grid) or not self.points:
            return []
        places = [min(at, size - 1) for at, size in zip(self._chosen, grid.shape, strict=False)]
        choices = [
            ui.select(
                axes.describe(grid.scenario, axis).label,
                places[side],
                partial(self._choose, side),
                {place: f"{value:.4g}" for place, value in enumerate(grid.values[side])},
            )
            for side, axis in enumerate(grid.axes)
        ]
        opener = ui.button("Open it in Regret", partial(self._open, places))
        return [ui.menu("Open a point", [*choices, opener], style="link")]

    def show_status(self) -> None:
        # A large sweep is slow to draw, so it is drawn a fiftieth at a time.
        step = self.grid.size // 50 if self.grid and self.runner.running else 0
        if abs(len(self.points) - self._drawn) > step:
            self._results_changed()
        super().show_status()

    def stale(self) -> bool:
        return self.grid is None or not self._drawn

    def summary(self) -> str:
        if self._estimator.running:
            return "Computing…"
        return f"{self.method()} Click one to open its scenario." if self.points else ""

    def method(self) -> str:
        if not self.grid or not self.points:
            return ""
        scenario, words = self.grid.scenario, "all exact"
        drawn_means = (
            bool(self.grid.spread) and scenario.means is None
        )  # then the spread is simulated
        if drawn_means or any(
            s.method == "simulate" for p in self.points.values() for s in p.scores.values()
        ):
            words = f"with simulations of {scenario.runs:,} runs, seed {scenario.seed}"
        if (done := len(self.points)) < self.grid.size:
            return f"Unfinished: {done:,} of {counted(self.grid.size, 'point')}, {words}."
        return f"{counted(done, 'point')}, {words}."

    def problems(self) -> list[str]:
        caveat = caveat_of(self.store.scenario.problem)
        gaps: dict[str, list[str]] = {}
        for point in self.points.values():
            for name, score in point.scores.items():
                if score.note:
                    gaps.setdefault(name, []).append(score.note)
        missing = [
            f"No result for {policy_title(name, caveat)} at {len(notes):,} of the points: "
            f"{fault(notes[0])}."
            for name, notes in gaps.items()
        ]
        refused = [f"This sweep cannot run. {self._refusal}."] if self._refusal else []
        return [*refused, *self._estimator.errors.values(), *super().problems(), *missing[:2]]

    def _choose(self, side: int, place: int) -> None:
        self._chosen[side] = place
        self.show_status()

    def _clicked(self, x: float, y: float) -> None:
        if self.grid and len(self.grid.axes) == 2:
            self._open(
                [CellRow(v).nearest(at) for v, at in zip(self.grid.values, (x, y), strict=True)]
            )
        elif self.grid:
            self._open([int(np.abs(np.subtract(self.grid.values[0], x)).argmin())])

    def _open(self, places: list[int]) -> None:
        if grid := self.grid:
            number = int(np.ravel_multi_index(places, grid.shape))
            point, varied = grid.at(number), grid.policies_at(number)
            policies = list(dict.fromkeys(varied[name] for name in point.policies))
            sweep = point.sweep.replace(policy=varied.get(point.sweep.policy or ""))
            changes = {"problem": point.problem, "means": point.means, "policies": policies}
            self.store.update(**changes, sweep=sweep, tab="regret")
