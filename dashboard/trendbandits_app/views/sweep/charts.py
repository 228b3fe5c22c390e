"""A sweep's chart, from the points that have finished."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from trendbandits.policies import POLICIES
from trendbandits.sweeps import axes
from trendbandits.sweeps.grid import Grid
from trendbandits.sweeps.points import Point
from trendbandits_app import theme
from trendbandits_app.plots.specs import Chart, Heatmap, Line, LineChart, Marks
from trendbandits_app.views.regret.charts import STANDARD_ERRORS
from trendbandits_app.views.sweep.controls import shown_policy

Points = Mapping[int, Point]

_MEASURES = {
    "regret": ("Regret after the last round", "Expected regret"),
    "loss": ("Reward lost against the optimal policy", "Expected loss"),
    "winner": ("The policy with the least regret", "Expected regret"),
}
_MARKED_POINTS = 40


def sweep_chart(grid: Grid, points: Points) -> Chart:
    if len(grid.axes) == 1:
        return _lines(grid, points)
    across, up = (axes.describe(grid.scenario, axis).label for axis in grid.axes)
    frame = {"x_label": across, "y_label": up, "x": grid.values[0], "y": grid.values[1]}
    winner = grid.scenario.sweep.measure == "winner"
    cells = _winners(grid, points) if winner else _one_policy(grid, points)
    cells["values"] = cells["values"].reshape(grid.shape).T
    return Heatmap(**frame, **cells)  # type: ignore[arg-type]


def _measured(grid: Grid, points: Points, policy: str) -> np.ndarray:
    values, loss = np.full(grid.size, np.nan), grid.scenario.sweep.measure == "loss"
    for number, point in points.items():
        values[number] = point.loss(policy) if loss else point.scores[policy].regret
    return values


def _lines(grid: Grid, points: Points) -> LineChart:
    measure, x = grid.scenario.sweep.measure, np.array(grid.values[0], dtype=float)
    lines, marks = [], []
    for name in grid.policies:
        y, color = _measured(grid, points, name), theme.policy_color(name)
        margin = np.zeros(grid.size)
        for number, point in points.items():
            margin[number] = STANDARD_ERRORS * point.scores[name].regret_se
        band = (y - margin, y + margin) if measure != "loss" and (margin > 0).any() else None
        lines.append(Line(POLICIES[name].title, x, y, band=band, **theme.policy_stroke(name)))
        marked = np.flatnonzero(np.isfinite(y) & (grid.size <= _MARKED_POINTS)).tolist()
        if measure == "winner":
            marked = [number for number, point in points.items() if name in point.winners]
        marks.append(Marks("", x[marked], y[marked], color, size=14 if measure == "winner" else 6))
    title, y_label = _MEASURES[measure]
    title = "Regret after the last round · dots: the winner" if measure == "winner" else title
    room = 0.02 * (np.ptp(x) or 1)
    return LineChart(
        title=title + " · shaded: 95% confidence" * any(line.band for line in lines),
        x_label=axes.describe(grid.scenario, grid.axes[0]).label,
        y_label=y_label,
        lines=tuple(lines),
        marks=tuple(marks),
        x_range=(x[0] - room, x[-1] + room),
        legend="below",
    )


def _one_policy(grid: Grid, points: Points) -> dict[str, Any]:
    policy, (title, label) = shown_policy(grid.scenario), _MEASURES[grid.scenario.sweep.measure]
    values = _measured(grid, points, policy)
    cells = {"title": f"{POLICIES[policy].title}: {title.lower()}", "value_label": label}
    reach = np.nanmax(np.abs(values), initial=0)
    if np.nanmin(values, initial=0) < -1e-6 * reach:  # red stays worse than optimal
        return {**cells, "values": values, "palette": "diverging", "value_range": (-reach, reach)}
    return {**cells, "values": values, "palette": "heat", "value_range": (0, None)}


def _winners(grid: Grid, points: Points) -> dict[str, Any]:
    winners = {
        n: p.winners[0] if len(p.winners) == 1 else "" for n, p in points.items() if p.winners
    }
    names = [name for name in (*grid.policies, "") if name in winners.values()] or [""]
    values = np.full(grid.size, np.nan)
    values[list(winners)] = [names.index(name) for name in winners.values()]
    classes: dict[str, str] = {}
    for name in names:
        color = theme.policy_color(name) if name else theme.GREY
        if color in classes.values():  # lines tell such policies apart by their dashes
            color = "#" + bytes((part + 255) // 2 for part in bytes.fromhex(color[1:])).hex()
        classes[POLICIES[name].title if name else "Tie"] = color
    title = _MEASURES["winner"][0]
    return {
        "title": title,
        "value_label": "Winner",
        "values": values,
        "classes": (*classes.items(),),
    }
