"""The advice tab: which arm to pull next in a real experiment."""

from functools import partial
from pathlib import Path
from typing import Any

import panel as pn

from trendbandits import advice
from trendbandits.advice import Advice
from trendbandits.scenario.advice import AdviceView
from trendbandits.scenario.model import Scenario
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views.advice import charts, entry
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


class AdviceTab(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.toolbar = Form(css_classes=["bar"], width=410, sizing_mode="fixed")
        self.table = Form(stylesheets=_STYLE, margin=(8, 0))
        self._refused = ""
        self._report, self._failed = "", False  # of an upload
        self._reported: AdviceView | None = None  # the report goes when the settings change
        plots = [self.plot(name, keys=()) for name in ("posteriors", "trends_ahead")]
        fill: dict[str, Any] = {"sizing_mode": "stretch_both", "margin": 0}
        row = pn.Row(*(plot.panel for plot in plots), styles={"flex": "1 0 200px"}, **fill)
        top = pn.Row(self.toolbar, self.status, sizing_mode="stretch_width", margin=0)
        self.panel = pn.Column(top, self.table, row, **fill)

    def show(self, scenario: Scenario) -> None:
        self.toolbar.show(entry.toolbar(self.store, self._tell))
        try:
            ahead, self._refused = scenario.advice.ahead(scenario.problem), ""
        except ValueError as error:  # a formula may turn negative past the designer's horizon
            self._refused = f"No advice for so many pulls. {error}"
            self.runner.request({})
            return
        names, none = entry.names(scenario), (0,) * len(ahead.arms)
        self.plots["posteriors"].show(charts.posterior_chart(ahead, names))
        self.plots["trends_ahead"].show(charts.trend_chart(ahead, names))
        work, seconds = partial(advice.advise, ahead, none, none), advice.seconds(ahead, none, none)
        key = "advice", scenario.problem, scenario.advice
        self.runner.request({"advice": Job(key, work, seconds)})

    def draw(self) -> None:
        names, found = entry.names(self.store.scenario), self.runner.results.get("advice")
        head = [ui.text(title, title, style="muted", help=about) for title, about in _HEAD.items()]
        rows = [self._row(arm, name, found) for arm, name in enumerate(names)]
        arms = ui.row("arms", [ui.row("head", head, style="line head"), *rows], style="arms")
        self.table.show([self._verdict(names, found), arms])

    def stale(self) -> bool:
        return bool(self._refused)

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
        notes = [self._refused] if self._refused else []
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

    def _verdict(self, names: list[str], found: Advice | None) -> ui.Control:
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

    def _row(self, arm: int, name: str, found: Advice | None) -> ui.Control:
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
            ui.Control("progress", "Chance", {"value": round(share, 3), "key": f"bar {arm}"}),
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
