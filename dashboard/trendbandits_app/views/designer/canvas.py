"""The trend's plot, with points to drag."""

# Bokeh's type stubs lack many of its models.
# mypy: disable-error-code="attr-defined, arg-type"

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bokeh import models

from trendbandits.model.trend import Trend
from trendbandits.scenario.model import Scenario
from trendbandits_app import theme
from trendbandits_app.plots.plot import Plot
from trendbandits_app.plots.specs import Line, LineChart, Marks
from trendbandits_app.session import poster
from trendbandits_app.views.designer import edits
from trendbandits_app.views.designer.handles import Points

_HEIGHT = "clamp(215px, 29vh, 360px)"  # without a legend


def trend_color(scenario: Scenario, arm: int | None, true: bool) -> str:
    if len(set(edits.trends(scenario, true))) == 1 and arm is None:
        return theme.VERMILION if true else theme.BLUE
    return theme.arm_color(arm or 0)


def trend_chart(
    scenario: Scenario, arm: int | None, marks: Sequence[Marks], pinned: Scenario | None
) -> LineChart:
    """Every distinct trend. Where the policies are misled, what they assume is dashed."""
    horizon, misled = scenario.problem.horizon, scenario.true_trends is not None
    pulls, lines = np.arange(1, horizon + 1), []
    for true in (False, True) if misled else (False,):
        trends = edits.trends(scenario, true)
        curves: dict[int | None, Trend] = dict(enumerate(trends))
        if len(set(trends)) == 1:
            curves = {arm: trends[0]}
        for owner, trend in curves.items():
            name = theme.arm_name(owner or 0) if len(curves) > 1 else "Every arm"
            if misled:
                role = "True" if true else "Assumed"
                name = f"{name}, {role.lower()}" if len(curves) > 1 else role
            dash = "dashed" if misled and not true else "solid"
            color = trend_color(scenario, owner, true)
            lines.append(Line(name, pulls, trend.payouts(horizon), color, dash, width=3))
    legend = 1 < len(lines) <= 6
    for trend in dict.fromkeys(edits.trends(pinned, true=True)) if pinned else ():
        payouts = trend.payouts((pinned or scenario).problem.horizon)
        lines.insert(0, Line("", np.arange(1, payouts.size + 1), payouts, theme.GREY, "dotted"))
    top = max(float(np.max(y)) for y in [line.y for line in lines] + [mark.y for mark in marks])
    top = 1.0 if top == 0 or 0.2 < top < 1 else top
    margin = max(0.03 * horizon, 0.5)
    return LineChart(
        title="What a success pays",
        x_label="The arm's own pull, n",
        y_label="f(n)",
        lines=tuple(lines),
        marks=tuple(marks),
        x_range=(1 - margin, horizon + margin),
        y_range=(-0.1 * top, 1.25 * top),
        legend="below" if legend else None,
    )


class Canvas:
    """`on_edit` gets all the points after one is dragged, added or deleted."""

    def __init__(self, on_edit: Callable[[Points], None]) -> None:
        self.plot = Plot("trend", hover=False, keys=["below"])
        self.points: Points = ()
        self._on_edit, self._post = on_edit, poster()
        self._source = models.ColumnDataSource({"x": [], "y": []}, name="trend.handles")
        # The thin line follows a point while it is held; the server hears of it on release.
        self._joins = models.Line(x="x", y="y", line_alpha=0.45, line_width=1.5)
        self._dots = models.Scatter(
            x="x", y="y", size=12, fill_color="white", line_width=2.5, hit_dilation=2
        )
        joins, dots = (
            models.GlyphRenderer(data_source=self._source, glyph=glyph, nonselection_glyph=None)
            for glyph in (self._joins, self._dots)
        )
        tool = models.PointDrawTool(renderers=[dots])
        figure = self.plot.figure
        figure.renderers += [joins, dots]
        figure.add_tools(tool)
        figure.toolbar.active_tap = tool
        self._source.on_change("data", self._changed)

    def show(self, chart: LineChart, points: Points, color: str) -> None:
        self.plot.show(chart)
        keyed = sum(bool(line.label) for line in chart.lines) if chart.legend else 0
        self.plot.panel.styles = {"flex": f"0 0 calc({_HEIGHT} + {(keyed + 2) // 3 * 34}px)"}
        self._joins.line_color = self._dots.line_color = color
        self.points = points
        if self._held() != points:
            self._source.data = {"x": [x for x, _ in points], "y": [y for _, y in points]}
            self._source.selected.indices = []

    def _held(self) -> Points:
        return tuple(zip(self._source.data["x"], self._source.data["y"], strict=True))

    def _changed(self, attr: str, old: Any, new: Any) -> None:
        if (held := self._held()) != self.points:
            self._post(lambda: self._on_edit(held))
