"""The lab's tab: one case in depth, or the six cases of one of the paper's tables."""

from functools import cached_property, partial
from threading import Event
from typing import Any

import panel as pn

from trendbandits.gaussian.densities import duel
from trendbandits.gaussian.strategies import ORACLES, PLAYERS, Strategy, curve_of
from trendbandits.runtime.control import Control, Progress
from trendbandits.scenario.lab import Lab
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.plots.plot import Plot
from trendbandits_app.plots.specs import Chart
from trendbandits_app.state import Store
from trendbandits_app.views.base import View
from trendbandits_app.views.lab import charts, strategies
from trendbandits_app.views.lab.controls import LabControls
from trendbandits_app.views.lab.key import Key

_FILL: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}
_OWN = 0  # stands for the user's arms where a case's number would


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
        return Job((*key, lab.runs, seed), work, seconds)
    return Job(key, work, lab.rounds * len(lab.arms) * (4e-5 if name == "optik" else 1e-5))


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
        self._key, self._arm_key, self._grid_key = Key(), Key(), Key()
        self._body = pn.Column(**_FILL)
        self._labs: dict[int, Lab] = {}
        self._focus: Strategy | None = None
        self.panel = pn.Row(
            self.controls.form, pn.Column(self._body, self.status, **_FILL), **_FILL
        )

    @cached_property
    def _one_case(self) -> tuple[dict[str, Plot], list[Any]]:
        gain, chances = (Plot(name, on_click=self._go_to, keys=()) for name in ("gain", "chances"))
        means, lead = Plot("sample-means"), Plot("lead")
        larger = {"flex-grow": "1.4"}
        top = pn.Column(gain.panel, self._key.form, styles=larger, **_FILL)
        by_round = pn.Column(top, chances.panel, self._arm_key.form, styles=larger, **_FILL)
        one_round = pn.Column(self._round, self._words, means.panel, lead.panel, **_FILL)
        plots = {plot.name: plot for plot in (gain, chances, means, lead)}
        return plots, [pn.Row(by_round, one_round, styles={"gap": "14px"}, **_FILL)]

    @cached_property
    def _six_cases(self) -> tuple[dict[str, Plot], list[Any]]:
        plots = [
            Plot(f"case-{case}", on_click=partial(self._open, case), keys=())
            for case in range(1, 7)
        ]
        rows = [pn.Row(*(plot.panel for plot in row), **_FILL) for row in (plots[:3], plots[3:])]
        return {plot.name: plot for plot in plots}, [*rows, self._grid_key.form]

    def show(self, scenario: Scenario) -> None:
        lab = scenario.lab
        self.controls.show()
        self.plots, parts = self._six_cases if lab.table else self._one_case
        if self._body.objects != parts:
            self._body.objects = parts
        self._focus = lab.focus if lab.focus in lab.strategies else next(iter(lab.strategies), None)
        self._labs = {_OWN: lab}
        if lab.table:
            self._labs = {case: lab.with_case(lab.table, case) for case in range(1, 7)}
        jobs: dict[Any, Job] = {
            (case, name): _curve_job(each, name, scenario.seed)
            for case, each in self._labs.items()
            for name in lab.strategies
        }
        if not lab.table:
            self._show_round(lab)
            if self._focus in ORACLES:
                jobs["duel"] = _duel_job(lab, self._focus)
        self.runner.request(jobs)

    def charts(self) -> dict[str, Chart]:
        return {name: c for name, c in super().charts().items() if self.plots[name].panel.visible}

    def stale(self) -> bool:
        """The exact curves take moments, so they are drawn together and the axes do not jump."""
        return any(name == "duel" or name[1] in ORACLES for name in self.runner.running)

    def summary(self) -> str:
        lab = self.store.scenario.lab
        words = ["Solid curves are exact."] if set(ORACLES) & set(lab.strategies) else []
        if set(PLAYERS) & set(lab.strategies):
            words.append(f"Players average {lab.runs:,} runs; bands are ± 2 standard errors.")
        words.append(
            "Click a plot to open its case." if lab.table else "Click a curve to pick a round."
        )
        return " ".join(words)

    def draw(self) -> None:
        if self.stale():
            return
        results = self.runner.results
        for case, lab in self._labs.items():
            curves = {
                name: results[case, name] for name in lab.strategies if (case, name) in results
            }
            if case == _OWN:
                self.plots["gain"].show(chart := charts.gain_chart(lab, curves))
                self._key.show([chart])
                self._draw_focus(lab)
            else:
                self.plots[f"case-{case}"].show(charts.case_chart(lab, case, curves))
        if _OWN not in self._labs:
            self._grid_key.show(self.charts().values())

    def _draw_focus(self, lab: Lab) -> None:
        curve, found = (self.runner.results.get(name) for name in ((_OWN, self._focus), "duel"))
        words = ""
        if self._focus and curve:
            self.plots["chances"].show(charts.chance_chart(lab, self._focus, curve))
        else:
            why = "Not computed yet." if self._focus else "Choose an oracle or a player."
            self.plots["chances"].show(charts.notice("Chance that each arm looks best", why))
        # Past this many arms the key would crowd out its plot; the table and the hover name them.
        self._arm_key.show([self.charts()["chances"]] if len(lab.arms) <= 8 else [])
        if curve and found:
            self.plots["sample-means"].show(charts.duel_chart(lab, found))
            self.plots["lead"].show(charts.lead_chart(lab, found, curve))
            words = charts.explain(lab, found, curve)
        elif self._focus in PLAYERS:
            words = "A player's samples depend on its luck. Follow an oracle to see the densities."
        for name in ("sample-means", "lead"):
            self.plots[name].panel.visible = bool(curve and found)
        self._words.show([ui.text("words", words)])

    def _show_round(self, lab: Lab) -> None:
        titles = {name: strategies.title(name, lab) for name in lab.strategies}
        follow = ui.select(
            "Follow",
            self._focus,
            self.controls.setter("focus"),
            titles,
            style="short",
            help="The strategy whose chances P_k and densities are shown.",
        )
        at = ui.slider(
            "Round", lab.round, self.controls.setter("round"), 0, lab.rounds, 1, style="short"
        )
        self._round.show([follow, at])

    def _go_to(self, x: float, _y: float) -> None:
        self.controls.setter("round")(min(max(round(x), 0), self.store.scenario.lab.rounds))

    def _open(self, case: int, _x: float, _y: float) -> None:
        if table := self.store.scenario.lab.table:
            self.controls.open_case(table, case)
