"""The state space tab: how many states the designed problem has, and Appendix B's code."""

from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from trendbandits import plots, stage_encoding
from trendbandits.model.problem import Problem
from trendbandits.model.validation import fault
from trendbandits.plots.arms import STATE_COUNTS, count_states
from trendbandits.plots.looks import caveat_of
from trendbandits.runtime import memory, rates
from trendbandits.runtime.control import Control
from trendbandits.scenario.lab import MAX_CODE_STAGE
from trendbandits.scenario.model import Scenario
from trendbandits.solver.estimate import Estimate, estimate
from trendbandits.words import counted
from trendbandits_app import theme
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View

_HELP = {
    "No symmetry": "Every arm's successes and failures, arms distinct.",
    "Sorted by pulls": "What this solver stores. Like arms are put in order of their pull counts, "
    "so mirror states remain where two counts are equal.",
    "Fully normalised": "The known-trends paper's count. Like arms are put in order of successes "
    "and failures, so no mirror state remains.",
}
_LAYOUT = {
    0: '"counts" 1fr "code" / 100%',
    layout.ROOMY: f'"counts code" / 1fr min(45%, {layout.side(366)})',
}
_STYLE = """
:host(.scrolls) .form { padding: 4px 0 10px; }
.code td, .code th { padding: 2px 0; text-align: center; }
.code table { table-layout: fixed; }
.code th:first-child { width: 56px; }
.decoded td, .decoded th { padding: 2px 0; text-align: left; white-space: normal; }
.decoded th:first-child { width: 70px; }
"""


class _StateSpace(NamedTuple):
    counts: dict[str, np.ndarray]  # the states by stage, counted in each of the three ways
    needs: Estimate | str  # of the solver, or why it cannot


def _state_space(problem: Problem, control: Control) -> _StateSpace:
    counts = count_states(problem)
    try:
        return _StateSpace(counts, estimate(problem))
    except ValueError as error:
        return _StateSpace(counts, fault(error))


def _number(value: float) -> str:
    return f"{value:,.0f}" if value < 1e13 else f"{value:.2e}"


def _sizes(counts: dict[str, np.ndarray]) -> ui.FormItem:
    head = [
        "Counted",
        {"text": "States", "help": "After 0 pulls, 1 pull and so on up to the horizon, added up."},
        "Saving",
        {
            "text": "Memory",
            "help": "Backward induction holds two stages of values at a time, at 8 bytes a state. "
            "These are the largest two; the stage after the last pull is worth 0 and not stored.",
        },
    ]
    distinct, stored, normalised = (states.sum() for states in counts.values())
    # Like arms always leave some mirror states in the blocks, so equal counts are only a bound.
    stored_is_a_bound = 1e13 < stored == normalised < distinct
    rows = []
    for label, stroke in STATE_COUNTS.items():
        total = counts[label].sum()
        key = {"text": label, "color": stroke.color, "dash": stroke.dash, "help": _HELP[label]}
        states = _number(total)
        if label == "Sorted by pulls" and stored_is_a_bound:
            states = f"≥ {states}"
        two_stages = counts[label][-3:-1].sum()
        rows.append([key, states, f"{distinct / total:.3g} ×", memory.in_words(8 * two_stages)])
    return ui.table("State counts", head, rows)


def _code_tables(stage: int) -> list[ui.FormItem]:
    code = stage_encoding.encode(stage)
    head = ["α₁ \\ β₁", *(str(beta) for beta in range(1, code.shape[1] + 1))]
    rows = []
    for alpha, entries in enumerate(code, start=1):
        cells = [str(entry) if entry else "·" for entry in entries]
        rows.append([{"text": str(alpha), "style": "muted"}, *cells])
    states = []
    for first_arm, group in groupby(stage_encoding.decode(code), key=lambda state: state[:2]):
        second_arms = [f"({alpha},\u00a0{beta})" for _, _, alpha, beta in group]
        states.append([str(first_arm), " ".join(second_arms)])
    return [
        ui.table("Stage code", head, rows, style="code"),
        ui.section(
            f"The {counted(int(code.sum()), 'state')} that it stands for",
            [ui.table("Decoded states", ["(α₁, β₁)", "(α₂, β₂)"], states, style="decoded")],
        ),
    ]


def _needs_in_words(needs: Estimate | str) -> str:
    if isinstance(needs, str):
        return f"This cannot be solved: {needs}."
    size = memory.in_words(needs.bytes)
    if size[0].isdigit():  # and not already words such as "more than"
        size = f"about {size}"
    words = f"Solving this with the policy kept takes {size}"
    if needs.bytes > memory.budget():
        return f"{words}, and this machine has {memory.in_words(memory.budget())} for it."
    return f"{words} and {theme.duration(needs.seconds)} on this machine's CPU."


class StatesView(View):
    follows_drags = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._sizes = Form(margin=(6, 0, 0, 0))
        self._code = Form(store, css_classes=["scrolls"], stylesheets=[_STYLE])
        plot = self.plot("states", "States", keys=(), least_height=260)
        counts = layout.stack(plot, self._sizes, self.status)
        self.panel = layout.tab(layout.grid(_LAYOUT, counts=counts, code=self._code))

    def refresh(self, scenario: Scenario) -> None:
        stage = scenario.lab.stage
        about = (
            "Stage t holds the states after t − 1 pulls, with α = successes + 1 and β = failures "
            "+ 1. Of two mirror states the known-trends paper keeps the one whose first arm sorts "
            "first. Each entry counts the states with that first arm."
        )
        slider = ui.slider(
            "Stage", stage, self._set_stage, low=1, high=MAX_CODE_STAGE, step=1, style="short"
        )
        title = ui.text("title", "", lead="The code of a stage, for two like arms", style="title")
        self._code.show(
            [title, ui.text("about", about, style="muted"), slider, *_code_tables(stage)]
        )
        counting = partial(_state_space, scenario.problem)
        self.request({"counts": Job.of(counting, rates.STATE_SPACE.seconds())})

    def draw(self) -> None:
        if found := self.runner.results.get("counts"):
            self.plots["states"].show(plots.states(found.counts))
            self._sizes.show([_sizes(found.counts)])

    def export(self) -> Export:
        scenario = self.exported_scenario("State space")
        counts = self.runner.results["counts"].counts
        code, decoded = _code_tables(scenario.lab.stage)
        findings = [
            _sizes(counts),
            content.remark(self.summary()),
            content.heading(f"The code of stage {scenario.lab.stage}, for two like arms"),
            code,
            content.remark(f"{decoded.label}:"),
            *decoded.children,
        ]
        lines = [
            "from trendbandits import plots\n",
            *script.problem(scenario.problem),
            "result = plots.count_states(problem)  # after 0, 1, … pulls",
            'print({name: f"{states.sum():,.0f}" for name, states in result.items()})',
        ]

        def csv() -> str:
            rows: list[content.CsvRow] = []
            for name, states in counts.items():
                rows += content.curve_rows("states", name, range(len(states)), states)
            return content.series_csv(scenario, rows)

        setting = content.bandit(scenario.replace(true_trends=None))
        return Export(scenario, setting, findings, self.charts(), csv, lambda: lines)

    def summary(self) -> str:
        found = self.runner.results.get("counts")
        if found is None:
            return ""
        said = []
        if np.allclose(found.counts["No symmetry"], found.counts["Fully normalised"]):
            said.append("No two arms are alike, so there is no symmetry to use.")
        if caveat := caveat_of(self.store.scenario.problem):
            said.append(caveat)
        return " ".join([*said, _needs_in_words(found.needs)])

    def _set_stage(self, stage: int) -> None:
        self.store.update(lab=self.store.scenario.lab.replace(stage=stage))
