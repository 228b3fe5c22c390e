"""The error tab: where a policy departs from the optimal one, from the whole game to one state."""

from typing import Any

import numpy as np

from trendbandits import plots
from trendbandits.mistakes.survey import Survey
from trendbandits.model.validation import fault
from trendbandits.plots.mistakes import MEASURES
from trendbandits.policies.bayesian import NEAR_OPTIMAL
from trendbandits.scenario.model import Scenario
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View, device
from trendbandits_app.views.errors import index_map, words
from trendbandits_app.views.errors.controls import Controls, put
from trendbandits_app.views.errors.export import export
from trendbandits_app.views.errors.focus import Counts, Focus, focus_of, jobs
from trendbandits_app.views.plot import Plot

_LAYOUT = {
    0: '"rounds" "splits" "block" "state" / 100%',
    740: '"rounds block" "splits block" 1fr "state state" / 1fr 1fr',
    860: '"rounds block" "splits block" 1fr "splits state" / 1fr 1fr',
}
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
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.controls, self._refusal = Controls(store), ""
        self.focus: Focus | None = None
        self._pulls: Counts = ()
        self._drawn: Any = None
        self._bar = Form(css_classes=["bar"], margin=(0, 0, 6, 0))
        self._rest = Form(css_classes=["bar"], stylesheets=[_COMPACT], margin=(6, 0, 0, 0))
        self.status.stylesheets = [*self.status.stylesheets, _COMPACT]
        self._note = Form(margin=(0, 0, 6, 0))
        self._state = Form(stylesheets=[_DENSE])
        drill = layout.grid(
            _LAYOUT,
            rounds=self.plot("errors_by_round", "By round", self._open_round, least_height=165),
            splits=self.plot("errors_overview", "By split", self._open_block, least_height=270),
            block=self.plot(
                "errors_block", "By state", self._open_state, keys=(), least_height=240
            ),
            state=self._state,
        )
        self._drill = layout.stack(drill)
        self._index = layout.stack(self.plot("gittins_index", "Index map", least_height=300))
        self._index.visible = False
        parts = self._bar, self.status, self._rest, self._note, self._drill, self._index
        self.panel = layout.tab(*parts)

    def refresh(self, scenario: Scenario) -> None:
        self.controls, self._refusal = Controls(self.store), ""
        problem, view, wanted = scenario.problem, self.controls.view, {}
        self._bar.show(self.controls.bar())
        try:
            if view.page == "index":
                wanted = {"index": index_map.job(problem, view, scenario.backend)}
            elif len(problem.arms) == 1:
                self._refusal = "With one arm there is no choice, so there are no errors."
            else:
                wanted = jobs(problem, view, scenario.backend)
        except ValueError as error:
            self._refusal = f"This cannot be shown: {fault(error)}."
        self.runner.request(wanted)

    def draw(self) -> None:
        view, results, survey = self.controls.view, self.runner.results, self.survey()
        self.focus, note, possible = None, None, not self.problems()
        if "index" in results:
            self.plots["gittins_index"].show(
                plots.index_map(
                    results["index"], index_map.title(self.store.scenario.problem, view)
                )
            )
        if survey and survey.costliest:
            self.focus = focus_of(self.store.scenario.problem, view, results)
            self._draw_splits(survey, view.pulls or survey.costliest.pulls)
        elif survey:
            note, possible = ui.text("faultless", words.faultless(survey, view.policy)), False
        if survey and survey.costliest and not survey.bandit.counts_suffice:
            note = ui.text("caveat", NEAR_OPTIMAL, lead="Errors against the plan.", style="muted")
        if view.page == "index":
            note = ui.text("about", index_map.ABOUT, lead="The index")
        if survey and self.focus:
            self._draw_state(survey, self.focus)
        self._note.show([note])
        self._drill.visible = view.page == "errors" and possible
        self._index.visible = view.page == "index" and possible
        self._rest.visible = self._drill.visible and len(self.store.scenario.problem.arms) > 2

    def export(self) -> Export:
        return export(self)

    def on_show(self) -> list[Plot]:
        return [
            plot
            for plot in super().on_show()
            if (self._index if plot.name == "gittins_index" else self._drill).visible
        ]

    def stale(self) -> bool:
        return not {"survey", "index"} & self.runner.results.keys()

    def problems(self) -> list[str]:
        return [self._refusal] if self._refusal else super().problems()

    def show_status(self) -> None:
        runner, survey = self.runner, self.survey()
        if (
            not survey
            or runner.waiting
            or runner.errors
            or runner.overrun
            or runner.seconds(runner.running) > 1
        ):
            super().show_status()
        else:
            jumps = self.controls.jumps(self.focus) if survey.costliest else []
            self.status.show(
                [words.headline(survey, self.controls.view.policy), self._device(survey), *jumps]
            )

    def _device(self, survey: Survey) -> ui.Item:
        return device(self.runner.elapsed(["survey"]), [survey.device], [survey.device_note])

    def _results_changed(self) -> None:
        super()._results_changed()
        self.plots["errors_block"].dim(self.focus is None)
        for form in (self._state, self._rest):
            form.styles = {"opacity": "1" if self.focus else "0.3", "transition": "opacity .15s"}

    def survey(self) -> Survey | None:
        return self.runner.results.get("survey")

    def _draw_splits(self, survey: Survey, pulls: Counts) -> None:
        view, names = self.controls.view, self.store.scenario.problem.names
        drawn = self.runner.jobs["survey"].key, view.measure, view.pair, pulls, names
        if drawn != self._drawn:
            self._drawn, self._pulls = drawn, pulls
            by_round = plots.errors(survey, view.policy, view.measure, sum(pulls) + 1)
            self.plots["errors_by_round"].show(
                by_round, f"{MEASURES[view.measure].title} in each round"
            )
            splits = plots.error_map(survey, view.policy, view.measure, view.pair, pulls, names)
            self.plots["errors_overview"].show(
                splits, "1. Click a split of the pulls · grey: no error"
            )

    def _draw_state(self, survey: Survey, focus: Focus) -> None:
        view, faultless = focus.view, not focus.plane(focus.block.wrong).any()
        chosen = view.policy, view.measure, view.pair, focus.successes
        title = f"2. Click a state in round {focus.round}" + ": no errors" * faultless
        self.plots["errors_block"].show(
            plots.error_block(focus.problem, focus.pulls, *chosen, focus.block), title
        )
        self._state.show(words.explanation(focus, survey))
        self._rest.show(self.controls.other_arms(focus))

    def _open_round(self, x: float, _y: float) -> None:
        """Open the round's worst block, whatever the pulls of the arms that are not drawn."""
        if survey := self.survey():
            errors = survey.rounds[min(max(round(x), 1), len(survey.rounds)) - 1]
            rate, measure = errors.wrong_states / errors.states, self.controls.view.measure
            measured = getattr(errors, MEASURES[measure].by_split, rate)
            worst = np.lexsort([rate, measured])[-1]
            self.controls.choose(pulls=errors.counts[worst].tolist(), successes=())

    def _open_block(self, round_: float, first: float) -> None:
        if not self.stale():
            successes = (self.focus or self.controls.view).successes
            self.controls.open(self._pulls, successes, round(round_), round(first))

    def _open_state(self, x: float, y: float) -> None:
        if focus := self.focus:
            successes = focus.successes
            for arm, at in zip(focus.view.pair, (x, y), strict=True):
                successes = put(successes, arm, min(round(at), focus.pulls[arm]))
            self.controls.choose(pulls=focus.pulls, successes=successes)
