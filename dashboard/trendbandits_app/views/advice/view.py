"""The advice tab: which arm to pull next in a real experiment, and the trend that its log shows."""

from functools import partial
from pathlib import Path

from trendbandits import advice, plots
from trendbandits.advice import Advice
from trendbandits.model.problem import Problem
from trendbandits.scenario.advice import AdviceView
from trendbandits.scenario.logs import with_log
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.outlook import outlook
from trendbandits.words import counted
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout, upload
from trendbandits_app.views.advice import entry, export, table
from trendbandits_app.views.advice.fitting import FitPage
from trendbandits_app.views.advice.log import LOGS, ReadLog
from trendbandits_app.views.base import View

_STYLE = Path(__file__).with_name("advice.css").read_text("utf-8")
_TOP = {0: '"toolbar" "status" / 100%', layout.ROOMY: '"toolbar status" / auto 1fr'}
_PLOTS = {0: '"beliefs" "trends" / 100%', 620: '"beliefs trends" / 1fr 1fr'}
_FIT_HELP = "Estimate each arm's mean, and how its chance of success changes as it is pulled."


def _job(problem: Problem, settings: AdviceView) -> Job:
    past, left = settings.histories(problem), settings.rounds_left(problem)
    seconds = advice.seconds(problem, [h.successes for h in past], [h.failures for h in past], left)
    return Job(("advice", problem, settings), partial(outlook, problem, settings), seconds)


class AdviceTab(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.toolbar, self.preview = Form(css_classes=["bar"]), Form(stylesheets=[upload.STYLE])
        self.table = Form(stylesheets=[_STYLE], margin=(8, 0))
        self.file = upload.Upload(LOGS, self._use_log, self._show_file)
        self._changes: tuple[AdviceView | None, str] = None, ""  # what a log did to the design
        beliefs = self.plot("posteriors", "Posteriors", keys=())
        trends = self.plot("trends_ahead", "Trends ahead", keys=())
        self.plot("fit", "Fitted trend", least_height=280)

        def refresh() -> None:
            self.refresh(store.scenario)

        self.fit = FitPage(store, self.plots["fit"], refresh, self.file.settle)
        top = layout.grid(_TOP, toolbar=self.toolbar, status=self.status)
        top.styles = top.styles | {"flex": "none"}
        both = layout.grid(_PLOTS, beliefs=beliefs, trends=trends)
        self._advising = layout.stack(self.preview, self.table, both)
        self.panel = layout.tab(top, self._advising, self.fit.panel)

    def refresh(self, scenario: Scenario) -> None:
        problem, settings, log = scenario.problem, scenario.advice, self.fit.log
        self._advising.visible, self.fit.panel.visible = not log, bool(log)
        for name, plot in self.plots.items():
            plot.panel.visible = (name == "fit") == bool(log)
        self.toolbar.show(
            self.fit.toolbar() if log else entry.toolbar(self.store, self.file.receive)
        )
        self._show_file()
        if log:
            self.runner.request({"fit": self.fit.job(log)})
        else:
            over = not settings.rounds_left(problem)
            self.runner.request({} if over else {"advice": _job(problem, settings)})

    def close(self) -> None:
        self.file.runner.close()
        super().close()

    def advice(self) -> Advice | None:
        found = self.runner.results.get("advice")
        return found and found.advice

    def export(self) -> Export:
        fitted = self.runner.results.get("fit")
        return export.of_fit(fitted) if fitted else export.of_advice(self)

    def draw(self) -> None:
        if self.fit.log:
            return self.fit.draw(self.runner.results.get("fit"))
        problem, found = self.store.scenario.problem, self.advice()
        names = self.store.scenario.advice.names(problem)
        if found:
            trends, said = self.runner.results["advice"].trends, table.verdict(names, found)
            self.plots["posteriors"].show(plots.posteriors(found.posteriors, names))
            ahead = plots.trends_ahead(trends, names, on_chance=problem.on_chance)
            self.plots["trends_ahead"].show(ahead)
        elif self.runner.jobs:
            said = table.no_verdict("Working it out…" if self.runner.running else "No advice yet")
        else:
            said = table.no_verdict("No rounds left", "Type how many more you will play.")
        self.table.show([said, entry.assumption(self.store), table.arms(self.store, names, found)])

    def stale(self) -> bool:
        return not self.runner.results

    def summary(self) -> str:
        scenario, (settings, changes) = self.store.scenario, self._changes
        if self.fit.log:
            return f"{self.fit.log.summary()}."
        if not (played := scenario.advice.played(scenario.problem)):
            return "Type each arm's successes and failures so far, or upload a log."
        return f"{counted(played, 'pull')} so far. {changes * (settings == scenario.advice)}"

    def problems(self) -> list[str]:
        settings, problem = self.store.scenario.advice, self.store.scenario.problem
        errors = super().problems()
        if self.fit.log:
            return errors
        notes = []
        if any(history.pulls for history in settings.arms[len(problem.arms) :]):
            notes.append("Outcomes of arms that the design no longer has are left out.")
        if settings.remaining is None and settings.played(problem) >= problem.horizon:
            notes.append(
                f"These pulls use up the horizon, so the advice assumes {problem.horizon:,} more. "
                "Type the real number of rounds still to play."
            )
        return notes + errors

    def _use_log(self, read: ReadLog) -> None:
        merged = with_log(self.store.scenario, read.histories)
        self._changes = merged.scenario.advice, merged.changes()
        self.store.update(**dict(merged.scenario))

    def _show_file(self) -> None:
        read = self.file.value
        fit = partial(self.fit.open, read and read.log)
        button = ui.button("Fit a trend", fit, disabled=not read, help=_FIT_HELP)
        self.preview.show([self.file.controls("log", button)])
