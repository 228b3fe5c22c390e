"""What a tab shows at one moment, as plain data that a worker thread can export."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from trendbandits.scenario import results
from trendbandits.scenario.model import Scenario
from trendbandits.sweeps.journal import sweep_csv
from trendbandits_app.plots.layers import floats
from trendbandits_app.plots.specs import BarChart, Chart, Heatmap
from trendbandits_app.views.base import View
from trendbandits_app.views.regret.charts import Shown
from trendbandits_app.views.regret.ranking import ranking
from trendbandits_app.views.regret.view import RegretView
from trendbandits_app.views.sweep.view import SweepView


@dataclass(frozen=True)
class Snapshot:
    scenario: Scenario
    charts: Mapping[str, Chart]
    remarks: list[str]  # how the numbers were made, and which are missing
    csv: Callable[[], str]
    table: list[list[str]]  # the head comes first


def snapshot(view: View) -> Snapshot:
    """Raises ValueError unless the plots show the current scenario."""
    if view.runner.running or view.stale():
        raise ValueError("The results are not there yet. Export them when they are drawn.")
    scenario, charts = view.store.scenario, view.charts()
    table: list[list[str]] = []
    csv: Callable[[], str] = partial(charts_csv, scenario, charts)
    if isinstance(view, SweepView) and view.grid:
        scenario, csv = view.grid.scenario, partial(sweep_csv, view.grid, view.points)
    elif isinstance(view, RegretView):
        curves = {
            name: data for (role, name), data in view.runner.results.items() if role == "current"
        }
        scenario = scenario.replace(policies=list(curves))
        csv = partial(results.curves_csv, view.store.scenario, curves)
        ranked = ranking(Shown(scenario, curves), {}).props
        rows = [ranked["head"], *ranked["rows"]]
        table = [[c if isinstance(c, str) else c["text"] for c in row] for row in rows]
    sentences = view.summary().split(". ")
    about = ". ".join(words for words in sentences if not words.startswith("Click")).rstrip(".")
    return Snapshot(scenario, charts, [f"{about}."] * bool(about) + view.problems(), csv, table)


def charts_csv(scenario: Scenario, charts: Mapping[str, Chart]) -> str:
    """Every labelled series of the plots. A curve is simulated if it has a confidence band."""
    head = ["plot", "series", "x", "y", "value", "low", "high", "method"]
    rows = ([name, *row] for name, chart in charts.items() for row in _series(chart))
    return results.to_csv(scenario, head, rows)


def _series(chart: Chart) -> Iterator[list[Any]]:
    if isinstance(chart, Heatmap):
        xs, ys, values = floats(chart.x), floats(chart.y), floats(chart.values)
        for row, column in np.argwhere(np.isfinite(values)):
            value = values[row, column].item()
            value = chart.classes[int(value)][0] if chart.classes else value
            yield [chart.value_label, xs[column].item(), ys[row].item(), value, "", "", "exact"]
    for bars in chart.bars if isinstance(chart, BarChart) else ():
        for category, value in zip(chart.categories, floats(bars.values).tolist(), strict=True):  # type: ignore[attr-defined]
            yield [bars.label, category, "", value, "", "", "exact"]
    labelled = [series for series in (*chart.lines, *chart.marks) if series.label]
    for series in labelled or chart.lines:
        band = getattr(series, "band", None)
        columns = [floats(column).tolist() for column in (series.x, series.y, *(band or ()))]
        for x, y, *ends in zip(*columns, strict=True):
            method = "simulate" if band else "exact"
            yield [series.label or chart.y_label, x, "", y, *(ends or ("", "")), method]
