"""The state space tab: how many states the designed problem has, and Appendix B's code."""

from itertools import chain, groupby

import numpy as np

from trendbandits import plots, stage_encoding
from trendbandits.model.problem import Problem
from trendbandits.model.validation import fault
from trendbandits.plots.arms import STATE_COUNTS, count_states
from trendbandits.plots.looks import caveat_of
from trendbandits.runtime import memory
from trendbandits.scenario.lab import MAX_CODE_STAGE
from trendbandits.scenario.model import Scenario
from trendbandits.solver.cost import Estimate, estimate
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


def count(problem: Problem) -> tuple[dict[str, np.ndarray], Estimate | str]:
    """The states by stage, counted in the three ways, and the solver's needs or limit."""
    counts = count_states(problem)
    try:
        return counts, estimate(problem)
    except ValueError as error:
        return counts, fault(error)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value < 1e13 else f"{value:.2e}"


def _sizes(counts: dict[str, np.ndarray]) -> ui.Item:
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
    at_least = {"Sorted by pulls": "≥ " if 1e13 < stored == normalised < distinct else ""}
    rows = [
        [
            {"text": label, "color": color, "dash": dash, "help": _HELP[label]},
            at_least.get(label, "") + _number(counts[label].sum()),
            f"{distinct / counts[label].sum():.3g} ×",
            memory.in_words(8 * counts[label][-3:-1].sum()),
        ]
        for label, (color, dash) in STATE_COUNTS.items()
    ]
    return ui.table("State counts", head, rows)


def _code_tables(stage: int) -> list[ui.Item]:
    code = stage_encoding.encode(stage)
    head = ["α₁ \\ β₁", *map(str, range(1, code.shape[1] + 1))]
    rows = [
        [{"text": str(i), "style": "muted"}, *(str(n) if n else "·" for n in row)]
        for i, row in enumerate(code, 1)
    ]
    groups = [list(g) for _, g in groupby(stage_encoding.decode(code), lambda state: state[:2])]
    states = [
        [f"{group[0][:2]}", " ".join(f"({a},\u00a0{b})" for _, _, a, b in group)]
        for group in groups
    ]
    return [
        ui.table("Stage code", head, rows, style="code"),
        ui.section(
            f"The {counted(int(code.sum()), 'state')} that it stands for",
            [ui.table("Decoded states", ["(α₁, β₁)", "(α₂, β₂)"], states, style="decoded")],
        ),
    ]


class StatesView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._sizes = Form(margin=(6, 0, 0, 0))
        self._code = Form(css_classes=["scrolls"], stylesheets=[_STYLE])
        plot = self.plot("states", "States", keys=(), least_height=260)
        counts = layout.stack(plot, self._sizes, self.status)
        self.panel = layout.tab(layout.grid(_LAYOUT, counts=counts, code=self._code))

    def refresh(self, scenario: Scenario) -> None:
        problem, stage = scenario.problem, scenario.lab.stage
        about = (
            "Stage t holds the states after t − 1 pulls, with α = successes + 1 and β = failures "
            "+ 1. Of two mirror states the known-trends paper keeps the one whose first arm sorts "
            "first. Each entry counts the states with that first arm."
        )
        self._code.show(
            [
                ui.text("title", "", lead="The code of a stage, for two like arms", style="title"),
                ui.text("about", about, style="muted"),
                ui.slider("Stage", stage, self._set_stage, 1, MAX_CODE_STAGE, 1, style="short"),
                *_code_tables(stage),
            ]
        )
        self.runner.request({"counts": Job(("states", problem), lambda **_: count(problem), 0.05)})

    def draw(self) -> None:
        if found := self.runner.results.get("counts"):
            self.plots["states"].show(plots.states(found[0]))
            self._sizes.show([_sizes(found[0])])

    def export(self) -> Export:
        scenario = self.exported_scenario("State space")
        counts, stage = self.runner.results["counts"][0], scenario.lab.stage
        code, decoded = _code_tables(stage)
        findings = [_sizes(counts), content.remark(self.summary())]
        findings += [content.heading(f"The code of stage {stage}, for two like arms"), code]
        findings += [content.remark(f"{decoded.label}:"), *decoded.children]
        lines = [
            "from trendbandits import plots\n",
            *script.problem(scenario.problem),
            "result = plots.count_states(problem)  # after 0, 1, … pulls",
            'print({name: f"{states.sum():,.0f}" for name, states in result.items()})',
        ]

        def csv() -> str:
            rows = (content.curve_rows("states", n, range(len(y)), y) for n, y in counts.items())
            return content.series_csv(scenario, chain.from_iterable(rows))

        setting = content.bandit(scenario.replace(true_trends=None))
        return Export(scenario, setting, findings, self.charts(), csv, lambda: lines)

    def summary(self) -> str:
        if "counts" not in self.runner.results:
            return ""
        counts, needs = self.runner.results["counts"]
        words = ""
        if np.allclose(counts["No symmetry"], counts["Fully normalised"]):
            words = "No two arms are alike, so there is no symmetry to use. "
        if caveat := caveat_of(self.store.scenario.problem):
            words += f"{caveat} "
        if isinstance(needs, str):
            return f"{words}This cannot be solved: {needs}."
        size = memory.in_words(needs.bytes)
        words += f"Solving this with the policy kept takes {'about ' * size[0].isdigit()}{size}"
        if needs.bytes > memory.budget():
            return f"{words}, and this machine has {memory.in_words(memory.budget())} for it."
        return f"{words} and {theme.duration(needs.seconds)} on this machine's CPU."

    def _set_stage(self, stage: int) -> None:
        self.store.update(lab=self.store.scenario.lab.replace(stage=stage))
