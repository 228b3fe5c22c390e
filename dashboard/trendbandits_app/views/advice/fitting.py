"""The Advice tab's second page: the trend that a log shows."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from trendbandits import plots
from trendbandits.data.log import Log
from trendbandits.data.shapes import FITTED_FAMILIES
from trendbandits.data.trend_fit import TrendFit, fit_trend
from trendbandits.model.trend import FAMILIES
from trendbandits.scenario.fitted import from_fit
from trendbandits.scenario.model import Scenario
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.plot import Plot

_SECONDS_AN_ARM = {True: 0.15, False: 0.4}  # with a shared trend, and without
_GRID = {0: '"plot" minmax(300px, auto) "tables" / 100%', layout.ROOMY: '"plot tables" / 3fr 2fr'}
_HELP = {
    "Family": "Left to the log, it is the family with the lowest BIC: flat, unless a trend shows.",
    "Trend": "One shape for all arms needs much less data than a shape for each.",
    "Advice": "Put the fitted trends on the arms' chance of success, and ask what to pull next.",
    "Regret": "Compare policies on arms with the fitted means and trends.",
    "Mean": "A mean is the arm's chance of success where the trend is at its highest, 1.",
    "Interval": "From the profile likelihood. It holds if the family is the right one.",
    "BIC": "How much worse than the best, with a charge for each parameter. Below 6 is close.",
}


class Fitted(NamedTuple):
    fit: TrendFit
    scenario: Scenario


def _fit(log: Log, family: str | None, shared: bool, **control: Any) -> Fitted:
    found = fit_trend(log, family, shared=shared, **control)
    return Fitted(found, from_fit(found, log))


class FitPage:
    """`log` is None while the page is closed. `refresh` asks the tab for its jobs again."""

    def __init__(
        self, store: Store, plot: Plot, refresh: Callable[[], None], used: Callable[[], None]
    ) -> None:
        self._store, self._plot, self._refresh, self._used = store, plot, refresh, used
        self.log: Log | None = None
        self._family: str | None = None
        self._shared = True
        self.form, self.tables = Form(margin=(4, 0)), Form(margin=(8, 0))
        results = layout.grid(_GRID, plot=plot.panel, tables=self.tables)
        self.panel = layout.stack(self.form, results, visible=False)

    def open(self, log: Log | None) -> None:
        self.log = log
        self._refresh()

    def job(self, log: Log) -> Job:
        seconds = _SECONDS_AN_ARM[self._shared] * len(log.names) + 1e-7 * log.arm.size
        choices = log, self._family, self._shared
        return Job(("trend fit", *choices), partial(_fit, *choices), seconds)

    def toolbar(self) -> list[ui.Item | None]:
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
        self.form.show([ui.row("fitted", [verdict, ui.row("uses", buttons)])])
        self.tables.show([estimates(fitted.fit), comparison(fitted.fit)])
        self._plot.show(plots.fit(fitted.fit))

    def _set_family(self, family: str | None) -> None:
        self._family = family
        self._refresh()

    def _share(self, shared: bool) -> None:
        self._shared = shared
        self._refresh()

    def _use(self, fitted: Fitted, tab: str) -> None:
        now, advice = self._store.whole, fitted.scenario.advice
        if now.advice.remaining and not fitted.fit.exposure:
            advice = advice.replace(remaining=now.advice.remaining)
        self.log = None
        self._used()
        self._store.open(fitted.scenario.replace(tab=tab, advice=advice, lab=now.lab, pin=now.pin))


def estimates(fit: TrendFit) -> ui.Item:
    knobs, rows = FAMILIES[fit.family].knobs(), []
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


def comparison(fit: TrendFit) -> ui.Item:
    extra = fit.comparison["extra_bic"].items()
    rows = [[FAMILIES[name].title, f"+{bic:,.1f}" if bic else "best"] for name, bic in extra]
    return ui.table("Families compared", ["Family", {"text": "BIC", "help": _HELP["BIC"]}], rows)


def _number(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 100 else f"{value:.3g}"
