"""The trend's plot, with points to drag."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import param

from trendbandits.plots.drafts import Draft
from trendbandits_app import drag
from trendbandits_app.component import scripts
from trendbandits_app.figures.screen import SCRIPT, STYLE, Screen
from trendbandits_app.state import Store
from trendbandits_app.views.designer.handles import Handles
from trendbandits_app.views.plot import Plot


class TrendScreen(Screen):
    """A screen with a button over each point, so that a finger and a keyboard can move it too."""

    handles = param.String("null")  # JSON

    _esm = SCRIPT + scripts("drag.js", "views/designer/handles.js")
    _stylesheets: ClassVar[list[Any]] = [STYLE, scripts("views/designer/handles.css")]

    def __init__(self, on_points: Callable[[Handles, bool], None]) -> None:
        super().__init__(margin=(4, 4, 4, 16))
        self._on_points = on_points

    def receive(self, message: Any) -> None:
        if "points" in message:
            points = tuple((float(pull), float(payout)) for pull, payout in message["points"])
            self._on_points(points, message.get("held", False))
        else:
            super().receive(message)

    def answer(self, answer: drag.DragAnswer) -> None:
        self._send_msg(answer)


class Canvas:
    """`use` makes a trend of all the points, and is previewed while one is held.

    If it raises ValueError once the point is released, `refused` gets that.
    """

    def __init__(
        self,
        store: Store,
        use: Callable[[Handles], None],
        refused: Callable[[ValueError], None],
    ) -> None:
        self.points: Handles = ()
        self.screen = TrendScreen(self.edit)
        self.plot = Plot("trend", "Trend", self._add, hover=False, screen=self.screen)
        self.screen.styles |= {"flex": "none", "--plot-height": "clamp(180px, 24vh, 300px)"}
        self._store = store
        self._use = use
        self._refused = refused
        self._point_held = False
        self._look: dict[str, Any] = {}
        self._sent = 0

    def show(self, draft: Draft, points: Handles, color: str, horizon: int) -> None:
        self.plot.steady = self._store.dragging
        self.plot.show(draft)
        if self._point_held and self._store.dragging:  # the browser has the points in hand
            return
        self.points = points
        self._look = {"color": color, "horizon": horizon}
        self._send_points()

    def edit(self, points: Handles, held: bool = False) -> None:
        """The user has moved, added or removed a point, and may still be holding it."""
        self._point_held = held
        use = partial(self._use, points)
        if held:
            drag.move(self._store, use, self.screen.answer)
            return
        try:
            self._store.release(use)
        except ValueError as error:
            self._refused(error)
        self._send_points()

    def _send_points(self) -> None:
        """The count has even unchanged points sent, so that a refused move snaps back."""
        self._sent += 1
        self.screen.handles = json.dumps({"points": self.points, **self._look, "count": self._sent})

    def _add(self, pull: float, payout: float) -> None:
        self.edit((*self.points, (pull, float(f"{payout:.3g}"))))
