"""A chart as one HTML file that opens from disk, with no network.

`hv.save` and Bokeh's `file_html` will not do: even with inline resources, their pages fetch some of
Panel's files.
"""

# Bokeh's type stubs lack many of its models.
# mypy: disable-error-code="attr-defined, arg-type, call-arg"

import json
from functools import partial
from html import escape
from typing import Any

import holoviews as hv
from bokeh import models
from bokeh.embed import json_item
from bokeh.resources import Resources
from holoviews.core.traversal import unique_dimkeys
from holoviews.plotting.util import get_plot_frame

from trendbandits.plots import contents
from trendbandits.plots.elements import Chart

_PARTS_OF_BOKEH = ["bokeh", "bokeh-gl", "bokeh-widgets", "bokeh-tables"]
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<div id="chart"></div>
<script>{bokeh}</script>
<script>Bokeh.embed.embed_item({item}, "chart")</script>
</html>
"""


def as_page(chart: Chart) -> str:
    """The chart with Bokeh's tools. If it has `HoloMap`s, a slider moves through their frames."""
    if chart.traverse(specs=[hv.DynamicMap]):
        raise ValueError("chart: a DynamicMap needs Python to run; make it a HoloMap")
    title = contents.title_of(chart) or "trendbandits"
    shown = _with_a_slider(chart) if chart.traverse(specs=[hv.HoloMap]) else _figure(chart)
    return _PAGE.format(
        title=escape(title),
        bokeh="\n".join(Resources(mode="inline", components=_PARTS_OF_BOKEH).js_raw),
        item=json.dumps(json_item(shown)).replace("<", "\\u003c"),  # no label may end the script
    )


def _figure(chart: Chart) -> Any:
    return hv.render(chart, backend="bokeh")


def _with_a_slider(chart: Chart) -> Any:
    dimensions, keys = unique_dimkeys(chart)
    frames = []
    labels = []
    for key in keys:
        place = list(zip(dimensions, key, strict=True))
        at_the_key = {dimension.name: value for dimension, value in place}
        frames.append(_figure(chart.map(partial(get_plot_frame, key_map=at_the_key), hv.HoloMap)))
        labels.append(", ".join(str(each.pprint_value(value)) for each, value in place))
    if len(frames) == 1:
        return frames[0]
    stage = models.Column(children=frames[:1])
    slider = models.Slider(
        start=0,
        end=len(frames) - 1,
        value=0,
        title=", ".join(dimension.label for dimension in dimensions),
        format=models.CustomJSTickFormatter(args={"labels": labels}, code="return labels[tick]"),
        width=600,
        margin=12,
    )
    follow = models.CustomJS(
        args={"stage": stage, "frames": frames}, code="stage.children = [frames[cb_obj.value]]"
    )
    slider.js_on_change("value", follow)
    return models.Column(children=[slider, stage])
