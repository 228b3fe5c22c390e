"""The component in which the browser shows a figure."""

from collections.abc import Callable
from typing import Any, ClassVar

import param

from trendbandits_app.component import Component, scripts
from trendbandits_app.figures.blueprint import Blueprint
from trendbandits_app.figures.feed import Feed

SCRIPT = scripts("component.js", "figures/readout.js", "figures/screen.js")
STYLE = scripts("figures/caption.css", "figures/screen.css")


def state_of(
    name: str,
    blueprint: Blueprint,
    feed: Feed,
    caption: str,
    spoken: str,
    takes_clicks: bool = False,
    reads_out: bool = True,
) -> dict[str, Any]:
    """What screen.js shows. `caption` is HTML, and `spoken` is for a screen reader."""
    return {
        "name": name,
        "key": blueprint.key,
        "caption": caption,
        "spoken": spoken,
        "events": feed.events,
        "ends": feed.ends._asdict(),
        "colors": feed.colors,
        "takes_clicks": takes_clicks,
        "reads_out": reads_out,
    }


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
