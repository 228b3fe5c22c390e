"""What every tab shares: the store, a runner for its jobs, a status line and its plots."""

from collections.abc import Callable, Collection

from panel.viewable import Viewable

from trendbandits.runtime import pace
from trendbandits.scenario.model import Scenario
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.plots.keys import LEGENDS, Place
from trendbandits_app.plots.plot import Plot
from trendbandits_app.plots.specs import Chart
from trendbandits_app.session import poster
from trendbandits_app.startup import compiling
from trendbandits_app.state import Store


class View:
    """A tab. A subclass sets `panel` (with `status` somewhere in it) and defines two methods:

    `show(scenario)` runs when the tab opens and at each change while it is visible. It describes
    the controls and calls `self.runner.request({name: Job(...)})`.
    `draw()` runs after each request and as its jobs finish, and reads `self.runner.results`,
    which holds finished results of the latest request only (so it may be empty).

    Controls change things only through `self.store.update(...)`.
    """

    panel: Viewable

    def __init__(self, store: Store) -> None:
        self.store = store
        self.plots: dict[str, Plot] = {}
        self.status = Form(css_classes=["bar"], min_height=32)
        self.post = poster()
        draw, tell = self._if_shown(self._results_changed), self._if_shown(self.show_status)
        self.runner = Runner(self.post, draw, tell)

    def show(self, scenario: Scenario) -> None:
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
        height: int | None = None,
        on_click: Callable[[float, float], None] | None = None,
        keys: Collection[Place] = LEGENDS,
    ) -> Plot:
        """A new plot, which is exported by `name` and fades while its tab is stale."""
        self.plots[name] = Plot(name, height, on_click, keys=keys)
        return self.plots[name]

    def charts(self) -> dict[str, Chart]:
        """What is on show, by name."""
        return {name: plot.chart for name, plot in self.plots.items() if plot.chart is not None}

    def stale(self) -> bool:
        """Whether the plots show an older scenario."""
        return bool(self.runner.jobs) and not self.runner.results

    def summary(self) -> str:
        """The status line when there is nothing left to do."""
        seconds = self.runner.elapsed(self.runner.results)
        return f"Computed in {theme.duration(seconds)}." if self.runner.results else ""

    def problems(self) -> list[str]:
        """Why some of the request has no result."""
        return list(dict.fromkeys(self.runner.errors.values()))[:3]

    def actions(self) -> list[ui.Control | None]:
        """Controls for the end of the status line."""
        return []

    def show_status(self) -> None:
        runner, line = self.runner, list[ui.Control | None]()
        if running := runner.running:
            words = "Computing…"
            if compiling():
                words = "Compiling the engine for this machine. Only the first start does this…"
            elif runner.seconds(running) > 1 and not any(runner.tasks[n].started for n in running):
                words = "Waiting for the server's other jobs…"
            elif (seconds := runner.seconds(running)) > 1:
                words = f"Computing, about {_expected(seconds)} in all…"
            line = [ui.text("status", words, style="muted grow")]
            if runner.seconds(running) > 0.5:
                line += [ui.progress(runner.progress), ui.button("Cancel", runner.cancel)]
        elif not runner.waiting:
            line = [ui.text("status", self.summary(), style="muted grow")]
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


def _expected(nominal_seconds: float) -> str:
    return theme.duration(nominal_seconds * pace.slowness())
