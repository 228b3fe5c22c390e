"""A plot's legends and colour bar."""

# Bokeh's type stubs lack many of its models.
# mypy: disable-error-code="attr-defined, arg-type"

from collections.abc import Collection
from typing import Any, Literal

import numpy as np
from bokeh import models
from bokeh.core.properties import field

from trendbandits_app import theme
from trendbandits_app.plots import extras, layers
from trendbandits_app.plots.specs import Chart, Heatmap
from trendbandits_app.session import poster

Place = Literal["inside", "below", "colors"]
LEGENDS: tuple[Place, ...] = ("inside", "below")
ALL_KEYS: tuple[Place, ...] = (*LEGENDS, "colors")

_LEGEND = {"label_height": 14, "glyph_height": 14, "padding": 4, "styles": theme.LEGEND_STYLE}
_LEGEND |= {"visible": False, "syncable": False}


def _build(place: Place) -> Any:
    if place == "colors":
        return models.ColorBar(
            color_mapper=models.LinearColorMapper(["grey"], low=0, high=1),
            formatter=extras.tick_formatter(),
            width=14,
            visible=False,
            syncable=False,
        )
    return models.Legend(location="center", ncols=3 if place == "below" else "auto", **_LEGEND)


class Keys:
    """They are there from the start, hidden: added later to several plots at once, they can be laid
    out in the browser before they are built. Each slows every session, so a plot names its own.
    """

    def __init__(self, places: Collection[Place]) -> None:
        self._models: dict[str, Any] = {place: _build(place) for place in places}
        self._listed: tuple[list[Any], str | None] = ([], None)
        self._post = poster()

    def at(self, place: Place) -> list[Any]:
        return [self._models[place]] if place in self._models else []

    def show(self, chart: Chart, renderers: dict[str, Any]) -> None:
        if isinstance(chart, Heatmap):
            self._color(chart, renderers["cells"])
        elif "colors" in self._models:
            self._models["colors"].visible = False
        shown = [renderers[name] for name in ("bars", "lines", "marks") if name in renderers]
        shown = [layer for layer in shown if layer.data_source.length]
        listed = shown, chart.legend if shown else None
        if listed != self._listed:
            self._listed = listed
            if any(model.document for model in self._models.values()):
                self._post(self._list)  # later, so that the browser has built the layers
            else:
                self._list()

    def _color(self, chart: Heatmap, cells: Any) -> None:
        low, high = layers.color_range(chart)
        palette = [color for _, color in chart.classes] or list(layers.PALETTES[chart.palette])
        kind = models.LogColorMapper if chart.log else models.LinearColorMapper
        cells.glyph.color_mapper.palette = palette
        names = {i: label for i, (label, _) in enumerate(chart.classes)}
        colored = np.isfinite(layers.floats(chart.values))
        if chart.muted is not None:
            colored &= ~np.asarray(chart.muted)
        self._models["colors"].update(
            visible=bool(colored.any()),
            color_mapper=kind(palette=palette, low=low, high=high),
            title=chart.value_label,
            ticker=models.FixedTicker(ticks=[*names]) if names else "auto",
            major_label_overrides=names,
        )

    def _list(self) -> None:
        shown, corner = self._listed
        wanted = corner if corner in (None, "below") else "inside"
        for place in self._models.keys() & LEGENDS:
            legend = self._models[place]
            legend.visible = place == wanted
            if legend.visible:
                legend.location = "center" if place == "below" else corner
                legend.items = [
                    models.LegendItem(label=field("label"), renderers=[layer]) for layer in shown
                ]
