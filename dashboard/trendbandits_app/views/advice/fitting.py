"""The Advice tab's second page: the trend that a log shows."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from trendbandits import plots
from trendbandits.data.shapes import FITTED_FAMILIES
from trendbandits.data.trend_fit import TrendFit, fit_trend
from trendbandits.model.trend import FAMILIES
from trendbandits.runtime import rates
from trendbandits.scenario.fitted import from_fit, with_counts_of, with_future_of
from trendbandits.scenario.logs import holds
from trendbandits.scenario.model import Scenario
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.advice import table
from trendbandits_app.views.advice.log import ReadLog
from trendbandits_app.views.plot import Plot

_GRID = {0: '"plot" minmax(300px, auto) "tables" / 100%', layout.ROOMY: '"plot tables" / 3fr 2fr'}
_HELP = {
    "Family": "Left to the log, it is flat unless a trend clearly shows, and else the lowest BIC.",
    "Trend": "One shape for all arms needs much less data than a shape for each.",
    "Advice": "Put the fitted trends on the arms, and ask what to pull next.",
    "Regret": "Compare policies on arms with the fitted means and trends.",
    "Mean": "The arm's chance of success, or its mean amount, where the trend is at its peak of 1.",
    "Interval": "From the profile likelihood. It holds if the family is the right one.",
    "BIC": "How much worse than the best, with a charge for each parameter. Below 6 is close.",
}


class FitRequest(NamedTuple):
    read: ReadLog
    family: str | None
    shared: bool


class Fitted(NamedTuple):
    request: FitRequest
    fit: TrendFit
    scenario: Scenario


def _fit(request: FitRequest, **control: Any) -> Fitted:
    found = fit_trend(request.read.log, request.family, shared=request.shared, **control)
    return Fitted(request, found, from_fit(found))


class FitPage:
    """`read` is None while the page is closed. `refresh` asks the tab for its jobs again."""

    def __init__(
        self, store: Store, plot: Plot, *, refresh: Callable[[], None], used: Callable[[], None]
    ) -> None:
        self._store = store
        self._plot = plot
        self._refresh = refresh
        self._used = used
        self.read: ReadLog | None = None
        self._family: str | None = None
        self._shared = True
        self.form = Form(margin=(4, 0), stylesheets=[table.WARNINGS_STYLE])
        self.tables = Form(margin=(8, 0))
        results = layout.grid(_GRID, plot=plot.panel, tables=self.tables)
        self.panel = layout.stack(self.form, results, visible=False)

    def open(self, read: ReadLog | None) -> None:
        """A family that was chosen for one log is not forced on the next."""
        self.read = read
        self._family = None
        self._refresh()

    def job(self, read: ReadLog) -> Job:
        log = read.log
        one_arm = rates.ARM_IN_A_SHARED_FIT if self._shared else rates.ARM_FITTED_ALONE
        seconds = (one_arm * len(log.names) + rates.FITTED_ROW * log.arm.size).seconds()
        request = FitRequest(read, self._family, self._shared)
        return Job(("trend fit", log, self._family, self._shared), partial(_fit, request), seconds)

    def toolbar(self) -> list[ui.FormItem | None]:
        families = {None: "Best for the log"} | {n: FAMILIES[n].title for n in FITTED_FAMILIES}
        trends = {True: "Shared", False: "One each"}
        return [
            ui.button("Back to advice", partial(self.open, None), style="quiet"),
            ui.select(
                "Family",
                self._family,
                self._set_family,
                families,
                key="fitted family",
                help=_HELP["Family"],
            ),
            ui.select(
                "Trend", self._shared, self._share, trends, style="segments", help=_HELP["Trend"]
            ),
        ]

    def draw(self, fitted: Fitted | None) -> None:
        if fitted is None:
            self.form.show([])
            self.tables.show([])
            return
        buttons = [
            ui.button(
                f"Use in {tab}",
                partial(self._use, fitted, tab.lower()),
                help=_HELP[tab],
                style=style,
            )
            for tab, style in (("Advice", "primary"), ("Regret", ""))
        ]
        verdict = ui.text("verdict", fitted.fit.verdict(), style="title grow", role="status")
        headline = ui.row("fitted", [verdict, ui.row("uses", buttons)])
        self.form.show([headline, table.warnings(fitted.fit.warnings)])
        self.tables.show([estimates(fitted.fit), comparison(fitted.fit)])
        self._plot.show(plots.fit(fitted.fit))

    def _set_family(self, family: str | None) -> None:
        self._family = family
        self._refresh()

    def _share(self, shared: bool) -> None:
        self._shared = shared
        self._refresh()

    def _use(self, fitted: Fitted, tab: str) -> None:
        now = self._store.whole
        scenario = fitted.scenario
        if self._counts_began_with(fitted.request.read):
            scenario = with_counts_of(now, scenario)
        scenario = with_future_of(now, scenario)
        self.read = None
        self._used()
        self._store.open(scenario.replace(tab=tab, lab=now.lab, pin=now.pin))

    def _counts_began_with(self, read: ReadLog) -> bool:
        """Whether the counts on the page are this log's, with whatever was typed since."""
        now = self._store.scenario
        for scenario in self._store.past():
            has_counts = any(history.pulls for history in scenario.advice.arms)
            if not has_counts or scenario.problem.names != now.problem.names:
                break
            if holds(scenario, read.logged):
                return True
        return False


def estimates(fit: TrendFit) -> ui.FormItem:
    knobs = FAMILIES[fit.family].knobs()
    rows = []
    for parameter, arm, *values in fit.estimates.itertuples(index=False):
        what = "Mean" if parameter == "mean" else knobs[parameter].label
        color = {"color": theme.arm_color(fit.names.index(arm))} if arm else {}
        estimate, low, high = map(_number, values)
        rows.append(
            [
                {"text": f"{arm}: {what.lower()}" if arm else what, **color},
                estimate,
                f"{low} to {high}",
            ]
        )
    interval = {"text": "95% interval", "help": _HELP["Interval"]}
    return ui.table(
        "Estimates", [{"text": "Parameter", "help": _HELP["Mean"]}, "Estimate", interval], rows
    )


def comparison(fit: TrendFit) -> ui.FormItem:
    extra = fit.comparison["extra_bic"].items()
    rows = [[FAMILIES[name].title, f"+{bic:,.1f}" if bic else "best"] for name, bic in extra]
    return ui.table("Families compared", ["Family", {"text": "BIC", "help": _HELP["BIC"]}], rows)


def _number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.3g}"
