"""What every tab shares: the store, a runner for its jobs, a status line and its plots."""

import math
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, ClassVar

import panel as pn
import param

from trendbandits import plots
from trendbandits.model.problem import Problem
from trendbandits.plots.elements import Chart
from trendbandits.runtime import pace
from trendbandits.scenario.model import Scenario
from trendbandits_app import captions, theme
from trendbandits_app.export.content import Export
from trendbandits_app.export.menu import export_menu
from trendbandits_app.figures.screen import Screen
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form, sentence
from trendbandits_app.frame.look import TOKENS
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import GATHER_SECONDS, Runner
from trendbandits_app.session import poster
from trendbandits_app.startup import compiling
from trendbandits_app.state import Store
from trendbandits_app.tabs import TABS
from trendbandits_app.views import obstacles
from trendbandits_app.views.plot import Plot

QUICK_SECONDS = 0.35  # a tab follows a drag while a position takes no more work than this
_STATUS = """
.form { min-height: 32px; }
.form > .text.grow { flex: 1 1 14em; }
"""


class View(pn.viewable.Viewer):
    """A tab. A subclass sets `panel` (with `status` somewhere in it) and defines three methods:

    `refresh(scenario)` runs when the tab opens and at each change while it is visible. It describes
    the controls and calls `self.request({name: Job(...)})`.
    `draw()` runs after each request and as its jobs finish, and reads `self.runner.results`,
    which holds finished results of the latest request only (so it may be empty).
    `export()` hands over what is on show.

    Controls change things only through `self.store.update(...)`. With `follows_drags`, the tab is
    also refreshed for each position of a held point or slider.
    """

    figures = param.Dict({}, doc="The titles of the plots on show, by name.")

    panel: pn.Column
    has_script: ClassVar[bool] = True
    follows_drags: ClassVar[bool] = False

    def __init__(self, store: Store, key: str = "") -> None:
        super().__init__()
        self.store = store
        keys = {tab.class_name: own for own, tab in TABS.items()}
        self.key = key or keys[type(self).__name__]
        self.plots: dict[str, Plot] = {}
        self.status = Form(css_classes=["bar"], stylesheets=[_STATUS], min_height=32)
        self.post = poster()
        self.runner = Runner(self.post, self._on_results, self._on_progress)
        self._behind = False  # whether a drag has gone on without this tab
        self._followed = False  # whether the last request was for a position of a drag

    def __panel__(self) -> pn.Column:
        """The tab on its own, as in a notebook: it follows its store, and has its Export menu."""
        bar = Form(css_classes=["bar"])

        def tell(notice: str = "") -> None:
            bar.show([ui.text("notice", notice, style="grow"), export_menu(self, bar, tell)])

        self.param.watch(lambda _: tell(), "figures")
        self.store.subscribe(self.follow)
        self.follow(self.store.scenario)
        tell()
        size = {"width": "100%", "min-height": "640px"}
        return pn.Column(bar, self.panel, margin=0, stylesheets=[TOKENS], styles=size)

    def follow(self, scenario: Scenario) -> None:
        """The store has changed."""
        self._behind = self.store.dragging and not self.follows_drags
        if obstacle := self.obstacle:
            self.hide()
            self.status.show(obstacle.controls(self.store))
        elif not self._behind:
            self.refresh(scenario)

    @property
    def obstacle(self) -> obstacles.Obstacle | None:
        """Why the tab cannot show the scenario at all. The page then has a `StandIn` for it."""
        return obstacles.of(self.key, self.store.scenario.problem)

    def refresh(self, scenario: Scenario) -> None:
        raise NotImplementedError

    def request(self, jobs: Mapping[Any, Job]) -> None:
        """Ask for these jobs' results. During a drag, slow work is left for the release."""
        frame = self.store.frame
        was_followed = self._followed
        self._followed = frame is not None
        if not (frame or was_followed):
            self.runner.request(jobs)
            return
        quick = self.runner.seconds_left(jobs.values()) <= QUICK_SECONDS
        if frame is None:  # the last position's curves can stand for a moment longer
            self.runner.request(jobs, patience=GATHER_SECONDS if quick else 0)
        elif quick:
            frame.begin(self)
            self.runner.request(jobs, patience=math.inf)
        else:
            self._behind = True

    def export(self) -> Export:
        """Raises ValueError, with the reason, if there is nothing to export."""
        raise NotImplementedError

    def draw(self) -> None:
        pass

    def hide(self) -> None:
        """Another tab has opened."""
        self.runner.stop()

    def close(self) -> None:
        """The visitor has left."""
        self.runner.close()

    def plot(
        self,
        name: str,
        title: str,
        on_click: Callable[[float, float], None] | None = None,
        keys: Container[str] | None = None,
        least_height: int = 200,
    ) -> Screen:
        """A new `Plot`'s panel. It fades while its tab is stale, and is in the Export menu."""
        self.plots[name] = Plot(name, title, on_click, keys, least_height)
        return self.plots[name].panel

    def on_show(self) -> list[Plot]:
        drawn = [plot for plot in self.plots.values() if plot.is_drawn]
        return [plot for plot in drawn if plot.panel.visible]

    def charts(self) -> dict[str, Chart]:
        """What is on show, with the designer's plot."""
        charts = {plot.name: plot.chart for plot in self.on_show()}
        if TABS[self.key].designer:
            scenario = self.store.scenario
            charts["trend"] = plots.trend(
                scenario.problem,
                scenario.true_trends,
                pinned=self.pinned_problem(),
                measured=[(column.pulls, column.values) for column in scenario.measured],
            )
        return charts

    def pinned_problem(self) -> Problem | None:
        return None

    def exported_scenario(self, subject: str) -> Scenario:
        """With a name and a note that are true of this tab. `subject` stands in for a preset's.

        Raises ValueError unless the results on show are the scenario's.
        """
        if obstacle := self.obstacle:
            raise ValueError(obstacle.why)
        if self.runner.running or self.stale() or not (self.runner.results or self.on_show()):
            raise ValueError("The results are not there yet. Export them when they are drawn.")
        return captions.for_tab(self.store.scenario, self.key, subject)

    def gaps(self) -> list[str]:
        """Why an export lacks some numbers."""
        if self.runner.waiting:
            return [*self.problems(), "Some of the work has not been run."]
        return self.problems()

    def stale(self) -> bool:
        """Whether the plots show an older scenario."""
        return bool(self.runner.jobs) and not self.runner.results

    def summary(self) -> str:
        """The status line when there is nothing left to do."""
        if not self.runner.results:
            return ""
        return f"Computed in {theme.duration(self.runner.elapsed(self.runner.results))}."

    def still_to_run(self) -> str:
        """The status line while some of the work waits for Run."""
        what = "The rest" if self.runner.tasks else "This"
        return f"{what} takes about {expected(self.runner.seconds(self.runner.waiting))}."

    def problems(self) -> list[str]:
        """Why some of the request has no result."""
        distinct = dict.fromkeys(sentence(error) for error in self.runner.errors.values())
        return list(distinct)[:3]

    def actions(self) -> list[ui.FormItem | None]:
        """Controls for the end of the status line."""
        return []

    def show_status(self) -> None:
        runner = self.runner
        line = []
        if runner.running:
            line.append(ui.text("status", self._activity(), style="muted grow", role="status"))
            if runner.cancellable:
                line += [ui.progress(runner.progress), ui.button("Cancel", runner.cancel)]
        elif not runner.waiting:
            line.append(ui.text("status", self.summary(), style="muted grow", role="status"))
        if runner.waiting:
            style = "warning" if runner.running else "warning grow"
            line.append(ui.text("estimate", self.still_to_run(), style=style))
            line.append(ui.button("Run", runner.run, style="primary"))
        problems = [ui.text(words, words, style="warning wide") for words in self.problems()]
        self.status.show([*line, *self.actions(), *problems])

    def redraw(self) -> None:
        """Draw the results, fade the plots if they are stale, and list them for the Export menu."""
        for plot in self.plots.values():
            plot.steady = self.store.dragging
        self.draw()
        for plot in self.plots.values():
            plot.dim(self.is_faded(plot))
        figures = {plot.name: plot.title for plot in self.on_show()}
        if figures and TABS[self.key].designer:
            figures["trend"] = "Trend"
        if figures != self.figures:
            self.figures = figures

    def is_faded(self, plot: Plot) -> bool:
        return self.stale()

    def _activity(self) -> str:
        runner = self.runner
        seconds = runner.seconds(runner.running)
        if compiling():
            return "Compiling the engine for this machine. Only the first start does this…"
        if runner.overrun:
            return "This is taking longer than expected…"
        if seconds <= 1:
            return "Computing…"
        if not any(runner.tasks[name].started for name in runner.running):
            return "Waiting for the server's other jobs…"
        return f"Computing, about {expected(seconds)} in all…"

    def _is_current(self) -> bool:
        """Whether the results belong to the store's scenario. A hidden tab's are older."""
        return self.panel.visible and not self._behind and not self.obstacle

    def _on_results(self) -> None:
        # The browser hears of this first, and sends its next position before it paints.
        if self.store.frame and not self.runner.running:
            self.store.frame.finish(self)
        if self._is_current():
            self.redraw()

    def _on_progress(self) -> None:
        if self._is_current():
            self.show_status()


def device(seconds: float, devices: Iterable[str], notes: Iterable[str]) -> ui.FormItem:
    """How long finished work took, and where."""
    where = " and ".join("the CPU" if each == "cpu" else each for each in dict.fromkeys(devices))
    about = "The time of all of it together."
    if why := "; ".join(note for note in dict.fromkeys(notes) if note):
        about += f" Not on the GPU: {why}"
    return ui.text("device", f"{theme.duration(seconds)} on {where}", style="muted", help=about)


def expected(nominal_seconds: float) -> str:
    """An estimate in words, for this machine."""
    return theme.duration(nominal_seconds * pace.slowness())
