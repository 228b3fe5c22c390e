"""What a tab hands over to be exported, and the parts that several tabs share."""

import dataclasses
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trendbandits.model.trend import Trend
from trendbandits.plots.elements import Chart, layers_of
from trendbandits.scenario import results
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui


@dataclass(frozen=True)
class Export:
    """What a tab shows at one moment. The two functions run on a worker thread."""

    scenario: Scenario
    setting: Sequence[ui.Item]  # texts and tables: what the results rest on
    findings: Sequence[ui.Item]  # texts and tables, as on the page
    charts: Mapping[str, Chart]
    csv: Callable[[], str]
    script: Callable[[], list[str]] | None = None  # its lines


def bandit(
    scenario: Scenario, means: Sequence[float] | None = None, title: str = "The bandit"
) -> list[ui.Item]:
    arms, true = scenario.problem.arms, scenario.true_trends or ()
    columns = {
        "Arm": list(scenario.problem.names),
        "Assumed trend" if true else "Trend": [_in_words(arm.trend) for arm in arms],
        "True trend": [_in_words(trend) for trend in true],
        "Prior": ["Beta({:g}, {:g})".format(*arm.prior) for arm in arms],
        "Mean": [f"{mean:.4g}" for mean in means or ()] or ["unknown"] * len(arms),
    }
    filled = {head: cells for head, cells in columns.items() if cells}
    return [
        heading(f"{title}, with a horizon of {scenario.problem.horizon:,}"),
        remark("The trend scales the chance of success." * scenario.problem.on_chance),
        ui.table(title, list(filled), zip(*filled.values(), strict=True)),
    ]


def heading(words: str) -> ui.Item:
    return ui.text(words, words, style="heading")


def remark(words: str) -> ui.Item:
    return ui.text(words, words)


def series_csv(scenario: Scenario, rows: Iterable[list[Any]]) -> str:
    head = ["plot", "series", "x", "y", "value", "low", "high", "method"]
    return results.to_csv(scenario, head, rows)


def curve_rows(
    plot: str, series: str, x: ArrayLike, y: ArrayLike, method: str = "exact", band: Any = None
) -> Iterator[list[Any]]:
    edges = band or np.full((2, np.size(x)), np.nan)
    for at, *numbers in np.column_stack([x, y, *edges]).tolist():
        yield [plot, series, at, "", *numbers, method]


def chart_rows(charts: Mapping[str, Chart], method: str) -> Iterator[list[Any]]:
    """The cells of heatmaps and the named curves of other charts."""
    for name, layers in zip(charts, map(layers_of, charts.values()), strict=True):
        if (cells := layers.get("Cells")) is not None:  # its lines only point at cells
            values, (left, bottom, *_) = cells.data[::-1, :, 1], cells.bounds.lbrt()
            for y, x in np.argwhere(np.isfinite(values)).tolist():
                at = left + x + 0.5, bottom + y + 0.5
                yield [name, cells.vdims[0].label, *at, values[y, x].item(), "", "", method]
        else:
            for path in (path for path in layers["Lines"].data if path["label"]):
                yield from curve_rows(name, path["label"], path["x"], path["y"], method)


def _in_words(trend: Trend) -> str:
    settings = ", ".join(f"{name} {value}" for name, value in dataclasses.asdict(trend).items())
    return f"{trend.title} ({textwrap.shorten(settings, 220, placeholder=' …')})"
