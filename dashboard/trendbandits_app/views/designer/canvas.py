"""The trend's plot, with points to drag."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import param

from trendbandits.plots.elements import Chart
from trendbandits_app.component import Component
from trendbandits_app.views.designer.handles import Handles
from trendbandits_app.views.plot import Plot

_HERE = Path(__file__).parent


class HandleLayer(Component):
    """A button over the plot for each point, so that a finger and a keyboard can move it too."""

    state = param.String("null")  # JSON

    _esm = (_HERE / "handles.js").read_text("utf-8")
    _stylesheets: ClassVar[list[Any]] = [(_HERE / "handles.css").read_text("utf-8")]

    def __init__(self, on_edit: Callable[[Handles], None]) -> None:
        super().__init__()
        self._on_edit = on_edit

    def receive(self, message: Any) -> None:
        self._on_edit(tuple((float(x), float(y)) for x, y in message))


class Canvas:
    """`on_edit` gets all the points after one is moved, added or removed."""

    def __init__(self, on_edit: Callable[[Handles], None]) -> None:
        self.points: Handles = ()
        self._on_edit, self._shown = on_edit, 0
        self.plot = Plot("trend", "Trend", self._add, least_height=180, hover=False)
        self.plot.panel.styles |= {
            "flex": "none",
            "position": "relative",
            "--plot-height": "clamp(180px, 24vh, 300px)",
        }
        self.layer = HandleLayer(on_edit)

    def show(self, chart: Chart, points: Handles, color: str, horizon: int) -> None:
        self.plot.show(chart)
        if self.layer not in self.plot.panel:
            self.plot.panel.append(self.layer)
        self.points, self._shown = (
            points,
            self._shown + 1,
        )  # counted, so that a refused move snaps back
        state = {"points": points, "color": color, "horizon": horizon, "count": self._shown}
        self.layer.state = json.dumps(state)

    def _add(self, pull: float, payout: float) -> None:
        self._on_edit((*self.points, (pull, float(f"{payout:.3g}"))))
