"""The lab's tab: one case in depth, or the six cases of one of the paper's tables."""

from functools import cached_property, partial
from threading import Event
from typing import Any, NamedTuple

from trendbandits import plots
from trendbandits.gaussian.densities import duel
from trendbandits.gaussian.estimators import MOST_ROUNDS
from trendbandits.gaussian.schedules import Curve
from trendbandits.gaussian.strategies import ORACLES, PLAYERS, Strategy, curve_of, estimates_of
from trendbandits.plots.lab import strategy_title
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control, Progress
from trendbandits.scenario.lab import Lab
from trendbandits.scenario.model import Scenario
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View
from trendbandits_app.views.lab import words
from trendbandits_app.views.lab.controls import LabControls
from trendbandits_app.views.lab.export import export
from trendbandits_app.views.plot import Plot, caption, key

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
_SECONDS_AN_ARM = 5e-6
_OWN = 0  # stands for the user's arms where a case's number would


class _Page(NamedTuple):
    plots: list[Plot]
    first: list[Any]
    rest: list[Any]  # after the controls, on a phone
    templates: dict[int, str]


def _curve_job(lab: Lab, name: Strategy, seed: int) -> Job:
    def work(progress: Progress, cancel: Event) -> object:
        return curve_of(lab, name, seed, Control(progress, cancel))

    own = {
        "one-arm": lab.one_arm,
        "epsilon-greedy": lab.epsilon,
        "epsilon-decreasing": lab.epsilon_scale,
    }
    key = ("lab", name, lab.arms, lab.rounds, own.get(name))
    if name in PLAYERS:
        seconds = lab.rounds * (5e-5 + lab.runs * (len(lab.arms) + 4) * 1.2e-8)
        if name == "estimated-optik" and len(lab.arms) > 2:
            seconds += 2 * lab.rounds * _integrating_seconds(lab)
        return Job((*key, lab.runs, seed), work, seconds)
    return Job(key, work, lab.rounds * len(lab.arms) * (4e-5 if name == "optik" else 1e-5))


def _estimates_job(lab: Lab, name: Strategy, seed: int) -> Job:
    def work(progress: Progress, cancel: Event) -> object:
        return estimates_of(lab, name, seed, Control(progress, cancel))

    curve = _curve_job(lab, name, seed)
    seconds = curve.seconds + lab.rounds * lab.runs * 2e-7 + MOST_ROUNDS * _integrating_seconds(lab)
    return Job(("estimates", curve.key, lab.runs, seed), work, seconds)


def _integrating_seconds(lab: Lab) -> float:
    """For the chances P_k in every run."""
    return lab.runs * len(lab.arms) * _SECONDS_AN_ARM / threads.count()


def _duel_job(lab: Lab, name: Strategy) -> Job:
    def work(progress: Progress, cancel: Event) -> object:
        return duel(lab.gaussians(), curve_of(lab, name).counts[lab.round])

    curve = _curve_job(lab, name, 0)
    return Job(("duel", curve.key, lab.round), work, curve.seconds + 4e-3 * len(lab.arms))


class LabView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.controls = LabControls(store)
        self._round, self._words = Form(), Form(min_height=62, margin=(4, 0, 0, 0))
        self._key, self._verdict = caption(), Form()
        self.verdict = ""  # on the estimators
        self._first, self._rest = layout.stack(), layout.stack()
        self.labs: dict[int, Lab] = {}
        self.focus: Strategy | None = None
        self.explanation = ""
        parts = {"first": self._first, "controls": self.controls.form, "rest": self._rest}
        self._grid = layout.grid(_ONE_CASE, **parts)
        self.panel = layout.tab(self._grid, self.status)

    @cached_property
    def _one_case(self) -> _Page:
        gain = Plot("gain", "μ_g", self._go_to, least_height=290)
        chances = Plot("chances", "P_k", self._go_to)
        means, lead = Plot("sample-means", "Sample means"), Plot("lead", "Lead")
        estimates = Plot("estimates", "Estimates", self._go_to, least_height=240)
        first = [gain.panel, estimates.panel, self._verdict, chances.panel]
        rest = [self._round, self._words, means.panel, lead.panel]
        return _Page([gain, estimates, chances, means, lead], first, rest, _ONE_CASE)

    @cached_property
    def _six_cases(self) -> _Page:
        cases = [
            Plot(f"case-{n}", f"Case {n}", partial(self._open, n), keys=()) for n in range(1, 7)
        ]
        grid = layout.grid(_SIX_CASES, **{a: p.panel for a, p in zip("abcdef", cases, strict=True)})
        return _Page(cases, [self._key, grid], [], _BESIDE_CONTROLS)

    def refresh(self, scenario: Scenario) -> None:
        lab = scenario.lab
        self.controls.show()
        page = self._six_cases if lab.table else self._one_case
        if self._first.objects != page.first:
            self.plots = {plot.name: plot for plot in page.plots}
            self._first.objects, self._rest.objects = page.first, page.rest
            self._grid.stylesheets = [
                layout.grid_style(page.templates, ["first", "controls", "rest"])
            ]
        self.focus = lab.focus if lab.focus in lab.strategies else next(iter(lab.strategies), None)
        self.labs = {_OWN: lab}
        if lab.table:
            self.labs = {case: lab.with_case(lab.table, case) for case in range(1, 7)}
        jobs: dict[Any, Job] = {
            (case, name): _curve_job(each, name, scenario.seed)
            for case, each in self.labs.items()
            for name in lab.strategies
        }
        if not lab.table:
            self._show_round(lab)
            if self.focus in ORACLES:
                jobs["duel"] = _duel_job(lab, self.focus)
            if self.focus and lab.estimators:
                jobs[_OWN, "estimates"] = _estimates_job(lab, self.focus, scenario.seed)
        self.runner.request(jobs)

    def export(self) -> Export:
        return export(self)

    def stale(self) -> bool:
        """The exact curves take moments, so they are drawn together and the axes do not jump."""
        return any(name == "duel" or name[1] in ORACLES for name in self.runner.running)

    def summary(self) -> str:
        table = self.store.scenario.lab.table
        hint = "Click a plot to open its case." if table else "Click a curve to pick a round."
        return f"{self.method()} {hint}".strip()

    def method(self) -> str:
        lab = self.store.scenario.lab
        said = ["Solid curves are exact."] if set(ORACLES) & set(lab.strategies) else []
        if set(PLAYERS) & set(lab.strategies):
            said.append(f"Players average {lab.runs:,} runs; bands are ± 2 standard errors.")
        return " ".join(said)

    def draw(self) -> None:
        if self.stale():
            return
        results = self.runner.results
        for case, lab in self.labs.items():
            curves = {
                name: results[case, name] for name in lab.strategies if (case, name) in results
            }
            if case == _OWN:
                self.plots["gain"].show(plots.lab_gain(lab, curves))
                self._draw_focus(lab.replace(focus=self.focus or lab.focus))
            else:
                chart = plots.lab_gain(lab.replace(round=0), curves, f"Case {case}")
                self.plots[f"case-{case}"].show(chart)
        if _OWN not in self.labs:
            self.explanation = self.verdict = ""
            self._key.object = key(plot.chart for plot in self.on_show())

    def _draw_focus(self, lab: Lab) -> None:
        curve, found = (self.runner.results.get(name) for name in ((_OWN, self.focus), "duel"))
        self.explanation = ""
        if curve:
            self.plots["chances"].show(plots.lab_chances(lab, curve))
        elif not self.focus:
            self.explanation = "Choose an oracle or a player."
        if curve and found:
            self.plots["sample-means"].show(plots.lab_means(lab, found))
            self.plots["lead"].show(plots.lab_lead(lab, found, curve))
            self.explanation = words.explain(lab, found, curve)
        elif self.focus in PLAYERS:
            self.explanation = (
                "A player's samples depend on its luck. Follow an oracle to see the densities."
            )
        self.plots["chances"].panel.visible = bool(curve)
        for name in ("sample-means", "lead"):
            self.plots[name].panel.visible = bool(curve and found)
        self._words.show([ui.text("words", self.explanation)])
        self._draw_estimates(lab, curve)

    def _draw_estimates(self, lab: Lab, curve: Curve | None) -> None:
        found, plot = self.runner.results.get((_OWN, "estimates")), self.plots["estimates"]
        self.verdict = ""
        if found and curve:
            plot.show(plots.lab_estimates(lab, found, curve))
            self.verdict = words.judge(found, curve)
        plot.panel.visible = self._verdict.visible = bool(self.verdict)
        self._verdict.show([ui.text("verdict", self.verdict)])

    def _show_round(self, lab: Lab) -> None:
        titles = {name: strategy_title(name, lab) for name in lab.strategies}
        follow = ui.select(
            "Follow",
            self.focus,
            self.controls.setter("focus"),
            titles,
            style="short",
            help="The strategy whose chances P_k and densities are shown.",
        )
        at = ui.slider(
            "Round", lab.round, self.controls.setter("round"), 0, lab.rounds, 1, style="short"
        )
        estimators = ui.switch(
            "Estimate μ_g from the samples",
            lab.estimators,
            self.controls.setter("estimators"),
            help="What three estimators make of the followed strategy's samples, beside the truth.",
        )
        self._round.show([follow, at, estimators])

    def _go_to(self, x: float, _y: float) -> None:
        self.controls.setter("round")(min(max(round(x), 0), self.store.scenario.lab.rounds))

    def _open(self, case: int, _x: float, _y: float) -> None:
        if table := self.store.scenario.lab.table:
            self.controls.open_case(table, case)
