"""The controls that shape a trend."""

import dataclasses
import inspect
import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from trendbandits.model.formula import FUNCTIONS
from trendbandits.model.problem import Problem, outcome_of
from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.model.trends import Drawn, Formula, Table
from trendbandits.runtime import limits
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.designer.handles import handles
from trendbandits_app.views.designer.scaling import HEIGHTS

_FORMULA_HELP = (
    "The trend at an arm's n-th pull; press Enter to apply it. Use + - * / ^, comparisons such as "
    f"(n <= 20), pi, e and {', '.join(FUNCTIONS)}."
)
_TYPED_VALUES = 400  # a longer table is edited in its file


def trend_controls(
    trend: Trend, problem: Problem, use: Callable[[Trend], None]
) -> list[ui.FormItem]:
    horizon = problem.horizon
    titles = {family: kind.title for family, kind in FAMILIES.items()}
    family = ui.select(
        "Family",
        trend.family,
        lambda chosen: use(as_family(trend, chosen, horizon)),
        titles,
        help=about(trend),
    )
    controls = [family, *_sliders(trend, problem, use)]
    if isinstance(trend, Formula):
        controls.append(
            ui.entry(
                "f(n) =",
                trend.expression,
                lambda text: use(Formula(text)),
                help=_FORMULA_HELP,
                style="code short",
            )
        )
    elif isinstance(trend, Table) and len(trend.values) <= _TYPED_VALUES:
        controls.append(
            ui.entry(
                "Values",
                " ".join(f"{value:.12g}" for value in trend.values),
                lambda text: use(Table(_read_values(text))),
                help="The trend at pulls 1, 2, …, with spaces between them. The last one holds.",
                style="code short",
            )
        )
    elif isinstance(trend, Drawn):
        hint = "Click the plot to add a point. Choose one to type its values or remove it."
        controls.append(ui.text("drawing", hint, style="muted"))
    return controls


def about(trend: Trend) -> str:
    return (inspect.getdoc(trend) or "").partition("\n\n")[0]


def as_family(trend: Trend, family: str, horizon: int) -> Trend:
    """Points and tables carry on from the present curve; other families start from their own."""
    if family == Drawn.family:
        return Drawn(handles(trend, horizon))
    if family == Table.family:
        if horizon > limits.MAX_HORIZON:
            raise ValueError(
                f"a table reaches {limits.MAX_HORIZON:,} pulls; draw the trend instead"
            )
        return Table(tuple(float(f"{value:.4g}") for value in trend.payouts(horizon)))
    return FAMILIES[family].for_horizon(horizon)


def _read_values(text: str) -> Any:
    """Where spaces or semicolons part the values, a comma within one is a decimal mark."""
    if unclear := re.fullmatch(r"\s*(\d+),(\d+)\s*", text):
        first, second = unclear.groups()
        raise ValueError(f"write {first}.{second} for one value, or {first} {second} for two")
    words = re.split(r",?[\s;]+", text.strip(" ,;"))
    if len(words) == 1:
        return words[0].split(",")
    return [word.replace(",", ".") for word in words]


def _sliders(trend: Trend, problem: Problem, use: Callable[[Trend], None]) -> list[ui.FormItem]:
    def turn(name: str, value: float) -> None:
        use(dataclasses.replace(trend, **{name: value}))

    height = outcome_of(problem).terms.height
    sliders = []
    for name, knob in trend.knobs().items():
        value = getattr(trend, name)
        stretch = knob.stretch(problem.horizon)
        if name in HEIGHTS and not knob.pulls_power:
            label = knob.label.replace("Payout", height.capitalize()).replace("payout", height)
            knob = dataclasses.replace(
                knob, label=label, high=1 if problem.on_chance else knob.high
            )
        step = 10.0 ** math.floor(math.log10((knob.high - knob.low) * stretch / 50))
        if isinstance(value, int):
            step = 1
        slider = ui.slider(
            knob.label,
            value,
            partial(turn, name),
            low=_rounded_up(knob.low * stretch, step),
            high=_rounded_up(knob.high * stretch, step),
            step=step,
            help=f"{about(trend)} Type in the box to go past the slider's ends.",
        )
        sliders.append(slider)
    return sliders


def _rounded_up(value: float, step: float) -> float:
    return round(math.ceil(value / step) * step, 12)
