"""The lab's tab: one case in depth, or the six cases of one of the paper's tables."""

from functools import cached_property, partial
from typing import Any, NamedTuple

import panel as pn

from trendbandits import plots
from trendbandits.gaussian.exact import Curve
from trendbandits.gaussian.strategies import ORACLES, PLAYERS, Strategy
from trendbandits.plots.lab import strategy_title
from trendbandits.scenario.lab import Lab
from trendbandits.scenario.model import Scenario
from trendbandits_app.component import scripts
from trendbandits_app.export.content import Export
from trendbandits_app.figures import caption
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View
from trendbandits_app.views.lab import jobs, words
from trendbandits_app.views.lab.controls import CASE_NUMBERS, LabControls
from trendbandits_app.views.lab.export import export
from trendbandits_app.views.plot import Plot

_BESIDE_CONTROLS = {
    0: '"first" "controls" "rest" / 100%',
    layout.ROOMY: f'"controls first" 1fr "controls rest" / {layout.side(326)} 1fr',
}
_WIDE = 1150
_ONE_CASE = _BESIDE_CONTROLS | {_WIDE: f'"controls first rest" / {layout.side(326)} 7fr 5fr'}
_SIX_CASES = {
    0: '"a" "b" "c" "d" "e" "f" / 100%',
    620: '"a b" 1fr "c d" 1fr "e f" 1fr / 1fr 1fr',
    layout.ROOMY: '"a" "b" "c" "d" "e" "f" / 100%',
    960: '"a b" 1fr "c d" 1fr "e f" 1fr / 1fr 1fr',
    1270: '"a b c" 1fr "d e f" 1fr / 1fr 1fr 1fr',
}
_FIVE_LINES = "calc(7 * var(--text))"  # kept free, so that the plots below hold still
_OWN = 0  # stands for the user's arms where a case's number would
_DUEL = (_OWN, "duel")
_ESTIMATES = (_OWN, "estimates")


class _Arrangement(NamedTuple):
    plots: list[Plot]
    first: list[Any]
    rest: list[Any]  # after the controls, on a phone
    templates: dict[int, str]


class LabView(View):
    follows_drags = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.controls = LabControls(store)
        self.round_controls = Form(store)
        self.labs: dict[int, Lab] = {}  # by case
        self.followed: Strategy | None = None  # whose chances and densities are shown
        self.explanation = ""  # of the chosen round
        self.verdict = ""  # on the estimators
        self._explanation = Form(margin=(4, 0, 0, 0), styles={"min-height": _FIVE_LINES})
        self._verdict = Form()
        self._shared_key = pn.pane.HTML(
            disable_math=True,
            margin=0,
            sizing_mode="stretch_width",
            stylesheets=[scripts("figures/caption.css")],
        )
        self._first = layout.stack()
        self._rest = layout.stack()
        self._grid = layout.grid(
            _ONE_CASE, first=self._first, controls=self.controls.form, rest=self._rest
        )
        self.panel = layout.tab(self._grid, self.status)

    def refresh(self, scenario: Scenario) -> None:
        lab = scenario.lab
        self._arrange(self._six_cases if lab.table else self._one_case)
        self.followed = (
            lab.focus if lab.focus in lab.strategies else next(iter(lab.strategies), None)
        )
        if not self.store.dragging:
            self.controls.show()
            self._show_round_controls(lab)
        if lab.table:
            self.labs = {case: lab.with_case(lab.table, case) for case in CASE_NUMBERS}
        else:
            self.labs = {_OWN: lab}

        wanted: dict[tuple[int, str], Job] = {
            (case, name): jobs.curve_job(each, name, scenario.seed)
            for case, each in self.labs.items()
            for name in lab.strategies
        }
        if self.followed and not lab.table:
            if self.followed in ORACLES:
                wanted[_DUEL] = jobs.duel_job(lab, self.followed)
            if lab.estimators:
                wanted[_ESTIMATES] = jobs.estimates_job(lab, self.followed, scenario.seed)
        self.request(wanted)

    def draw(self) -> None:
        if self.stale():
            return
        if lab := self.labs.get(_OWN):
            self.plots["gain"].show(plots.lab_gain(lab, self._curves(_OWN)))
            self._draw_followed(lab.replace(focus=self.followed or lab.focus))
            return
        for case, lab in self.labs.items():
            chart = plots.lab_gain(lab.replace(round=0), self._curves(case), f"Case {case}")
            self.plots[f"case-{case}"].show(chart)
        self.explanation = self.verdict = ""
        key = caption.key(plot.chart for plot in self.on_show())
        self._shared_key.object = f'<div class="caption">{key}</div>'

    def export(self) -> Export:
        return export(
            scenario=self.exported_scenario("μ_g lab"),
            cases=self.labs,
            followed=self.followed,
            remarks=[self.method(), *self.gaps(), self.explanation, self.verdict],
            charts=self.charts(),
        )

    def stale(self) -> bool:
        """The exact curves take moments, so they are drawn together and the axes do not jump."""
        return any(name in (*ORACLES, "duel") for _, name in self.runner.running)

    def summary(self) -> str:
        if self.store.scenario.lab.table:
            return f"{self.method()} Click a plot to open its case.".strip()
        return f"{self.method()} Click a curve to pick a round.".strip()

    def method(self) -> str:
        lab = self.store.scenario.lab
        said = []
        if any(name in ORACLES for name in lab.strategies):
            said.append("Solid curves are exact.")
        if any(name in PLAYERS for name in lab.strategies):
            said.append(f"Players average {lab.runs:,} runs; bands are ± 2 standard errors.")
        return " ".join(said)

    @cached_property
    def _one_case(self) -> _Arrangement:
        gain = Plot("gain", "μ_g", self._go_to_round, least_height=290)
        estimates = Plot("estimates", "Estimates", self._go_to_round, least_height=240)
        chances = Plot("chances", "P_k", self._go_to_round)
        means = Plot("sample-means", "Sample means")
        lead = Plot("lead", "Lead")
        return _Arrangement(
            plots=[gain, estimates, chances, means, lead],
            first=[gain.panel, estimates.panel, self._verdict, chances.panel],
            rest=[self.round_controls, self._explanation, means.panel, lead.panel],
            templates=_ONE_CASE,
        )

    @cached_property
    def _six_cases(self) -> _Arrangement:
        cases = [
            Plot(f"case-{case}", f"Case {case}", partial(self._open_case, case), keys=())
            for case in CASE_NUMBERS
        ]
        areas = {area: plot.panel for area, plot in zip("abcdef", cases, strict=True)}
        first = [self._shared_key, layout.grid(_SIX_CASES, **areas)]
        return _Arrangement(plots=cases, first=first, rest=[], templates=_BESIDE_CONTROLS)

    def _arrange(self, wanted: _Arrangement) -> None:
        if self._first.objects == wanted.first:
            return
        self.plots = {plot.name: plot for plot in wanted.plots}
        self._first.objects = wanted.first
        self._rest.objects = wanted.rest
        self._grid.stylesheets = [
            layout.grid_style(wanted.templates, ["first", "controls", "rest"])
        ]

    def _curves(self, case: int) -> dict[Strategy, Curve]:
        results = self.runner.results
        strategies = self.labs[case].strategies
        return {name: results[case, name] for name in strategies if (case, name) in results}

    def _draw_followed(self, lab: Lab) -> None:
        curve = self.runner.results.get((_OWN, self.followed))
        duel = self.runner.results.get(_DUEL)
        estimates = self.runner.results.get(_ESTIMATES)
        charts = {}
        self.explanation = self.verdict = ""
        if curve:
            charts["chances"] = plots.lab_chances(lab, curve)
        if curve and duel:
            charts["sample-means"] = plots.lab_means(lab, duel)
            charts["lead"] = plots.lab_lead(lab, duel, curve)
            self.explanation = words.explain(lab, duel, curve)
        elif self.followed in PLAYERS:
            self.explanation = (
                "A player's samples depend on its luck. Follow an oracle to see the densities."
            )
        elif self.followed is None:
            self.explanation = "Choose an oracle or a player."
        if curve and estimates:
            charts["estimates"] = plots.lab_estimates(lab, estimates, curve)
            self.verdict = words.judge(estimates, curve)

        for name in "chances", "sample-means", "lead", "estimates":
            if name in charts:
                self.plots[name].show(charts[name])
            self.plots[name].panel.visible = name in charts
        self._explanation.show([ui.text("words", self.explanation)])
        self._verdict.show([ui.text("verdict", self.verdict)])
        self._verdict.visible = bool(self.verdict)

    def _show_round_controls(self, lab: Lab) -> None:
        setter = self.controls.setter
        follow = ui.select(
            "Follow",
            self.followed,
            setter("focus"),
            {name: strategy_title(name, lab) for name in lab.strategies},
            style="short",
            help="The strategy whose chances P_k and densities are shown.",
        )
        round_ = ui.slider(
            "Round", lab.round, setter("round"), low=0, high=lab.rounds, step=1, style="short"
        )
        estimators = ui.switch(
            "Estimate μ_g from the samples",
            lab.estimators,
            setter("estimators"),
            help="What three estimators make of the followed strategy's samples, beside the truth.",
        )
        self.round_controls.show([follow, round_, estimators])

    def _go_to_round(self, x: float, _y: float) -> None:
        lab = self.store.scenario.lab
        self.store.update(lab=lab.replace(round=min(max(round(x), 0), lab.rounds)))

    def _open_case(self, case: int, _x: float, _y: float) -> None:
        if table := self.store.scenario.lab.table:
            self.controls.open_case(table, case)
