"""The component in which the browser shows a figure."""

from collections.abc import Callable
from typing import Any, ClassVar

import param

from trendbandits_app.component import Component, scripts

SCRIPT = scripts("component.js", "figures/readout.js", "figures/screen.js")
STYLE = scripts("figures/caption.css", "figures/screen.css")


class Screen(Component):
    """A caption above a figure.

    The figure lives in a Bokeh document of its own in the browser. The server so keeps none of its
    models, and a change to it lays out nothing else on the page.
    """

    blueprint = param.String("", doc="A `Blueprint.document`.")
    state = param.String("null", doc="JSON: the caption, and the feed for that blueprint.")
    faded = param.Boolean(False)

    _esm = SCRIPT + "export function render(parts) { new Screen(parts) }"
    _stylesheets: ClassVar[list[Any]] = [STYLE]

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self.on_click: Callable[[float, float], None] = lambda x, y: None

    def receive(self, message: Any) -> None:
        self.on_click(float(message["x"]), float(message["y"]))
