"""The regret tab: how the chosen policies fare on the designed bandit."""

from functools import partial

from trendbandits import plots
from trendbandits.model.problem import Problem
from trendbandits.model.validation import fault
from trendbandits.plots.elements import Chart
from trendbandits.plots.looks import caveat_of, policy_title
from trendbandits.scenario.model import Scenario
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View, device
from trendbandits_app.views.designer.edits import paying
from trendbandits_app.views.designer.policies import policy_chips
from trendbandits_app.views.plot import Plot
from trendbandits_app.views.regret import spread
from trendbandits_app.views.regret.export import export
from trendbandits_app.views.regret.jobs import curve_jobs
from trendbandits_app.views.regret.ranking import ByPolicy, ranking, why_optimal_trails

_CURRENT, _PINNED = "current", "pinned"
_PIN_HELP = "Keep these curves as dotted lines, then change anything and compare."
_STYLE = """
:host(.scrolls) .form { padding: 4px 0 10px; }
.form:has(.table ~ .table) :is(th, td) { padding-block: 1px; }
.table + .muted { font-size: .93em; }
"""
_SMALL_PLOTS = {
    "greedy_gain": "μ_g",
    "pulls": "Pulls",
    "regret_distribution": "Final regret",
    "pulls_distribution": "Final pulls",
}
_LAYOUT = {
    0: '"regret" 1fr "ranking" "gain" "pulls" / 100%',
    620: '"regret regret" 1fr "ranking ranking" "gain pulls" / 1fr 1fr',
    layout.ROOMY: '"regret regret ranking" 5fr "gain pulls pulls" 3fr'
    f" / calc(50% - 7px) 1fr min(40%, {layout.side(370)})",
}


class RegretView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._refused: dict[str, str] = {}
        self._drawn: ByPolicy = {}
        self._ranking = Form(css_classes=["scrolls"], stylesheets=[_STYLE])
        regret = self.plot("regret", "Regret", keys=(), least_height=250)
        gain, pulls = self._small_plot("greedy_gain").panel, self._small_plot("pulls").panel
        self._grid = layout.grid(
            _LAYOUT, regret=regret, ranking=self._ranking, gain=gain, pulls=pulls
        )
        self.panel = layout.tab(self.status, self._grid)

    def _small_plot(self, name: str) -> Plot:
        if name not in self.plots:  # the ranking is the key to all but this line
            self.plot(name, _SMALL_PLOTS[name], keys=["Best mean"], least_height=175)
        return self.plots[name]

    def on_show(self) -> list[Plot]:
        return [plot for plot in super().on_show() if plot.panel in self._grid]

    def refresh(self, scenario: Scenario) -> None:
        jobs, self._refused = curve_jobs(scenario, scenario.spread.shown)
        pins = curve_jobs(self.store.pinned, False).jobs if self.store.pinned else {}
        by_role = (_CURRENT, jobs), (_PINNED, pins)
        self.runner.request(
            {(role, names): each[names] for role, each in by_role for names in each}
        )

    def draw(self) -> None:
        scenario, runner, current = self.store.scenario, self.runner, self.results(_CURRENT)
        coming = [name for role, names in runner.running if role == _CURRENT for name in names]
        fading = {name: self._drawn[name] for name in coming if name in self._drawn}
        pins = self.results(_PINNED)
        if not self.stale():
            self._drawn = {**fading, **current}
            shown, shaded = scenario.spread.shown, spread.shaded_policy(scenario)
            shaded = shaded if shown and shaded in current else None
            self.plots["regret"].show(plots.regret(current, pins, fading, shaded))
            below = (
                _spread(scenario, current) if shown else _averages(scenario, current, pins, fading)
            )
            for name, chart in below.items():
                self._small_plot(name).show(chart)
            if self._grid.objects[2:] != (panels := [self.plots[name].panel for name in below]):
                self._grid[2:] = panels
        failed = self._failures()
        missing = {
            name: "no result" if name in failed else "…" if name in coming else "on Run"
            for name in scenario.policies
            if name not in current
        }
        why = why_optimal_trails(scenario, current)
        note = ui.text("trails", why, style="muted") if why else None
        more = spread.table(scenario, current) if scenario.spread.shown else []
        table = ranking(scenario, current, pins, missing)
        self._ranking.show([table, note, spread.controls(self.store), *more])

    def export(self) -> Export:
        return export(self)

    def pinned_problem(self) -> Problem | None:
        return paying(self.store.pinned) if self.store.pinned else None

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
        if any(curves["caveat"].item() for curves in current.values()):
            words += " The plan is near-optimal: it knows how many pulls failed, not which."
        return words

    def problems(self) -> list[str]:
        caveat = caveat_of(self.store.scenario.problem)
        by_reason: dict[str, list[str]] = {}
        for name, reason in self._failures().items():
            by_reason.setdefault(fault(reason), []).append(policy_title(name, caveat))
        return [f"No curve for {', '.join(names)}: {why}." for why, names in by_reason.items()]

    def actions(self) -> list[ui.Item | None]:
        store = self.store
        pin = partial(store.pin, store.scenario)
        label = "Pin these instead" if store.pinned else "Pin to compare"
        return [
            None if self.runner.running else self._device(),
            ui.menu("Choose policies", [policy_chips(store)], style="link"),
            ui.button(label, pin, key="pin", help=_PIN_HELP, disabled=not self.results(_CURRENT)),
            ui.button("Unpin", partial(store.pin, None)) if store.pinned else None,
        ]

    def _device(self) -> ui.Item | None:
        if not (current := self.results(_CURRENT)):
            return None
        seconds = self.runner.elapsed(job for job in self.runner.results if job[0] == _CURRENT)
        labels = ([each[n].item() for each in current.values()] for n in ("device", "device_note"))
        return device(seconds, *labels)

    def results(self, role: str) -> ByPolicy:
        source = self.store.pinned if role == _PINNED else self.store.scenario
        jobs = (curves for (of, _), curves in self.runner.results.items() if of == role)
        found = {name: each for curves in jobs for name, each in curves.items()}
        return {name: found[name] for name in (source.policies if source else ()) if name in found}

    def _failures(self) -> dict[str, str]:
        errors = (each for each in self.runner.errors.items() if each[0][0] == _CURRENT)
        return self._refused | {name: why for (_, names), why in errors for name in names}


def _averages(
    scenario: Scenario, current: ByPolicy, pins: ByPolicy, fading: ByPolicy
) -> dict[str, Chart]:
    kinds = {(arm.trend, arm.prior) for arm in scenario.problem.arms}
    even = scenario.means is None and len(kinds) == 1 == len(set(scenario.true_trends or [None]))
    remark = "alike arms average the same" if even else "pale: the oracle"
    return {
        "greedy_gain": plots.greedy_gain(current, scenario.means, pins, fading),
        "pulls": plots.pulls(current, scenario.problem.names, remark),
    }


def _spread(scenario: Scenario, current: ByPolicy) -> dict[str, Chart]:
    arm = spread.counted_arm(scenario)
    return {
        "regret_distribution": plots.regret_distribution(current),
        "pulls_distribution": plots.pulls_distribution(current, arm, scenario.problem.names[arm]),
    }
