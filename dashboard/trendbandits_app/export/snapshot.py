"""What a tab shows at one moment, as plain data that a worker thread can export."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from trendbandits.runtime import limits
from trendbandits.scenario import results
from trendbandits.scenario.model import Scenario
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.journal import sweep_csv
from trendbandits_app import theme
from trendbandits_app.captions import as_it_stands
from trendbandits_app.forms.controls import Control
from trendbandits_app.plots.layers import floats
from trendbandits_app.plots.specs import BarChart, Chart, Heatmap, Line
from trendbandits_app.views.base import View
from trendbandits_app.views.regret.charts import Shown
from trendbandits_app.views.regret.ranking import ranking


@dataclass(frozen=True)
class Snapshot:
    scenario: Scenario
    charts: Mapping[str, Chart]
    csv: Callable[[], str]
    gaps: Sequence[str]  # why some numbers are missing
    finding: str = ""
    table: Sequence[Sequence[str]] = ()  # the head comes first
    pinned: Scenario | None = None  # if its curves are on show
    means: Sequence[float] | None = None  # if the results rest on them


def snapshot(view: View) -> Snapshot:
    """Raises ValueError unless the plots show the current scenario."""
    scenario, charts, runner = as_it_stands(view.store.scenario), view.charts(), view.runner
    if scenario.tab == "play" and not charts:
        raise ValueError("Finish the game first. More ▸ Export the log has the pulls so far.")
    if runner.running or view.stale() or not (charts or runner.results):
        raise ValueError("The results are not there yet. Export them when they are drawn.")
    gaps = view.problems() + ["Some of the work has not been run."] * bool(runner.waiting)
    method = "one game" if scenario.tab == "play" else "exact"
    shown = Snapshot(scenario, charts, partial(charts_csv, scenario, charts, method), gaps)
    return _PARTICULARS[scenario.tab](view, shown) if scenario.tab in _PARTICULARS else shown


def _regret(view: Any, shown: Snapshot) -> Snapshot:
    curves, pins = view.results("current"), view.results("pinned")
    if not curves:
        raise ValueError("There are no curves to export.")
    parts, pinned, charts = [(shown.scenario, curves)], None, dict(shown.charts)
    if pins:
        pinned = as_it_stands(view.store.pinned)
        name = f"Pinned: {pinned.name}"[: limits.MAX_NAME_LENGTH]
        pinned = pinned.replace(name=name, policies=list(pins))
        parts.append((pinned, pins))
        charts |= {plot: keyed_as_pinned(charts[plot]) for plot in ("regret", "greedy_gain")}
    return replace(
        shown,
        scenario=shown.scenario.replace(policies=list(curves)),
        charts=charts,
        pinned=pinned,
        means=shown.scenario.means,
        csv=partial(results.curves_csv, *parts),
        finding=view.summary(),
        table=_texts(ranking(Shown(shown.scenario, curves, pins), {})),
    )


def keyed_as_pinned(chart: Chart) -> Chart:
    """With a legend entry for its dotted lines."""
    return replace(chart, lines=(*chart.lines, Line("Pinned", [], [], theme.GREY, "dotted")))


def _texts(table: Control) -> list[list[str]]:
    rows = [table.props["head"], *table.props["rows"]]
    return [[cell if isinstance(cell, str) else cell["text"] for cell in row] for row in rows]


def _play(view: Any, shown: Snapshot) -> Snapshot:
    game = view.moves.game
    finding = f"Game {game.seed}, in which you scored {game.score:g}."
    return replace(shown, means=game.means.tolist(), finding=finding, table=_texts(view.final))


def _errors(view: Any, shown: Snapshot) -> Snapshot:
    from trendbandits_app.views.errors.words import headline, in_prose  # tabs load when opened

    if "findings" not in view.runner.results:
        return shown
    words = headline(view.runner.results["findings"].survey, shown.scenario.errors.policy).props
    # On the page these titles say where to click.
    titles, findings = {}, [f"{words['lead']} {words['value']}"]
    if focus := view.focus:
        rest = [arm for arm in range(len(focus.pulls)) if arm not in focus.view.pair]
        fixed = "".join(f" · arm {k + 1}: {focus.successes[k]} of {focus.pulls[k]}" for k in rest)
        pulled = "".join(f" · arm {k + 1}: {focus.pulls[k]} pulls" for k in rest)
        titles["errors_overview"] = f"Errors by round and split of the pulls · grey: none{pulled}"
        titles["errors_block"] = f"Errors in one split of round {focus.round}{fixed}"
        findings.append(in_prose(focus))
    charts = {name: replace(c, title=titles.get(name, c.title)) for name, c in shown.charts.items()}
    return replace(shown, charts=charts, finding=" ".join(findings))


def _advice(view: View, shown: Snapshot) -> Snapshot:
    from trendbandits_app.views.advice.entry import names

    scenario, advice = shown.scenario, view.runner.results.get("advice")
    if advice is None:
        raise ValueError("There is no advice to export yet.")
    arms, pasts = names(scenario), scenario.advice.histories(scenario.problem)
    rows = [
        [name, past.successes, past.failures, chance, cost, advice.method]
        for name, past, chance, cost in zip(
            arms, pasts, advice.chance_best, advice.cost, strict=True
        )
    ]
    head = ["arm", "successes", "failures", "chance_best", "cost", "method"]
    return replace(
        shown,
        csv=partial(results.to_csv, scenario, head, rows),
        finding=f"Pull {' or '.join(arms[arm] for arm in advice.best_arms)} next.",
        table=[
            [
                "Arm",
                "Successes",
                "Failures",
                "Chance of the best mean",
                "Cost of pulling it",
                "Method",
            ],
            *([f"{c:.3g}" if isinstance(c, float) else str(c) for c in row] for row in rows),
        ],
    )


def _sweep(view: Any, shown: Snapshot) -> Snapshot:
    grid = Grid(as_it_stands(view.grid.scenario))
    csv = partial(sweep_csv, grid, view.points)
    return replace(
        shown, scenario=grid.scenario, means=grid.scenario.means, csv=csv, finding=view.method()
    )


_PARTICULARS = {
    "regret": _regret,
    "errors": _errors,
    "play": _play,
    "advice": _advice,
    "sweep": _sweep,
}


def charts_csv(scenario: Scenario, charts: Mapping[str, Chart], method: str) -> str:
    """The plots' series. A curve with a confidence band is simulated; the rest are by `method`."""
    head = ["plot", "series", "x", "y", "value", "low", "high", "method"]
    rows = (
        [name, *row, *(band or ("", "")), "simulate" if band else method]
        for name, chart in charts.items()
        for *row, band in _series(chart)
    )
    return results.to_csv(scenario, head, rows)


def _series(chart: Chart) -> Iterator[list[Any]]:
    if isinstance(chart, Heatmap):
        xs, ys, values = floats(chart.x).tolist(), floats(chart.y).tolist(), floats(chart.values)
        for row, column in np.argwhere(np.isfinite(values)):
            value = values[row, column].item()
            value = chart.classes[int(value)][0] if chart.classes else value
            yield [chart.value_label, xs[column], ys[row], value, ()]
        return  # its lines and marks only point at cells
    if isinstance(chart, BarChart):
        for bars in chart.bars:
            for category, value in zip(chart.categories, floats(bars.values).tolist(), strict=True):
                yield [bars.label, category, "", value, ()]
    curves: list[Any] = [*chart.lines, *chart.marks]
    for curve in [curve for curve in curves if curve.label] or chart.lines:
        columns = (curve.x, curve.y, *_confidence(curve))
        for x, y, *band in zip(*(floats(column).tolist() for column in columns), strict=True):
            yield [curve.label or chart.y_label, x, "", y, band]


def _confidence(curve: Any) -> tuple[Any, ...]:
    """A band that is centred on its curve. Any other only shades an area."""
    band = getattr(curve, "band", None) or ()
    centred = band and np.allclose(np.mean(band, axis=0), curve.y, atol=0, equal_nan=True)
    return band if centred else ()
