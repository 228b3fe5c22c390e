"""All that a screen needs to show one chart."""

from collections.abc import Container
from typing import Any, NamedTuple

from cachetools import LRUCache
from holoviews.core.data import disable_pipeline

from trendbandits.plots import contents
from trendbandits.plots.drafts import Draft
from trendbandits.plots.elements import Chart
from trendbandits_app.figures import caption
from trendbandits_app.figures.blueprint import Blueprint, blueprint_of
from trendbandits_app.figures.feed import AxisEnds, Feed, feed_of, with_lines


class Picture(NamedTuple):
    blueprint: Blueprint
    feed: Feed
    title: str
    legend: str  # as HTML

    def state(self, name: str, ends: AxisEnds, title: str = "") -> dict[str, Any]:
        """What screen.js shows. A `title` stands in for the chart's, except to a screen reader."""
        return {
            "name": name,
            "key": self.blueprint.key,
            "caption": caption.heading(title or self.title) + self.legend,
            "spoken": self.title,
            "events": self.feed.events,
            "ends": ends._asdict(),
            "colors": self.feed.colors,
            "takes_clicks": False,
            "reads_out": True,
        }


_by_look: LRUCache[str, Picture] = LRUCache(32)


@disable_pipeline()  # HoloViews would record every look at the chart
def of_chart(chart: Chart, keys: Container[str] | None = None) -> Picture:
    """`keys` are the curves that the legend may name; by default all."""
    blueprint = blueprint_of(chart)
    return Picture(
        blueprint=blueprint,
        feed=feed_of(chart, blueprint),
        title=contents.title_of(chart),
        legend=caption.key([chart], keys),
    )


def of_draft(draft: Draft, keys: Container[str] | None = None) -> Picture:
    """The picture of its chart. Plain lines that look like earlier ones need no elements."""
    lines = draft.plain_lines()
    axes = [(each.name, each.label, each.step) for each in (draft.x, draft.y)]
    strokes = [(line.stroke, line.label, line.in_legend) for line in lines]
    look = repr((draft.title, axes, strokes, keys))
    if earlier := _by_look.get(look):
        return earlier._replace(feed=with_lines(earlier.feed, draft.x, draft.y, lines))
    picture = of_chart(draft.chart(), keys)
    if lines and picture.blueprint.sources:
        _by_look[look] = picture
    return picture
