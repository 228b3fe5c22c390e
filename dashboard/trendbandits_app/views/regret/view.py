"""The regret tab: how the chosen policies fare on the designed bandit."""

from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple

from trendbandits import plots
from trendbandits.evaluation.bound import Bound
from trendbandits.model.problem import Problem, law_of
from trendbandits.model.validation import fault
from trendbandits.plots.elements import Chart
from trendbandits.plots.evaluation import greedy_gain_draft, regret_draft
from trendbandits.plots.looks import caveat_of, policy_title
from trendbandits.scenario.model import Scenario
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View, device, expected
from trendbandits_app.views.designer.edits import paying
from trendbandits_app.views.designer.policies import chooser
from trendbandits_app.views.plot import Plot
from trendbandits_app.views.regret import shares, spread
from trendbandits_app.views.regret.export import export
from trendbandits_app.views.regret.jobs import Together, bound_job, curve_job, curve_jobs
from trendbandits_app.views.regret.ranking import ByPolicy, ranking, remark

Role = Literal["current", "pinned", "bound"]

_PIN_HELP = "Keep these curves as dotted lines, then change anything and compare."
_STYLE = """
:host(.scrolls) .form { padding: 4px 0 10px; }
.form:has(.table ~ .table) :is(th, td) { padding-block: 1px; }
.table + .muted { font-size: .93em; }
"""
_SMALL_PLOTS = {
    "greedy_gain": "μ_g",
    "pulls": "Pulls",
    "shares": "Shares",
    "regret_distribution": "Final regret",
    "pulls_distribution": "Final pulls",
}
_LAYOUT = {
    0: '"regret" 1fr "ranking" "gain" "pulls" / 100%',
    620: '"regret regret" 1fr "ranking ranking" "gain pulls" / 1fr 1fr',
    layout.ROOMY: '"regret regret ranking" 5fr "gain pulls pulls" 3fr'
    f" / calc(50% - 7px) 1fr min(40%, {layout.side(370)})",
}
_INTEGRATED_ORACLES = ("quadrature", "quasi-monte-carlo")


class _JobName(NamedTuple):
    role: Role
    policies: Together
    with_spread: bool = False


_BOUND = _JobName("bound", policies=())


class RegretView(View):
    follows_drags = True

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.ranking = Form(css_classes=["scrolls"], stylesheets=[_STYLE])
        self._refused: dict[str, str] = {}  # why a policy has no curves
        self._no_spread: dict[str, str] = {}  # why a policy has curves but no spread
        self._drawn: ByPolicy = {}
        self._has_bound = False  # whether the ranking has a row for it
        self._timing: ui.FormItem | None = None
        self._grid = layout.grid(
            _LAYOUT,
            regret=self.plot("regret", "Regret", keys=(), least_height=250),
            ranking=self.ranking,
            gain=self._small_plot("greedy_gain").panel,
            pulls=self._small_plot("pulls").panel,
        )
        self.panel = layout.tab(self.status, self._grid)

    def refresh(self, scenario: Scenario) -> None:
        jobs = self._current_jobs(scenario)
        evaluated = _policies(jobs)
        bounding = bound_job(scenario, evaluated) if evaluated else None
        self._has_bound = bounding is not None
        if bounding and not self.store.dragging:  # the curves do not wait for it
            jobs[_BOUND] = bounding
        if self.store.pinned:
            for names, job in curve_jobs(self.store.pinned, spread=False).jobs.items():
                jobs[_JobName("pinned", names)] = job
        self.request(jobs)

    def results(self, role: Role) -> ByPolicy:
        """Each policy's curves so far, with their spread where that is there."""
        found = {}
        for name in sorted(self.runner.results, key=lambda name: name.with_spread):
            if name.role == role:
                found.update(self.runner.results[name])
        source = self.store.pinned if role == "pinned" else self.store.scenario
        return {name: found[name] for name in (source.policies if source else ()) if name in found}

    @property
    def bound(self) -> Bound | None:
        return self.runner.results.get(_BOUND)

    def draw(self) -> None:
        scenario = self.store.scenario
        current = self.results("current")
        pins = self.results("pinned")
        spreads = spread.shown_spreads(scenario, current)
        coming = _policies(self.runner.running)
        if not self.stale():
            unfinished = [name for name in coming if name not in current]
            fading = {name: self._drawn[name] for name in unfinished if name in self._drawn}
            self._drawn = {**fading, **current}
            self._draw_plots(current, pins, fading, spreads)

        failed = self._failures()
        missing = {}
        for name in scenario.policies:
            if name in failed:
                missing[name] = "no result"
            elif name not in current:
                missing[name] = "…" if name in coming else "on Run"
        why = remark(scenario, current, self.bound)
        self.ranking.show(
            [
                ranking(scenario, current, pins, missing, self.bound or self._why_no_bound()),
                ui.text("trails", why, style="muted") if why else None,
                shares.control(self.store, current),
                spread.controls(self.store, spreads),
                *spread.table(scenario, spreads),
            ]
        )

    def on_show(self) -> list[Plot]:
        return [plot for plot in super().on_show() if plot.panel in self._grid]

    def export(self) -> Export:
        return export(
            scenario=self.exported_scenario("Regret"),
            curves=self.results("current"),
            pinned=self.store.pinned,
            pins=self.results("pinned"),
            bound=self.bound,
            remarks=[self.summary(), *self.gaps()],
            charts=self.charts(),
        )

    def pinned_problem(self) -> Problem | None:
        return paying(self.store.pinned) if self.store.pinned else None

    def stale(self) -> bool:
        unfinished = _policies([*self.runner.running, *self.runner.waiting])
        return bool(unfinished) and not self.results("current")

    def summary(self) -> str:
        scenario = self.store.scenario
        current = self.results("current")
        if not current:
            return "" if scenario.policies else "Choose at least one policy."
        methods = _labels(current, "method")
        runs = f"{scenario.runs:,} runs, seed {scenario.seed}"
        if "simulate" not in methods:
            words = "Exact curves, with no sampling noise."
        elif "exact" in methods:
            words = f"Some curves are simulated: {runs}."
        else:
            words = f"Simulated: {runs}."
        if scenario.means is None:
            words += " Means drawn from the priors"
            if any(oracle in _INTEGRATED_ORACLES for oracle in _labels(current, "oracle")):
                words += "; the oracle's reward is integrated numerically"
            words += "."
        if any(_labels(current, "caveat")):
            words += " The plan is near-optimal: it knows how many pulls failed, not which."
        return words

    def still_to_run(self) -> str:
        waiting = self.runner.waiting
        current = self.results("current")
        curves_are_there = all(policy in current for policy in _policies(waiting))
        if waiting == [_BOUND]:
            return f"The bound takes about {expected(self.runner.seconds(waiting))}."
        if curves_are_there and all(name.with_spread for name in waiting):
            return f"The spread takes about {expected(self.runner.seconds(waiting))}."
        return super().still_to_run()

    def problems(self) -> list[str]:
        no_spread = self._no_spread | self._job_errors(among=self.results("current"))
        found = [*self._lacking("curve", self._failures()), *self._lacking("spread", no_spread)]
        if _BOUND in self.runner.errors:
            found.append(f"No bound: {fault(self.runner.errors[_BOUND])}.")
        return found

    def actions(self) -> list[ui.FormItem | None]:
        store = self.store
        pin = ui.button(
            "Pin these instead" if store.pinned else "Pin to compare",
            lambda: store.pin(store.scenario),
            key="pin",
            help=_PIN_HELP,
            disabled=not self.results("current"),
        )
        unpin = ui.button("Unpin", partial(store.pin, None)) if store.pinned else None
        if not store.dragging:  # a time that changed with every position would flicker
            self._timing = None if self.runner.running else self._device()
        return [self._timing, chooser(store), pin, unpin]

    def _current_jobs(self, scenario: Scenario) -> dict[_JobName, Job]:
        """The curves, with their spread if it is shown.

        Finished curves of the other kind are asked for too, so that the switch blanks nothing.
        """
        plain, self._refused = curve_jobs(scenario, spread=False)
        self._no_spread = {}
        jobs = {}
        if scenario.spread.shown:
            spreads, refused = curve_jobs(scenario, spread=True)
            self._no_spread = {n: why for n, why in refused.items() if n not in self._refused}
            for names, job in plain.items():
                if self.runner.has_result(job) or any(name in refused for name in names):
                    jobs[_JobName("current", names)] = job
            for names, job in spreads.items():
                jobs[_JobName("current", names, with_spread=True)] = job
            return jobs
        for names, job in plain.items():
            with_spread = curve_job(scenario, names, spread=True)
            if self.runner.has_result(with_spread) and not self.runner.has_result(job):
                jobs[_JobName("current", names, with_spread=True)] = with_spread
            else:
                jobs[_JobName("current", names)] = job
        return jobs

    def _draw_plots(
        self, current: ByPolicy, pins: ByPolicy, fading: ByPolicy, spreads: ByPolicy
    ) -> None:
        scenario = self.store.scenario
        shaded = spread.shaded_policy(scenario, spreads)
        quantiles_of = shaded if shaded in spreads else None
        chart = regret_draft(
            current, pins, fading, quantiles_of, among=scenario.policies, bound=self.bound
        )
        self.plots["regret"].show(chart)
        if spreads:
            below = _distributions(scenario, spreads)
        else:
            below = _averages(scenario, current, pins, fading)
        for name, chart in below.items():
            self._small_plot(name).show(chart)
        panels = [self.plots[name].panel for name in below]
        if self._grid.objects[2:] != panels:
            self._grid[2:] = panels

    def _small_plot(self, name: str) -> Plot:
        if name not in self.plots:  # the ranking is the key to all but the arms and one line
            keys = None if name == "shares" else ["Best mean"]
            self.plot(name, _SMALL_PLOTS[name], keys=keys, least_height=175)
        return self.plots[name]

    def _device(self) -> ui.FormItem | None:
        current = self.results("current")
        if not current:
            return None
        seconds = self.runner.elapsed(
            name for name in self.runner.results if name.role == "current"
        )
        return device(seconds, _labels(current, "device"), _labels(current, "device_note"))

    def _why_no_bound(self) -> str:
        """A word or two for its row, which is empty if it has none."""
        if not self._has_bound or _BOUND in self.runner.errors:
            return ""
        return "on Run" if _BOUND in self.runner.waiting else "…"

    def _failures(self) -> dict[str, str]:
        """Why each policy that will get no curves has none."""
        current = self.results("current")
        without = [name for name in self.store.scenario.policies if name not in current]
        return self._refused | self._job_errors(among=without)

    def _job_errors(self, among: Iterable[str]) -> dict[str, str]:
        errors: dict[str, str] = {}
        for job, why in self.runner.errors.items():
            errors |= dict.fromkeys(_policies([job]), why)
        return {name: errors[name] for name in among if name in errors}

    def _lacking(self, what: str, reasons: dict[str, str]) -> list[str]:
        """A sentence for each reason, with the policies that it holds for."""
        if not reasons:
            return []
        caveat = caveat_of(self.store.scenario.problem)
        titles: dict[str, list[str]] = {}
        for name, reason in reasons.items():
            titles.setdefault(fault(reason), []).append(policy_title(name, caveat))
        return [f"No {what} for {', '.join(names)}: {why}." for why, names in titles.items()]


def _policies(jobs: Iterable[_JobName]) -> list[str]:
    """The current scenario's policies in these jobs."""
    return [policy for job in jobs if job.role == "current" for policy in job.policies]


def _labels(results: ByPolicy, coordinate: str) -> list[str]:
    return [curves.variables[coordinate].item() for curves in results.values()]


def _averages(
    scenario: Scenario, current: ByPolicy, pins: ByPolicy, fading: ByPolicy
) -> dict[str, Chart]:
    kinds = {(arm.trend, law_of(arm)) for arm in scenario.problem.arms}
    true_trends = set(scenario.true_trends or ())
    alike = scenario.means is None and len(kinds) == 1 and len(true_trends) <= 1
    remark = "alike arms average the same" if alike else "pale: the oracle"
    among = scenario.policies
    names = scenario.problem.names
    charts = {"greedy_gain": greedy_gain_draft(current, scenario.means, pins, fading, among=among)}
    if policy := shares.shown_policy(scenario, current):
        return charts | {"shares": plots.shares(current, policy, names)}
    return charts | {"pulls": plots.pulls(current, names, remark, among=among)}


def _distributions(scenario: Scenario, spreads: ByPolicy) -> dict[str, Chart]:
    arm = spread.counted_arm(scenario)
    name = scenario.problem.names[arm]
    among = scenario.policies
    return {
        "regret_distribution": plots.regret_distribution(spreads, among=among),
        "pulls_distribution": plots.pulls_distribution(spreads, arm, name, among=among),
    }
