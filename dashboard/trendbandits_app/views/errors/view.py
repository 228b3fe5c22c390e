"""The error tab: where a policy departs from the optimal one, from the whole game to one state."""

import numpy as np

from trendbandits import plots
from trendbandits.mistakes.survey import Survey
from trendbandits.model.validation import fault
from trendbandits.plots.looks import policy_title
from trendbandits.plots.mistakes import MEASURES, choice_block
from trendbandits.policies.bayesian import NEAR_OPTIMAL
from trendbandits.scenario.model import Scenario
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View, device
from trendbandits_app.views.errors import export, words
from trendbandits_app.views.errors.controls import ErrorControls, put
from trendbandits_app.views.errors.focus import ArmCounts, Focus, focus_of, jobs
from trendbandits_app.views.plot import Plot

_LAYOUT = {
    0: '"rounds" "splits" "block" "state" / 100%',
    740: '"rounds block" "splits block" 1fr "state state" / 1fr 1fr',
    860: '"rounds block" "splits block" 1fr "splits state" / 1fr 1fr',
}
_CHOICE_LAYOUT = {0: '"state" "block" 1fr / 100%', 740: '"block state" 1fr / 1fr 1fr'}
_COMPACT = """
.number > input { min-width: 0; width: 3.2em; flex: none; text-align: right; }
.row > .items { flex: auto; }
.row .text > p { flex: auto; }
.menu.link > .items { width: auto; gap: 6px; }
"""
_DENSE = """
.form { gap: 3px; }
th, td { padding-block: 1px; }
.legend td { padding-block: 0; border: 0;
  font-size: .96em; text-align: left; white-space: normal; }
.legend td:first-child { width: 1%; white-space: nowrap; }
.legend td + td { color: var(--muted); }
.step { margin-top: 4px; font-size: 1.07em; }
.warning, .fine { padding: 5px 10px; border-radius: 6px; }
.fine { background: var(--wash); }
"""


class ErrorsView(View):
    follows_drags = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.controls = ErrorControls(store)
        self.focus: Focus | None = None
        self.bar = Form(store, css_classes=["bar"], margin=(0, 0, 6, 0))
        self.other_arms = Form(css_classes=["bar"], stylesheets=[_COMPACT], margin=(6, 0, 0, 0))
        self.explanation = Form(stylesheets=[_DENSE])
        self.status.stylesheets = [*self.status.stylesheets, _COMPACT]
        self._refusal = ""
        self._pulls: ArmCounts = ()  # of the ringed block
        self._drawn: object = None  # all that the two upper plots depend on
        self._note = Form(margin=(0, 0, 6, 0))
        grid = layout.grid(
            _LAYOUT,
            rounds=self.plot("errors_by_round", "By round", self._open_round, least_height=165),
            splits=self.plot("errors_overview", "By split", self._open_block, least_height=270),
            block=self.plot(
                "errors_block", "By state", self._open_state, keys=(), least_height=240
            ),
            state=self.explanation,
        )
        self._errors = layout.stack(grid)  # a grid itself cannot be hidden
        self.verdict = Form(stylesheets=[_DENSE], margin=(6, 0))
        choice = layout.grid(
            _CHOICE_LAYOUT,
            block=self.plot("errors_choice", "The class's choice", keys=(), least_height=260),
            state=self.verdict,
        )
        self._choice = layout.stack(choice, visible=False)
        self.panel = layout.tab(
            self.bar, self.status, self.other_arms, self._note, self._errors, self._choice
        )

    def refresh(self, scenario: Scenario) -> None:
        self.controls = ErrorControls(self.store)
        if not self.store.dragging:
            self.bar.show(self.controls.bar())
        self._refusal = ""
        wanted: dict[str, Job] = {}
        try:
            if len(scenario.problem.arms) == 1:
                self._refusal = "With one arm there is no choice, so there are no errors."
            else:
                wanted = jobs(scenario.problem, self.controls.view, scenario.backend)
        except ValueError as error:
            self._refusal = f"This cannot be shown: {fault(error)}."
        self.request(wanted)

    def survey(self) -> Survey | None:
        return self.runner.results.get("survey")

    def draw(self) -> None:
        problem = self.store.scenario.problem
        view = self.controls.view
        survey = self.survey()
        self.focus = None
        if view.pulled is not None:
            self._draw_choice(view.pulled)
        if survey and survey.costliest:
            self.focus = focus_of(problem, view, self.runner.results)
            self._draw_splits(survey, view.pulls or survey.costliest.pulls)
        if survey and self.focus:
            self._draw_state(survey, self.focus)
        self._note.show([self._remark(survey)])
        faultless = survey is not None and not survey.costliest
        self._errors.visible = view.pulled is None and not (faultless or self.problems())
        self._choice.visible = view.pulled is not None and not self.problems()
        self.other_arms.visible = self._errors.visible and len(problem.arms) > 2
        for form in self.explanation, self.verdict, self.other_arms:
            form.styles = {"opacity": "1" if self.focus else "0.3", "transition": "opacity .15s"}

    def export(self) -> Export:
        view = self.controls.view
        if self.focus and view.pulled is not None:
            scenario = self.exported_scenario("The class's choice")
            return export.of_choice(scenario, self.focus, view.pulled, self.charts())
        scenario = self.exported_scenario(f"Errors of {policy_title(view.policy)}")
        survey = self.runner.results["survey"]
        return export.of_errors(scenario, view, survey, self.focus, self.charts())

    def on_show(self) -> list[Plot]:
        shown = []
        for plot in super().on_show():
            page = self._choice if plot.name == "errors_choice" else self._errors
            if page.visible:
                shown.append(plot)
        return shown

    def stale(self) -> bool:
        needed = "survey" if self.controls.view.pulled is None else "block"
        return needed not in self.runner.results

    def is_faded(self, plot: Plot) -> bool:
        return self.focus is None if plot.name == "errors_block" else self.stale()

    def problems(self) -> list[str]:
        return [self._refusal] if self._refusal else super().problems()

    def show_status(self) -> None:
        runner = self.runner
        survey = self.survey()
        pulled = self.controls.view.pulled
        if self.focus and pulled is not None:
            self.status.show([words.choice_headline(self.focus, pulled)])
            return
        is_slow = runner.overrun or runner.seconds(runner.running) > 1
        if not survey or runner.waiting or runner.errors or is_slow:
            super().show_status()
            return
        headline = words.headline(survey, self.controls.view.policy)
        time = device(runner.elapsed(["survey"]), [survey.device], [survey.device_note])
        jumps = self.controls.jumps(self.focus) if survey.costliest else []
        self.status.show([headline, time, *jumps])

    def _remark(self, survey: Survey | None) -> ui.FormItem | None:
        view = self.controls.view
        if survey and not survey.costliest:
            return ui.text("faultless", words.faultless(survey, view.policy))
        if survey and not survey.bandit.counts_suffice:
            return ui.text("caveat", NEAR_OPTIMAL, lead="Errors against the plan.", style="muted")
        return None

    def _draw_splits(self, survey: Survey, pulls: ArmCounts) -> None:
        view = self.controls.view
        names = self.store.scenario.problem.names
        drawn = self.runner.jobs["survey"].key, view.measure, view.pair, pulls, self.store.dragging
        if drawn == self._drawn:
            return
        self._drawn = drawn
        self._pulls = pulls
        by_round = plots.errors(survey, view.policy, view.measure, marked_round=sum(pulls) + 1)
        self.plots["errors_by_round"].show(
            by_round, f"{MEASURES[view.measure].title} in each round"
        )
        splits = plots.error_map(survey, view.policy, view.measure, view.pair, pulls, names)
        self.plots["errors_overview"].show(splits, "1. Click a split of the pulls · grey: no error")

    def _draw_state(self, survey: Survey, focus: Focus) -> None:
        chart = plots.error_block(
            focus.problem,
            focus.pulls,
            policy=focus.view.policy,
            measure=focus.view.measure,
            pair=focus.view.pair,
            successes=focus.successes,
            block=focus.block,
        )
        title = f"2. Click a state in round {focus.round}"
        if not focus.plane(focus.block.wrong).any():
            title += ": no errors"
        self.plots["errors_block"].show(chart, title)
        self.explanation.show(words.explanation(focus, survey))
        self.other_arms.show(self.controls.other_arms(focus))

    def _draw_choice(self, pulled: int) -> None:
        problem = self.store.scenario.problem
        focus = self.focus = focus_of(problem, self.controls.view, self.runner.results)
        if focus is None:
            return
        chart = choice_block(
            problem,
            pulls=focus.pulls,
            successes=focus.successes,
            pair=focus.view.pair,
            pulled=pulled,
            block=focus.block,
        )
        self.plots["errors_choice"].show(chart)
        self.verdict.show(words.choice_explanation(focus, pulled))

    def _open_round(self, x: float, _y: float) -> None:
        """Open the round's worst block, whatever the pulls of the arms that are not drawn."""
        survey = self.survey()
        if survey is None:
            return
        round_ = min(max(round(x), 1), len(survey.rounds))
        errors = survey.rounds[round_ - 1]
        rate = errors.wrong_states / errors.states
        measure = self.controls.view.measure
        measured = rate if measure == "all-states" else getattr(errors, MEASURES[measure].by_split)
        worst = np.lexsort([rate, measured])[-1]
        self.controls.choose(pulls=errors.counts[worst].tolist(), successes=())

    def _open_block(self, round_: float, first_pulls: float) -> None:
        if not self.stale():
            successes = self.focus.successes if self.focus else self.controls.view.successes
            self.controls.open_block(self._pulls, successes, round(round_), round(first_pulls))

    def _open_state(self, x: float, y: float) -> None:
        if focus := self.focus:
            successes = focus.successes
            for arm, won in zip(focus.view.pair, (x, y), strict=True):
                successes = put(successes, arm, min(max(round(won), 0), focus.pulls[arm]))
            self.controls.choose(pulls=focus.pulls, successes=successes)
