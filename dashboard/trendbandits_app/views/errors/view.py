"""The error tab: where a policy departs from the optimal one, from the whole game to one state."""

from typing import Any

import numpy as np
import panel as pn

from trendbandits.mistakes.overview import Overview, overview
from trendbandits.mistakes.survey import Survey
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.plots.keys import ALL_KEYS
from trendbandits_app.plots.specs import Chart
from trendbandits_app.state import Store
from trendbandits_app.views.base import View
from trendbandits_app.views.errors import charts, index_map, words
from trendbandits_app.views.errors.controls import Controls, put
from trendbandits_app.views.errors.focus import Counts, Focus, focus_of, jobs

_FILL: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}
_COMPACT = """
.number > input { min-width: 0; width: 44px; flex: none; text-align: right; }
.row > .items { flex: auto; }
.row .text > p { flex: auto; }
.menu.link > .items { width: auto; gap: 6px; }
"""
_DENSE = """
.form { gap: 3px; }
th, td { padding-block: 1px; }
.legend td { padding-block: 0; border: 0;
  font-size: 13.5px; text-align: left; white-space: normal; }
.legend td:first-child { width: 1%; white-space: nowrap; }
.legend td + td { color: var(--muted); }
.step { margin-top: 4px; font-size: 15px; }
.warning, .fine { padding: 5px 10px; border-radius: 6px; }
.fine { background: var(--wash); }
"""


class ErrorsView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._controls, self._refusal = Controls(store), ""
        self.focus: Focus | None = None
        self._pulls: Counts = ()
        self._cells: Overview | None = None
        self._drawn: Any = None
        self._bar = Form(css_classes=["bar"], margin=(0, 0, 6, 0))
        self._rest = Form(css_classes=["bar"], stylesheets=[_COMPACT], margin=(6, 0, 0, 0))
        self.status.stylesheets = [_COMPACT]
        self._note = Form(margin=(0, 0, 6, 0))
        self._state = Form(stylesheets=[_DENSE], margin=(0, 0, 0, 14))
        by_round = self.plot("errors_by_round", 200, self._open_round)
        splits = self.plot("errors_overview", on_click=self._open_block, keys=ALL_KEYS)
        block = self.plot("errors_block", on_click=self._open_state, keys=["colors"])
        self._drill = pn.Row(
            pn.Column(by_round.panel, splits.panel, **_FILL),
            pn.Column(block.panel, self._state, **_FILL),
            styles={"flex": "1 0 470px", "padding-top": "6px"},
            **_FILL,
        )
        self._index = pn.Column(
            self.plot("gittins_index", keys=ALL_KEYS).panel, visible=False, **_FILL
        )
        self.panel = pn.Column(
            self._bar, self.status, self._rest, self._note, self._drill, self._index, **_FILL
        )

    def show(self, scenario: Scenario) -> None:
        self._controls, self._refusal = Controls(self.store), ""
        problem, view, wanted = scenario.problem, self._controls.view, {}
        self._bar.show(self._controls.bar())
        try:
            if view.page == "index":
                wanted = {"index": index_map.job(problem, view)}
            elif len(problem.arms) == 1:
                self._refusal = "With one arm there is no choice, so there are no errors."
            else:
                wanted = jobs(problem, view)
        except ValueError as error:
            self._refusal = f"This cannot be shown: {error}."
        self.runner.request(wanted)

    def draw(self) -> None:
        view, results, survey = self._controls.view, self.runner.results, self._survey()
        self.focus, note, possible = None, None, not self.problems()
        if "index" in results:
            self.plots["gittins_index"].show(index_map.chart(results["index"], view))
        if survey and survey.costliest:
            self.focus = focus_of(self.store.scenario.problem, view, results)
            self._draw_splits(survey, view.pulls or survey.costliest.pulls)
        elif survey:
            note, possible = ui.text("faultless", words.faultless(survey, view.policy)), False
        if view.page == "index":
            note = ui.text("about", index_map.ABOUT, lead="The index")
        if survey and self.focus:
            self._draw_state(survey, self.focus)
        self._note.show([note])
        self._drill.visible = view.page == "errors" and possible
        self._index.visible = view.page == "index" and possible
        self._rest.visible = self._drill.visible and len(self.store.scenario.problem.arms) > 2

    def charts(self) -> dict[str, Chart]:
        return {
            name: chart
            for name, chart in super().charts().items()
            if (self._index if name == "gittins_index" else self._drill).visible
        }

    def stale(self) -> bool:
        return not {"findings", "index"} & self.runner.results.keys()

    def problems(self) -> list[str]:
        return [self._refusal] if self._refusal else super().problems()

    def show_status(self) -> None:
        runner, survey = self.runner, self._survey()
        if not survey or runner.waiting or runner.errors or runner.seconds(runner.running) > 1:
            super().show_status()
        else:
            jumps = self._controls.jumps(self.focus) if survey.costliest else []
            self.status.show([words.headline(survey, self._controls.view.policy), *jumps])

    def _results_changed(self) -> None:
        super()._results_changed()
        self.plots["errors_block"].dim(self.focus is None)
        for form in (self._state, self._rest):
            form.styles = {"opacity": "1" if self.focus else "0.3", "transition": "opacity .15s"}

    def _survey(self) -> Survey | None:
        findings = self.runner.results.get("findings")
        return findings.survey if findings else None

    def _draw_splits(self, survey: Survey, pulls: Counts) -> None:
        view = self._controls.view
        drawn = self.runner.jobs["findings"].key, view.measure, view.pair, pulls
        if drawn != self._drawn:
            self._drawn, self._pulls = drawn, pulls
            self._cells = overview(survey, view.pair, pulls)
            self.plots["errors_by_round"].show(charts.by_round_chart(survey, view, pulls))
            splits = charts.overview_chart(survey, self._cells, view, pulls)
            self.plots["errors_overview"].show(splits)

    def _draw_state(self, survey: Survey, focus: Focus) -> None:
        self.plots["errors_block"].show(charts.block_chart(focus))
        self._state.show(words.explanation(focus, survey))
        self._rest.show(self._controls.other_arms(focus))

    def _open_round(self, x: float, _y: float) -> None:
        """Open the round's worst block."""
        if (cells := self._cells) and not self.stale():
            column = int(np.abs(cells.rounds - x).argmin())
            measured = getattr(cells, charts.MEASURES[self._controls.view.measure].figure)
            ranks = [figure[: column + 1, column] for figure in (cells.error_rate, measured)]
            self._open_block(cells.rounds[column], np.lexsort(ranks)[-1])

    def _open_block(self, round_: float, first: float) -> None:
        if not self.stale():
            successes = (self.focus or self._controls.view).successes
            self._controls.open(self._pulls, successes, int(round_), int(first))

    def _open_state(self, x: float, y: float) -> None:
        if focus := self.focus:
            across, up = focus.view.pair
            successes = put(put(focus.successes, across, int(x)), up, int(y))
            self._controls.choose(pulls=focus.pulls, successes=successes)
