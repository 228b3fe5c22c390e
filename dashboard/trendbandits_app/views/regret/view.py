"""The regret tab: how the chosen policies fare on the designed bandit."""

from functools import partial
from typing import Any

import panel as pn

from trendbandits.evaluation.plan import plan
from trendbandits.policies import POLICIES
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.run import run
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views.base import View
from trendbandits_app.views.designer.arms import policy_chips
from trendbandits_app.views.regret import charts
from trendbandits_app.views.regret.ranking import ranking

_CURRENT, _PINNED = "current", "pinned"
_PIN_HELP = "Keep these curves as dotted lines, then change anything and compare."


def curves_job(scenario: Scenario, policy: str) -> Job:
    """One policy's curves. Raises ValueError, with the reason, if they are out of reach."""
    s = scenario
    planned = plan(s.problem, policy, s.means, s.method, runs=s.runs, true_trends=s.true_trends)
    key = "curves", policy, s.problem, s.means, s.true_trends, s.method, s.runs, s.seed, s.backend
    return Job(key, partial(_evaluate, scenario, policy), planned.seconds)


def _evaluate(scenario: Scenario, policy: str, **control: Any) -> Any:
    return run(scenario, [policy], **control).isel(policy=0)


class RegretView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._refused: dict[str, str] = {}
        self._drawn: charts.Curves = {}
        self._ranking = Form(css_classes=["scrolls"], width=385, sizing_mode="stretch_height")
        # The ranking is the key to all three.
        regret, gain, pulls = (self.plot(n, keys=()) for n in ("regret", "greedy_gain", "pulls"))
        fill: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}
        self.panel = pn.Column(
            self.status,
            pn.Row(regret.panel, self._ranking, styles={"flex": "4 0 260px"}, **fill),
            pn.Row(gain.panel, pulls.panel, styles={"flex": "2 0 200px"}, **fill),
            **fill,
        )

    def show(self, scenario: Scenario) -> None:
        jobs, self._refused = {}, {}
        for role, source in ((_CURRENT, scenario), (_PINNED, self.store.pinned)):
            for policy in source.policies if source else ():
                try:
                    jobs[role, policy] = curves_job(source or scenario, policy)
                except ValueError as error:
                    if role == _CURRENT:
                        self._refused[policy] = str(error)
        self.runner.request(jobs)

    def draw(self) -> None:
        scenario, runner, current = self.store.scenario, self.runner, self.results(_CURRENT)
        coming = [policy for role, policy in runner.running if role == _CURRENT]
        fading = {name: self._drawn[name] for name in coming if name in self._drawn}
        shown = charts.Shown(scenario, current, self.results(_PINNED), fading)
        if not self.stale():
            self._drawn = {**fading, **current}
            self.plots["regret"].show(charts.regret_chart(shown))
            self.plots["greedy_gain"].show(charts.gain_chart(shown))
            self.plots["pulls"].show(charts.pulls_chart(shown))
        failed = self._failures()
        missing = {
            name: "no result" if name in failed else "…" if name in coming else "on Run"
            for name in scenario.policies
            if name not in current and name in POLICIES
        }
        self._ranking.show([ranking(shown, missing)])

    def stale(self) -> bool:
        unfinished = [*self.runner.running, *self.runner.waiting]
        return not self.results(_CURRENT) and any(role == _CURRENT for role, _ in unfinished)

    def summary(self) -> str:
        scenario, current = self.store.scenario, self.results(_CURRENT)
        if not current:
            return "" if scenario.policies else "Choose at least one policy."
        methods = {curves["method"].item() for curves in current.values()}
        words = "Exact curves, with no sampling noise."
        if "simulate" in methods:
            words = f"{'Some curves are s' if len(methods) > 1 else 'S'}imulated"
            words += f": {scenario.runs:,} runs, seed {scenario.seed}."
        if scenario.means is None:
            words += " Means drawn from the priors"
            integrated = {"quadrature", "quasi-monte-carlo"}
            if any(curves["oracle"].item() in integrated for curves in current.values()):
                words += "; the oracle's reward is integrated numerically"
            words += "."
        return words

    def problems(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for name, reason in self._failures().items():
            by_reason.setdefault(reason, []).append(
                POLICIES[name].title if name in POLICIES else name
            )
        return [f"No curve for {', '.join(names)}: {why}." for why, names in by_reason.items()]

    def actions(self) -> list[ui.Control | None]:
        store = self.store
        pin = partial(store.pin, store.scenario)
        label = "Pin these instead" if store.pinned else "Pin to compare"
        return [
            None if self.runner.running else self._device(),
            ui.menu("Choose policies", [policy_chips(store)], style="link"),
            ui.button(label, pin, key="pin", help=_PIN_HELP, disabled=not self.results(_CURRENT)),
            ui.button("Unpin", partial(store.pin, None)) if store.pinned else None,
        ]

    def _device(self) -> ui.Control | None:
        if not (current := self.results(_CURRENT)):
            return None
        devices, notes = (
            dict.fromkeys(curves[label].item() for curves in current.values())
            for label in ("device", "device_note")
        )
        seconds = self.runner.elapsed((_CURRENT, name) for name in current)
        where = " and ".join("the CPU" if device == "cpu" else device for device in devices)
        why = "; ".join(filter(None, notes))
        about = "The time of all curves together." + (f" Not on the GPU: {why}" if why else "")
        return ui.text("device", f"{theme.duration(seconds)} on {where}", style="muted", help=about)

    def results(self, role: str) -> charts.Curves:
        return {name: curves for (of, name), curves in self.runner.results.items() if of == role}

    def _failures(self) -> dict[str, str]:
        errors = {name: why for (role, name), why in self.runner.errors.items() if role == _CURRENT}
        return self._refused | errors
