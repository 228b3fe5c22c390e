"""The sweep tab: the scenario over one or two parameters, filled in as points finish."""

from collections.abc import Callable, Hashable
from functools import partial
from threading import Event
from weakref import WeakValueDictionary

import numpy as np

from trendbandits import plots
from trendbandits.model.validation import fault
from trendbandits.plots.looks import caveat_of, policy_title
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
from trendbandits_app.views.base import View, expected
from trendbandits_app.views.sweep.controls import SweepControls, misfit, shown_policy, with_an_axis
from trendbandits_app.views.sweep.lesson.maker import LessonMaker

_STYLE = """
.sweep > .items { column-gap: 14px; }
.sweep select { flex: auto; }
.sweep [role=radio] { padding: 0 12px; }
.sweep > .items > :first-child .label { width: 3.4em; }
.sweep > .items > :first-child select { width: min(14.5em, 100cqw - 13.5em); }
.sweep input[type=text] { flex: none; width: 4.9em; }
"""


class _PointsSoFar(dict[int, Point]):
    """The points so far. They outlive a Cancel, and all who watch one sweep see them grow."""


_FOUND: WeakValueDictionary[Hashable, _PointsSoFar] = WeakValueDictionary()


def _work(grid: Grid, found: _PointsSoFar, progress: Progress, cancel: Event) -> dict[int, Point]:
    scheduler = variables.scheduler()  # the operator's, never a visitor's
    control = Control(progress, cancel)
    for point in stream(grid, control=control, done=found, scheduler=scheduler):
        found[point.number] = point
    return dict(found)


def _key(grid: Grid) -> Hashable:
    """All that the points depend on. The measure and the policy on show are no part of it."""
    return "sweep", grid.key, grid.scenario.backend


class SweepView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.grid: Grid | None = None
        self.form = Form(stylesheets=[_STYLE])
        self._controls = SweepControls(store)
        self._estimator = Runner(self.post, self._estimated)
        self._lesson = LessonMaker(self.post, self._show_lesson)
        self._making = Form(css_classes=["bar"], visible=False)
        self._found = _PointsSoFar()
        self._points_drawn = 0
        self._refusal = ""
        self._chosen = [0, 0]  # the point that the keyboard would open
        plot = self.plot("sweep", "Sweep", self._clicked, least_height=300)
        self.panel = layout.tab(self.form, self.status, self._making, plot)

    @property
    def points(self) -> dict[int, Point]:
        return self.runner.results.get("sweep") or self._found.copy()

    def refresh(self, scenario: Scenario) -> None:
        self.form.show(self._controls.describe())
        try:
            if why := misfit(scenario):
                raise ValueError(why)
            grid = Grid(with_an_axis(scenario))
        except ValueError as error:
            self.grid = None
            self._found = _PointsSoFar()
            self._refusal = refusal(error)
            self._estimator.request({})
            return
        self.grid = grid
        self._found = _FOUND.setdefault(_key(grid), _PointsSoFar())
        self._refusal = ""
        estimate = Job((_key(grid), "estimate"), lambda **_: grid.seconds())
        self._estimator.request({"seconds": estimate})

    def _estimated(self) -> None:
        """Planning a large sweep takes seconds itself, so it is a job too."""
        wanted = {}
        if self.grid and "seconds" in self._estimator.results:
            work = partial(_work, self.grid, self._found)
            wanted["sweep"] = Job(_key(self.grid), work, self._estimator.results["seconds"])
        self.runner.request(wanted)

    def close(self) -> None:
        self._estimator.close()
        self._lesson.close()
        super().close()

    def draw(self) -> None:
        points = self.points
        self._points_drawn = len(points)
        if self.grid:
            scenario = self.grid.scenario
            result = dataset(self.grid, points)
            self.plots["sweep"].show(
                plots.sweep(result, scenario.sweep.measure, shown_policy(scenario))
            )

    def hide(self) -> None:
        """A sweep goes on behind the other tabs."""

    def export(self) -> Export:
        scenario = with_an_axis(self.exported_scenario("Sweep"))
        grid = Grid(scenario)
        arguments = ["scenario", *(repr(axes.spell(axis)) for axis in scenario.sweep.axes)]
        if grid.spread:
            arguments.append("spread=True")
        settings = script.settings(scenario, grid.policies)
        lines = [
            *script.problem(scenario.problem),
            script.call("scenario = tb.Scenario(", ["problem=problem", *settings]),
            script.call("result = tb.sweep(", arguments),
            f"print(result[{scenario.sweep.measure!r}].to_series().to_string())",
        ]
        return Export(
            scenario,
            setting=content.bandit(scenario, scenario.means),
            findings=content.remarks([self.method(), *self.problems()]),
            charts=self.charts(),
            csv=partial(sweep_csv, grid, self.points),
            script=lambda: lines,
        )

    def make_lesson(self, send: Callable[[str, str], None], tell: Callable[[str], None]) -> None:
        if "sweep" not in self.runner.results:
            raise ValueError("A lesson needs the whole sweep. Export it when that is drawn.")
        self._lesson.start(self.store.scenario, self.runner.jobs["sweep"].seconds, send, tell)

    def _show_lesson(self) -> None:
        status = self._lesson.status()
        self._making.show(status)
        self._making.visible = bool(status)

    def actions(self) -> list[ui.FormItem | None]:
        """What a click on the plot does, for a keyboard."""
        grid = self.grid
        if grid is None or not self.points:
            return []
        places = [min(at, size - 1) for at, size in zip(self._chosen, grid.shape, strict=False)]
        choices = []
        for side, axis in enumerate(grid.axes):
            label = axes.describe(grid.scenario, axis).label
            values = {place: f"{value:.4g}" for place, value in enumerate(grid.values[side])}
            choices.append(ui.select(label, places[side], partial(self._choose, side), values))
        opener = ui.button("Open it in Regret", partial(self._open, places))
        return [ui.menu("Open a point", [*choices, opener], style="link")]

    def show_status(self) -> None:
        # A large sweep is slow to draw, so it is drawn a fiftieth at a time.
        step = self.grid.size // 50 if self.grid and self.runner.running else 0
        if abs(len(self.points) - self._points_drawn) > step:
            self.redraw()
        super().show_status()

    def stale(self) -> bool:
        return self.grid is None or self._points_drawn == 0

    def summary(self) -> str:
        if self._estimator.running:
            return "Computing…"
        return f"{self.method()} Click one to open its scenario." if self.points else ""

    def still_to_run(self) -> str:
        done = len(self.points)
        if self.grid is None or done == 0:
            return super().still_to_run()
        seconds = self.runner.seconds(self.runner.waiting) * (1 - done / self.grid.size)
        how_far = f"{done:,} of {counted(self.grid.size, 'point')}"
        return f"Stopped after {how_far}. The rest takes about {expected(seconds)}."

    def method(self) -> str:
        points = self.points
        if self.grid is None or not points:
            return ""
        scenario = self.grid.scenario
        methods = {score.method for point in points.values() for score in point.scores.values()}
        spread_is_simulated = bool(self.grid.spread) and scenario.means is None
        how = "all exact"
        if "simulate" in methods or spread_is_simulated:
            how = f"with simulations of {scenario.runs:,} runs, seed {scenario.seed}"
        if len(points) < self.grid.size:
            return f"Unfinished: {len(points):,} of {counted(self.grid.size, 'point')}, {how}."
        return f"{counted(len(points), 'point')}, {how}."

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
        if self.grid:
            clicked = zip(self.grid.values, (x, y), strict=False)  # lines have only the x axis
            self._open([int(np.abs(np.subtract(values, at)).argmin()) for values, at in clicked])

    def _open(self, places: list[int]) -> None:
        if self.grid is None:
            return
        number = int(np.ravel_multi_index(places, self.grid.shape))
        point = self.grid.at(number)
        varied = self.grid.policies_at(number)
        self.store.update(
            problem=point.problem,
            means=point.means,
            policies=list(dict.fromkeys(varied[name] for name in point.policies)),
            sweep=point.sweep.replace(policy=varied.get(point.sweep.policy or "")),
            tab="regret",
        )
