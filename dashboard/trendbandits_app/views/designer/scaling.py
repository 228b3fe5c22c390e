"""What the trend scales, and the offer to rescale one that is too high for a chance."""

import dataclasses
import math
from collections.abc import Callable
from functools import partial

from trendbandits.model.cells import outline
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


def switch(store: Store) -> ui.FormItem:
    def choose(scales: TrendScales) -> None:
        if scales == "chance":
            _use_on_the_chance(store, store.scenario)
        else:
            store.update(problem=_scaling(store.scenario, "payout").problem)

    scales = store.scenario.problem.trend_scales
    return ui.select("Trend scales", scales, choose, _SCALES, style="segments", help=_HELP)


def update(store: Store, edit: Callable[[Scenario], edits.Changes]) -> None:
    """Make an edit that may raise a trend. If a chance would pass 1, offer to rescale it."""
    if not store.scenario.problem.on_chance:
        store.update(**edit(store.scenario))
        return
    unbounded = _scaling(store.scenario, "payout")
    _use_on_the_chance(store, unbounded.replace(**edit(unbounded)))


def divided(trend: Trend, divisor: float) -> Trend:
    """The trend over a number. It stays in its family, so that its controls still work."""
    if isinstance(trend, Formula):
        return Formula(f"({trend.expression}) / {divisor:g}")
    if isinstance(trend, Table):
        return Table(tuple(value / divisor for value in trend.values))
    if isinstance(trend, Drawn):
        return Drawn(tuple((pull, value / divisor) for pull, value in trend.points))
    heights = {name: getattr(trend, name) / divisor for name in trend.knobs() if name in HEIGHTS}
    return dataclasses.replace(trend, **heights)


def _use_on_the_chance(store: Store, wanted: Scenario) -> None:
    peak = _peak(wanted)
    if peak > 1:
        why = (
            f"A trend that scales a chance cannot pass 1, and this one reaches {peak:g}. "
            "Rescaled, it makes each mean the chance at that peak."
        )
        rescale = partial(_rescale, store, wanted, peak)
        remedy = ui.button(f"Divide the trend by {peak:g}", rescale, key="rescale")
        raise ui.RefusalWithRemedy(why, remedy)
    wanted = _scaling(wanted, "chance")
    store.update(problem=wanted.problem, means=wanted.means, true_trends=wanted.true_trends)


def _rescale(store: Store, wanted: Scenario, peak: float) -> None:
    assumed = [divided(trend, peak) for trend in edits.trends(wanted)]
    changes = edits.set_trends(wanted, assumed)
    if wanted.true_trends:
        changes["true_trends"] = [divided(trend, peak) for trend in wanted.true_trends]
    _use_on_the_chance(store, wanted.replace(**changes))


def _scaling(scenario: Scenario, scales: TrendScales) -> Scenario:
    return scenario.replace(problem=dataclasses.replace(scenario.problem, trend_scales=scales))


def _peak(scenario: Scenario) -> float:
    """The highest value of any trend, rounded up to four digits, and at least 1."""
    trends = {*edits.trends(scenario), *edits.trends(scenario, true=True)}
    top = max(outline(trend, scenario.problem.horizon)[1].max() for trend in trends)
    if top <= 1:
        return 1.0
    unit = 10.0 ** (math.floor(math.log10(top)) - 3)
    return float(f"{math.ceil(top / unit - 1e-10) * unit:.4g}")
