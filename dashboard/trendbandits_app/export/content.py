"""What a tab hands over to be exported, and the parts that several tabs share."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trendbandits.model.problem import law_of, outcome_of, schedule_of
from trendbandits.model.trend import Trend
from trendbandits.plots import contents
from trendbandits.plots.elements import Band, Chart
from trendbandits.scenario import results
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui

CsvRow = list[Any]


@dataclass(frozen=True)
class Export:
    """What a tab shows at one moment. The two functions run on a worker thread."""

    scenario: Scenario
    setting: Sequence[ui.FormItem]  # texts and tables: what the results rest on
    findings: Sequence[ui.FormItem]  # texts and tables, as on the page
    charts: Mapping[str, Chart]
    csv: Callable[[], str]
    script: Callable[[], list[str]] | None = None  # its lines


def bandit(
    scenario: Scenario, means: Sequence[float] | None = None, title: str = "The bandit"
) -> list[ui.FormItem]:
    problem = scenario.problem
    assumed = [_in_words(arm.trend) for arm in problem.arms]
    columns = {"Arm": list(problem.names)}
    if scenario.true_trends:
        columns["Assumed trend"] = assumed
        columns["True trend"] = [_in_words(trend) for trend in scenario.true_trends]
    else:
        columns["Trend"] = assumed
    for column, form in outcome_of(problem).terms.law_columns.items():
        columns[column] = [form.format(*law_of(arm)) for arm in problem.arms]
    columns["Mean"] = [f"{mean:.4g}" for mean in means] if means else ["unknown"] * len(assumed)

    items = [heading(f"{title}, with a horizon of {problem.horizon:,}")]
    if problem.on_chance:
        items.append(remark("The trend scales the chance of success."))
    if problem.in_batches:
        items.append(remark(schedule_of(problem).in_words()))
    return [*items, ui.table(title, list(columns), zip(*columns.values(), strict=True))]


def heading(words: str) -> ui.FormItem:
    return ui.text(words, words, style="heading")


def remark(words: str) -> ui.FormItem:
    return ui.text(words, words)


def remarks(sentences: Iterable[str]) -> list[ui.FormItem]:
    return [remark(words) for words in sentences if words]


def series_csv(scenario: Scenario, rows: Iterable[CsvRow]) -> str:
    head = ["plot", "series", "x", "y", "value", "low", "high", "method"]
    return results.to_csv(scenario, head, rows)


def curve_rows(
    plot: str,
    series: str,
    x: ArrayLike,
    y: ArrayLike,
    method: str = "exact",
    band: Band | None = None,
) -> Iterator[CsvRow]:
    unknown = np.full(np.size(x), np.nan)
    lows, highs = band or (unknown, unknown)
    for at, value, low, high in np.column_stack([x, y, lows, highs]).tolist():
        yield [plot, series, at, "", value, low, high, method]


def chart_rows(charts: Mapping[str, Chart], method: str) -> Iterator[CsvRow]:
    """The cells of heatmaps, and the named curves of other charts. This only reads arrays."""
    for name, chart in charts.items():
        if layers := contents.cells_of(chart):  # whose lines only point at cells
            cells = layers[0]
            for row, column in np.argwhere(np.isfinite(cells.values)).tolist():
                x = round(cells.x[column].item(), 9)
                y = round(cells.y[row].item(), 9)
                yield [name, cells.label, x, y, cells.values[row, column].item(), "", "", method]
        else:
            for curve in contents.curves_of(chart):
                yield from curve_rows(name, curve.label, curve.x, curve.y, method)


def _in_words(trend: Trend) -> str:
    settings = ", ".join(f"{name} {value}" for name, value in trend.settings().items())
    return f"{trend.title} ({textwrap.shorten(settings, 220, placeholder=' …')})"
