"""The advice tab: which arm to pull next in a real experiment, and the trend that its log shows."""

from functools import partial
from pathlib import Path

from trendbandits import plots
from trendbandits.advice import Advice
from trendbandits.model.problem import Problem, outcome_of
from trendbandits.scenario import outlook
from trendbandits.scenario.advice import AdviceView
from trendbandits.scenario.logs import holds, with_log
from trendbandits.scenario.model import Scenario
from trendbandits.words import counted
from trendbandits_app.export.content import Export
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout, upload
from trendbandits_app.views.advice import entry, export, log, split, table
from trendbandits_app.views.advice.fitting import FitPage
from trendbandits_app.views.advice.log import ReadLog
from trendbandits_app.views.base import View, expected

_STYLE = Path(__file__).with_name("advice.css").read_text("utf-8")
_TOP = {0: '"toolbar" "status" / 100%', layout.ROOMY: '"toolbar status" / auto 1fr'}
_PLOTS = {0: '"beliefs" "trends" / 100%', 620: '"beliefs trends" / 1fr 1fr'}


def _jobs(problem: Problem, settings: AdviceView) -> dict[str, Job]:
    """A split comes at once, and what it gains follows."""

    def job(gains: bool) -> Job:
        work = partial(outlook.outlook, problem, settings, gains=gains)
        seconds = outlook.work(problem, settings, gains=gains).seconds()
        return Job(("advice", problem, settings, gains), work, seconds)

    if problem.in_batches:
        return {"advice": job(gains=False), "gains": job(gains=True)}
    return {"advice": job(gains=False)}


class AdviceTab(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.toolbar = Form(css_classes=["bar"])
        self.preview = Form(stylesheets=[upload.STYLE])
        self.table = Form(stylesheets=[_STYLE, table.WARNINGS_STYLE], margin=(8, 0))
        self.file = upload.Upload(
            log.LOGS, use=self._use_log, is_in_use=self._holds, redraw=self._show_controls
        )
        self._last_used: ReadLog | None = None  # outlives a later file that cannot be read
        self._changes: dict[AdviceView, str] = {}  # what the last log did to the design
        beliefs = self.plot("posteriors", "Posteriors", keys=())
        trends = self.plot("trends_ahead", "Trends ahead", keys=())
        self.plot("fit", "Fitted trend", least_height=280)

        def refresh() -> None:
            self.refresh(store.scenario)

        self.fit = FitPage(store, self.plots["fit"], refresh=refresh, used=self.file.settle)
        top = layout.grid(_TOP, toolbar=self.toolbar, status=self.status)
        top.styles = top.styles | {"flex": "none"}
        both = layout.grid(_PLOTS, beliefs=beliefs, trends=trends)
        self._advising = layout.stack(self.preview, self.table, both)
        self.panel = layout.tab(top, self._advising, self.fit.panel)

    def refresh(self, scenario: Scenario) -> None:
        fitting = self.fit.read is not None
        self._advising.visible = not fitting
        self.fit.panel.visible = fitting
        for name, plot in self.plots.items():
            plot.panel.visible = (name == "fit") == fitting
        self._show_controls()
        if self.fit.read:
            self.runner.request({"fit": self.fit.job(self.fit.read)})
        elif scenario.advice.rounds_left(scenario.problem):
            self.runner.request(_jobs(scenario.problem, scenario.advice))
        else:
            self.runner.request({})

    def close(self) -> None:
        self.file.runner.close()
        super().close()

    def advice(self) -> Advice | None:
        found = self._outlook()
        return found.advice if found else None

    def _outlook(self) -> outlook.Outlook | None:
        return self.runner.results.get("gains") or self.runner.results.get("advice")

    def export(self) -> Export:
        if fitted := self.runner.results.get("fit"):
            return export.of_fit(fitted)
        scenario = self.exported_scenario("Advice")
        advice = self.advice()
        if advice is None:
            raise ValueError("There is no advice to export yet.")
        return export.of_advice(scenario, advice, charts=self.charts(), gaps=self.gaps())

    def draw(self) -> None:
        if self.fit.read:
            self.fit.draw(self.runner.results.get("fit"))
            return
        problem = self.store.scenario.problem
        names = self.store.scenario.advice.names(problem)
        found = None
        if whole := self._outlook():
            found, trends, spacing = whole
            said = table.verdict(names, found)
            self.plots["posteriors"].show(
                plots.posteriors(found.posteriors, names, gaussian=problem.is_gaussian)
            )
            ahead = plots.trends_ahead(
                trends,
                names,
                on_chance=problem.on_chance,
                gaussian=problem.is_gaussian,
                spacing=spacing,
            )
            self.plots["trends_ahead"].show(ahead)
        elif self.runner.jobs:
            said = table.no_verdict("Working it out…" if self.runner.running else "No advice yet")
        else:
            said = table.no_verdict("No rounds left", "Type how many more you will play.")
        warnings = table.warnings(found.warnings if found else ())
        arms = table.arms(self.store, names, found)
        gains = []
        if problem.in_batches and self.runner.jobs and not self.runner.errors:
            gains = split.prospects(names, found.prospects if found else None)
        self.table.show([said, warnings, entry.assumption(self.store), arms, *gains])

    def stale(self) -> bool:
        return not self.runner.results

    def summary(self) -> str:
        if self.fit.read:
            return f"{self.fit.read.log.summary()}."
        settings = self.store.scenario.advice
        pulls = sum(past.pulls for past in settings.histories(self.store.scenario.problem))
        if not pulls:
            past = outcome_of(self.store.scenario.problem).terms.past_in_words
            return f"Type each arm's {past} so far, or upload a log."
        said = [f"{counted(pulls, 'pull')} so far.", self._changes.get(settings, "")]
        if settings.exposure:
            said.append("The advice is for one new user.")
        return " ".join(filter(None, said))

    def still_to_run(self) -> str:
        if self.runner.waiting == ["gains"]:
            return f"The gains take about {expected(self.runner.seconds(['gains']))}."
        return super().still_to_run()

    def problems(self) -> list[str]:
        errors = super().problems()
        if self.fit.read:
            return errors
        settings = self.store.scenario.advice
        problem = self.store.scenario.problem
        notes = []
        if any(history.pulls for history in settings.arms[len(problem.arms) :]):
            notes.append("Outcomes of arms that the design no longer has are left out.")
        if any(past.pulls and not past.suited_to(problem).pulls for past in settings.arms):
            notes.append("Outcomes of another kind than the design's are left out.")
        if settings.remaining is None and settings.played(problem) >= problem.horizon:
            notes.append(
                f"These pulls use up the horizon, so the advice assumes {problem.horizon:,} more. "
                "Type the real number of rounds still to play."
            )
        return notes + errors

    def _holds(self, read: ReadLog) -> bool:
        return holds(self.store.scenario, read.logged)

    def _use_log(self, read: ReadLog) -> None:
        merged = with_log(self.store.scenario, read.logged)
        self._last_used = read
        self._changes = {merged.scenario.advice: merged.changes()}
        self.store.update(**dict(merged.scenario))

    def _open_fit(self) -> None:
        """On the file on show, or else on the log that the counts came from."""
        if self.file.value:
            self.fit.open(self.file.value)
        elif self._last_used and self._holds(self._last_used):
            self.fit.open(self._last_used)
        else:
            self.fit.open(log.stored(self.store.scenario))

    def _show_controls(self) -> None:
        scenario = self.store.scenario
        if self.fit.read:
            self.toolbar.show(self.fit.toolbar())
        else:
            histories = scenario.advice.histories(scenario.problem)
            has_tallies = any(past.logged_pulls for past in histories)
            can_fit = bool(self.file.value or has_tallies) and not self.file.runner.running
            self.toolbar.show(
                entry.toolbar(
                    self.store, receive=self.file.receive, fit=self._open_fit, can_fit=can_fit
                )
            )
        self.preview.show([self.file.controls("log")])
