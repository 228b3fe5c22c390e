"""Reading what a HoloViews chart holds."""

import io
from xml.etree import ElementTree

from trendbandits.plots import paper
from trendbandits.plots.elements import layers_of


def lines(chart):
    """The named curves, by label."""
    return {path["label"]: path for path in layers_of(chart)["Lines"].data if path["label"]}


def cells(chart):
    """A heatmap's values by [y, x]."""
    return layers_of(chart)["Cells"].dimension_values("value", flat=False)


def span(chart, axis):
    return next(iter(layers_of(chart).values())).get_dimension(axis).range


def saved(chart, kind):
    paper.write(paper.figure(chart), file := io.BytesIO(), kind)
    return file.getvalue()


def printed(chart):
    """Every text of the chart as a figure for a paper."""
    texts = ElementTree.fromstring(saved(chart, "svg")).findall(".//{*}text")
    return ["".join(node.itertext()).strip() for node in texts]
