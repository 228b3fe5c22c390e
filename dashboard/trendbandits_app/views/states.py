"""The state space tab: how many states the designed problem has, and Appendix B's code."""

from itertools import groupby
from typing import Any

import numpy as np
import panel as pn

from trendbandits import stage_encoding
from trendbandits.kernels.counting import states_per_stage
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.runtime import memory
from trendbandits.scenario.lab import MAX_CODE_STAGE
from trendbandits.scenario.model import Scenario
from trendbandits.solver.cost import Estimate, estimate
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.plots.specs import Line, LineChart
from trendbandits_app.state import Store
from trendbandits_app.views.base import View

_COUNTS = {
    "No symmetry": (theme.VERMILION, "solid", "Every arm's successes and failures, arms distinct."),
    "Sorted by pulls": (
        theme.BLUE,
        "solid",
        "What this solver stores. Like arms are put in order of their pull counts, so mirror "
        "states remain where two counts are equal.",
    ),
    "Fully normalised": (
        theme.GREEN,
        "dashed",
        "The known-trends paper's count. Like arms are put in order of successes and failures, "
        "so no mirror state remains.",
    ),
}
_STYLE = """
.code td, .code th { padding: 2px 0; text-align: center; }
.code table { table-layout: fixed; }
.code th:first-child { width: 56px; }
.decoded td, .decoded th { padding: 2px 0; text-align: left; white-space: normal; }
.decoded th:first-child { width: 70px; }
"""


def count(problem: Problem) -> tuple[dict[str, np.ndarray], Estimate]:
    """The states after 0 … horizon pulls, counted in the three ways, and the solver's needs."""
    kinds, horizon = Bandit.of(problem).kinds, problem.horizon
    distinct = stage_encoding.normalised_states(range(len(kinds)), horizon)
    normalised = stage_encoding.normalised_states(kinds, horizon)
    # Far beyond any machine the solver's count is a lower bound, and the paper's a better one.
    stored = np.maximum(states_per_stage(kinds, horizon), normalised)
    return dict(zip(_COUNTS, (distinct, stored, normalised), strict=True)), estimate(problem)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value < 1e13 else f"{value:.2e}"


def _sizes(counts: dict[str, np.ndarray]) -> ui.Control:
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
            {"text": label, "color": color, "dash": dash, "help": why},
            at_least.get(label, "") + _number(counts[label].sum()),
            f"{distinct / counts[label].sum():.3g} ×",
            memory.in_words(8 * counts[label][-3:-1].sum()),
        ]
        for label, (color, dash, why) in _COUNTS.items()
    ]
    return ui.table("State counts", head, rows)


def _code_tables(stage: int) -> list[ui.Control]:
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
            f"The {code.sum()} states that it stands for",
            [ui.table("Decoded states", ["(α₁, β₁)", "(α₂, β₂)"], states, style="decoded")],
        ),
    ]


class StatesView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        fill: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}
        self._plot, self._sizes = self.plot("states", keys=()), Form(margin=(6, 0, 0, 0))
        self._code = Form(
            css_classes=["scrolls"], stylesheets=[_STYLE], sizing_mode="stretch_height", width=380
        )
        counts = pn.Column(self._plot.panel, self._sizes, self.status, **fill)
        self.panel = pn.Row(counts, self._code, **fill)

    def show(self, scenario: Scenario) -> None:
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
        if "counts" not in self.runner.results:
            return
        counts, problem = self.runner.results["counts"][0], self.store.scenario.problem
        pulls = np.arange(problem.horizon + 1)
        lines = [
            Line(
                label,
                pulls,
                counts[label],
                color,
                dash,
                *((2.5, 1) if dash == "dashed" else (8, 0.45)),
            )
            for label, (color, dash, _) in _COUNTS.items()
        ]
        self._plot.show(
            LineChart(
                title="States after each number of pulls",
                x_label="Pulls so far",
                y_label="States",
                lines=tuple(lines),
                log_y=True,
            )
        )
        self._sizes.show([_sizes(counts)])

    def summary(self) -> str:
        if "counts" not in self.runner.results:
            return ""
        counts, needs = self.runner.results["counts"]
        words = ""
        if np.allclose(counts["No symmetry"], counts["Fully normalised"]):
            words = "No two arms are alike, so there is no symmetry to use. "
        words += f"Solving this with the policy kept takes about {memory.in_words(needs.bytes)}"
        if needs.bytes > memory.budget():
            return f"{words}, and this machine has {memory.in_words(memory.budget())} for it."
        return f"{words} and {theme.duration(needs.seconds)} on this machine's CPU."

    def _set_stage(self, stage: int) -> None:
        self.store.update(lab=self.store.scenario.lab.replace(stage=stage))
