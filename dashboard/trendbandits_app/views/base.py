"""What every tab shares: the store, a runner for its jobs, a status line and its plots."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import panel as pn
import param

from trendbandits import plots
from trendbandits.model.problem import Problem
from trendbandits.plots.elements import Chart
from trendbandits.runtime import pace
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import PRESETS
from trendbandits_app import captions, theme
from trendbandits_app.export.content import Export
from trendbandits_app.export.menu import export_menu
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form, sentence
from trendbandits_app.frame.look import TOKENS
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.session import poster
from trendbandits_app.startup import compiling
from trendbandits_app.state import Store
from trendbandits_app.views.plot import Plot
from trendbandits_app.views.tabs import TABS

_STATUS = """
.form { min-height: 32px; }
.form > .text.grow { flex: 1 1 14em; }
"""


class View(pn.viewable.Viewer):
    """A tab. A subclass sets `panel` (with `status` somewhere in it) and defines three methods:

    `refresh(scenario)` runs when the tab opens and at each change while it is visible. It describes
    the controls and calls `self.runner.request({name: Job(...)})`.
    `draw()` runs after each request and as its jobs finish, and reads `self.runner.results`,
    which holds finished results of the latest request only (so it may be empty).
    `export()` hands over what is on show.

    Controls change things only through `self.store.update(...)`.
    """

    figures = param.Dict({}, doc="The titles of the plots on show, by name.")

    panel: pn.Column
    has_script: ClassVar[bool] = True

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self.key = next(
            k for k, tab in TABS.items() if tab.view.endswith(f":{type(self).__name__}")
        )
        self.plots: dict[str, Plot] = {}
        self.status = Form(css_classes=["bar"], stylesheets=[_STATUS], min_height=32)
        self.post = poster()
        draw, tell = self._if_shown(self._results_changed), self._if_shown(self.show_status)
        self.runner = Runner(self.post, draw, tell)

    def __panel__(self) -> pn.Column:
        """The tab on its own, as in a notebook: it follows its store, and has its Export menu."""
        bar = Form(css_classes=["bar"])

        def tell(notice: str = "") -> None:
            bar.show([ui.text("notice", notice, style="grow"), export_menu(self, bar, tell)])

        self.param.watch(lambda _: tell(), "figures")
        self.store.param.watch(lambda _: self.refresh(self.store.scenario), "scenario")
        self.refresh(self.store.scenario)
        tell()
        look = {"stylesheets": [TOKENS], "styles": {"width": "100%", "min-height": "640px"}}
        return pn.Column(bar, self.panel, margin=0, **look)

    def refresh(self, scenario: Scenario) -> None:
        raise NotImplementedError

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

    def plot(self, name: str, title: str, *args: Any, **settings: Any) -> pn.Column:
        """A new `Plot`'s panel. It fades while its tab is stale, and is in the Export menu."""
        self.plots[name] = Plot(name, title, *args, **settings)
        return self.plots[name].panel

    def on_show(self) -> list[Plot]:
        return [p for p in self.plots.values() if p.chart is not None and p.panel.visible]

    def charts(self) -> dict[str, Chart]:
        """What is on show, with the designer's plot."""
        charts = {plot.name: plot.chart for plot in self.on_show()}
        if TABS[self.key].designer:
            scenario = self.store.scenario
            points = [(column.pulls, column.values) for column in scenario.measured]
            drawn: dict[str, Any] = {"pinned": self.pinned_problem(), "measured": points}
            charts["trend"] = plots.trend(scenario.problem, scenario.true_trends, **drawn)
        return charts

    def pinned_problem(self) -> Problem | None:
        return None

    def exported_scenario(self, subject: str) -> Scenario:
        """With a name and a note that are true of this tab. `subject` stands in for a preset's.

        Raises ValueError unless the results on show are the scenario's.
        """
        if self.runner.running or self.stale() or not (self.runner.results or self.on_show()):
            raise ValueError("The results are not there yet. Export them when they are drawn.")
        scenario = captions.as_it_stands(self.store.scenario).replace(tab=self.key)
        for preset in (p for group in PRESETS.values() for p in group if p.tab != self.key):
            if scenario.name.removesuffix(" (edited)") == preset.name:
                scenario = scenario.replace(name=subject)
            if scenario.note == preset.note:
                scenario = scenario.replace(note="")
        return scenario

    def gaps(self) -> list[str]:
        """Why an export lacks some numbers."""
        return self.problems() + ["Some of the work has not been run."] * bool(self.runner.waiting)

    def stale(self) -> bool:
        """Whether the plots show an older scenario."""
        return bool(self.runner.jobs) and not self.runner.results

    def summary(self) -> str:
        """The status line when there is nothing left to do."""
        seconds = self.runner.elapsed(self.runner.results)
        return f"Computed in {theme.duration(seconds)}." if self.runner.results else ""

    def problems(self) -> list[str]:
        """Why some of the request has no result."""
        return list(dict.fromkeys(map(sentence, self.runner.errors.values())))[:3]

    def actions(self) -> list[ui.Item | None]:
        """Controls for the end of the status line."""
        return []

    def show_status(self) -> None:
        runner, line = self.runner, list[ui.Item | None]()
        if running := runner.running:
            words = "Computing…"
            if compiling():
                words = "Compiling the engine for this machine. Only the first start does this…"
            elif runner.overrun:
                words = "This is taking longer than expected…"
            elif runner.seconds(running) > 1 and not any(runner.tasks[n].started for n in running):
                words = "Waiting for the server's other jobs…"
            elif (seconds := runner.seconds(running)) > 1:
                words = f"Computing, about {_expected(seconds)} in all…"
            line = [ui.text("status", words, style="muted grow", role="status")]
            if runner.cancellable:
                line += [ui.progress(runner.progress), ui.button("Cancel", runner.cancel)]
        elif not runner.waiting:
            line = [ui.text("status", self.summary(), style="muted grow", role="status")]
        if waiting := runner.waiting:
            what = "The rest" if runner.tasks else "This"
            words = f"{what} takes about {_expected(runner.seconds(waiting))}."
            line += [
                ui.text("estimate", words, style="warning" if running else "warning grow"),
                ui.button("Run", runner.run, style="primary"),
            ]
        problems = [ui.text(words, words, style="warning wide") for words in self.problems()]
        self.status.show([*line, *self.actions(), *problems])

    def _if_shown(self, update: Callable[[], None]) -> Callable[[], None]:
        """A hidden tab's results belong to an older scenario than the store's."""
        return lambda: update() if self.panel.visible else None

    def _results_changed(self) -> None:
        self.draw()
        for plot in self.plots.values():
            plot.dim(self.stale())
        figures = {plot.name: plot.title for plot in self.on_show()}
        if figures and TABS[self.key].designer:
            figures["trend"] = "Trend"
        if figures != self.figures:
            self.figures = figures


def device(seconds: float, devices: Iterable[str], notes: Iterable[str]) -> ui.Item:
    """How long finished work took, and where."""
    where = " and ".join("the CPU" if each == "cpu" else each for each in dict.fromkeys(devices))
    why = "; ".join(filter(None, dict.fromkeys(notes)))
    about = "The time of all of it together." + (f" Not on the GPU: {why}" if why else "")
    return ui.text("device", f"{theme.duration(seconds)} on {where}", style="muted", help=about)


def _expected(nominal_seconds: float) -> str:
    return theme.duration(nominal_seconds * pace.slowness())
