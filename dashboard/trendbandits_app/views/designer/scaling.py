"""What the trend scales, and the offer to rescale one that is too high for a chance."""

import dataclasses
import math
from collections.abc import Callable

from trendbandits.model.problem import TrendScales
from trendbandits.model.trend import Trend
from trendbandits.model.trends import Drawn, Formula, Table
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.designer import edits

HEIGHTS = ("level", "start", "end", "slope")  # the families' parameters that f is proportional to
_SCALES: dict[TrendScales, str] = {"payout": "Payout", "chance": "Chance"}
_HELP = (
    "Payout: a success pays f(n), and you see it even if it pays nothing. Chance: a pull succeeds "
    "with the chance mean × f(n) and pays 1, as a click on an ad that tires."
)


class Scaling:
    def __init__(self, store: Store, redraw: Callable[[], None]) -> None:
        self._store, self._redraw = store, redraw
        self._too_high: Scenario | None = None  # what was asked for, under the payout model

    def forget(self) -> None:
        self._too_high = None

    def controls(self) -> list[ui.Item | None]:
        scales = self._store.scenario.problem.trend_scales
        switch = ui.select(
            "Trend scales", scales, self._switch, _SCALES, style="segments", help=_HELP
        )
        if self._too_high is None:
            return [switch]
        peak = _peak(self._too_high)
        words = (
            f"A trend that scales a chance cannot pass 1, and this one reaches {peak:g}. "
            "Rescaled, it makes each mean the chance at that peak."
        )
        return [
            switch,
            ui.text("too high", words, style="error", role="alert"),
            ui.button(f"Divide the trend by {peak:g}", self._rescale, key="rescale"),
        ]

    def use(self, trend: Trend, arm: int | None, true: bool) -> None:
        """Change a trend, or offer to rescale it."""
        scenario = self._store.scenario
        paying = _scaling(scenario, "payout")
        self._apply(
            paying.replace(**edits.set_trend(paying, trend, arm, true)),
            scenario.problem.trend_scales,
        )

    def _switch(self, scales: TrendScales) -> None:
        self._apply(_scaling(self._store.scenario, "payout"), scales)

    def _apply(self, wanted: Scenario, scales: TrendScales) -> None:
        offered, self._too_high = self._too_high, None
        if scales == "chance" and _peak(wanted) > 1:
            self._too_high = wanted
        else:
            self._store.update(**dict(_scaling(wanted, scales)))
        if offered or self._too_high:
            self._redraw()

    def _rescale(self) -> None:
        if wanted := self._too_high:
            peak = _peak(wanted)
            for true in (False, True) if wanted.true_trends else (False,):
                lower = [divided(trend, peak) for trend in edits.trends(wanted, true)]
                wanted = wanted.replace(**edits.set_trends(wanted, lower, true))
            self._apply(wanted, "chance")


def divided(trend: Trend, divisor: float) -> Trend:
    """Of the same family, so that its controls still work."""
    if isinstance(trend, Formula):
        return Formula(f"({trend.expression}) / {divisor:g}")
    if isinstance(trend, Table):
        return Table(tuple(value / divisor for value in trend.values))
    if isinstance(trend, Drawn):
        return Drawn(tuple((pull, value / divisor) for pull, value in trend.points))
    heights = {name: getattr(trend, name) / divisor for name in trend.knobs() if name in HEIGHTS}
    return dataclasses.replace(trend, **heights)


def _scaling(scenario: Scenario, scales: TrendScales) -> Scenario:
    if scenario.problem.trend_scales == scales:
        return scenario
    return scenario.replace(problem=dataclasses.replace(scenario.problem, trend_scales=scales))


def _peak(scenario: Scenario) -> float:
    """Of all trends, rounded up to four digits."""
    trends = {*edits.trends(scenario), *edits.trends(scenario, true=True)}
    top = max(trend.payouts(scenario.problem.horizon).max() for trend in trends)
    if top <= 1:
        return 1.0
    unit = 10.0 ** (math.floor(math.log10(top)) - 3)
    return float(f"{math.ceil(top / unit - 1e-10) * unit:.4g}")
