"""The advice tab: which arm to pull next in a real experiment."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trendbandits import advice, plots
from trendbandits.advice import Advice
from trendbandits.model.problem import Arm, Problem
from trendbandits.scenario.advice import AdviceView
from trendbandits.scenario.model import Scenario
from trendbandits_app import theme
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.advice import entry
from trendbandits_app.views.advice.export import export
from trendbandits_app.views.base import View

_STYLE = [Path(__file__).with_name("advice.css").read_text("utf-8")]
_HEAD = {
    "Arm": "Arms take their trends and priors from the designer, in this order.",
    "Successes": "Count a success even where the trend paid nothing for it.",
    "Failures": "Pulls that did not succeed.",
    "Likely mean": "The posterior mean: the chance that the arm's next pull succeeds.",
    "Chance of the best mean": "The chance that this arm succeeds most often, whatever its trend.",
    "Cost of pulling it now": (
        "The expected reward lost over all the remaining rounds by pulling this arm once now and "
        "following the advice afterwards. It is rough where the advice is not exact."
    ),
}
_TOP = {0: '"toolbar" "status" / 100%', layout.ROOMY: '"toolbar status" / auto 1fr'}
_PLOTS = {0: '"beliefs" "trends" / 100%', 620: '"beliefs trends" / 1fr 1fr'}
_SECONDS_A_PULL_AND_SIGN = 3e-9  # of a formula


class _Outlook(NamedTuple):
    advice: Advice
    payouts: np.ndarray  # [arm, pull from here on]


def _job(problem: Problem, settings: AdviceView) -> Job:
    """The estimate reads no trend, since a long past makes that slow."""
    arms = list(zip(problem.arms, settings.histories(problem), strict=True))
    pasts = [(arm, past.successes, past.failures) for arm, past in arms]
    alike = [Arm(prior=(1, 1 + pasts.index(past))) for past in pasts]
    none, left = (0,) * len(arms), settings.rounds_left(problem)
    signs = sum(len(getattr(arm.trend, "expression", "n")) * past.pulls for arm, past in arms)
    seconds = (
        advice.seconds(Problem(tuple(alike), left), none, none) + _SECONDS_A_PULL_AND_SIGN * signs
    )
    return Job(("advice", problem, settings), partial(_advise, problem, settings), seconds)


def _advise(problem: Problem, settings: AdviceView, **control: Any) -> _Outlook:
    try:
        ahead = settings.ahead(problem)
    except ValueError as error:  # a formula may turn negative past the designer's horizon
        raise ValueError(f"No advice for so many pulls. {error}") from None
    none, payouts = (0,) * len(ahead.arms), [a.trend.payouts(ahead.horizon) for a in ahead.arms]
    return _Outlook(advice.advise(ahead, none, none, **control), np.array(payouts))


class AdviceTab(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.toolbar = Form(css_classes=["bar"])
        self.table = Form(stylesheets=_STYLE, margin=(8, 0))
        self._report, self._failed = "", False  # of an upload
        self._reported: AdviceView | None = None  # the report goes when the settings change
        beliefs = self.plot("posteriors", "Posteriors", keys=())
        trends = self.plot("trends_ahead", "Trends ahead", keys=())
        top = layout.grid(_TOP, toolbar=self.toolbar, status=self.status)
        top.styles = top.styles | {"flex": "none"}
        self.panel = layout.tab(
            top, self.table, layout.grid(_PLOTS, beliefs=beliefs, trends=trends)
        )

    def refresh(self, scenario: Scenario) -> None:
        self.toolbar.show(entry.toolbar(self.store, self._tell))
        self.runner.request({"advice": _job(scenario.problem, scenario.advice)})

    def advice(self) -> Advice | None:
        return self.runner.results["advice"].advice if self.runner.results else None

    def export(self) -> Export:
        return export(self)

    def draw(self) -> None:
        names, found = entry.names(self.store.scenario), self.advice()
        if found:
            payouts = self.runner.results["advice"].payouts
            self.plots["posteriors"].show(plots.posteriors(found.posteriors, names))
            self.plots["trends_ahead"].show(plots.trends_ahead(payouts, names))
        head = [ui.text(title, title, style="muted", help=about) for title, about in _HEAD.items()]
        rows = [self._row(arm, name, found) for arm, name in enumerate(names)]
        arms = ui.row("arms", [ui.row("head", head, style="line head"), *rows], style="arms")
        self.table.show([self.verdict(names, found), arms])

    def summary(self) -> str:
        scenario = self.store.scenario
        played = scenario.advice.played(scenario.problem)
        if self._reported == scenario.advice and not self._failed:
            return self._report
        if not played:
            return "Type each arm's successes and failures so far, or upload a log."
        return f"{played:,} pulls so far. Trends and priors come from the designer."

    def problems(self) -> list[str]:
        settings, problem = self.store.scenario.advice, self.store.scenario.problem
        notes = []
        if self._reported == settings and self._failed:
            notes.append(self._report)
        if any(history.pulls for history in settings.arms[len(problem.arms) :]):
            notes.append("Outcomes of arms that the design no longer has are left out.")
        if settings.remaining is None and settings.played(problem) >= problem.horizon:
            notes.append(
                f"These pulls use up the horizon, so the advice assumes {problem.horizon:,} more. "
                "Type the real number of rounds still to play."
            )
        return notes + super().problems()

    def _tell(self, report: str, failed: bool) -> None:
        self._report, self._failed, self._reported = report, failed, self.store.scenario.advice
        self.show_status()

    def verdict(self, names: list[str], found: Advice | None) -> ui.Item:
        if found is None:
            lead = "Working it out…" if self.runner.running else "No advice yet"
            return ui.text("verdict", "\N{NO-BREAK SPACE}", lead=lead, style="verdict muted")
        best = [names[arm] for arm in found.best_arms]
        lead = f"Pull {' or '.join(best)} next"
        if len(best) > 2:
            lead = f"Pull any {'' if len(best) == len(names) else 'marked '}arm next"
        rounds = f"{found.remaining:,} rounds" if found.remaining > 1 else "one round"
        how = f"Exact: no other pull earns more on average over the {rounds} still to play."
        if found.method != "exact":
            how = f"Not exact: solving {rounds} is out of reach, so Planning Gittins chose."
        means = [alpha / (alpha + beta) for alpha, beta in found.posteriors]
        if len(best) == 1 and means[found.arm] < max(means):
            how += " Its mean looks lower; its trend or what it could teach makes up for that."
        color = theme.arm_color(found.arm) if len(best) == 1 else theme.GREY
        return ui.text("verdict", how, lead=lead, style="verdict", color=color, help=found.reason)

    def _row(self, arm: int, name: str, found: Advice | None) -> ui.Item:
        mean = chance = cost = ""
        best, share = found is not None and arm in found.best_arms, 0.0
        if found:
            (alpha, beta), share = found.posteriors[arm], found.chance_best[arm]
            mean, chance = f"{alpha / (alpha + beta):#.3g}", _percent(share, len(found.cost))
            rough = "" if found.method == "exact" else "≈ "
            cost = "0" if best else rough + f"{found.cost[arm]:#.3g}".rstrip(".")
        cells = [
            ui.text(f"name {arm}", name, style="name"),
            *entry.counts(self.store, arm, name),
            ui.text(f"mean {arm}", mean),
            ui.Item("progress", "Chance", {"value": round(share, 3), "key": f"bar {arm}"}),
            ui.text(f"chance {arm}", chance),
            ui.text(f"cost {arm}", cost),
        ]
        for cell in cells:
            cell.props["color"] = theme.arm_color(arm)
        return ui.row(f"arm {arm}", cells, style="line" + " best" * best)


def _percent(chance: float, arms: int) -> str:
    """Never 0% or 100% by rounding."""
    if arms > 1 and not 0.001 <= chance <= 0.999:
        return "< 0.1%" if chance < 0.5 else "> 99.9%"
    return f"{chance:.1%}"
