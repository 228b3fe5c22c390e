"""Reading what a HoloViews chart holds."""

import io
from xml.etree import ElementTree

from trendbandits.plots import contents, paper
from trendbandits_app.figures.feed import axis_ends


def lines(chart):
    """The named curves by label, each with its "x", "y" and "band"."""
    return {curve.label: curve._asdict() for curve in contents.curves_of(chart)}


def colors(chart):
    """The colour of each named curve."""
    named = [each for each in contents.elements_of(chart) if each.label in lines(chart)]
    return {each.label: contents.options_of(each)["color"] for each in named}


def cells(chart):
    """A heatmap's values by [y, x]."""
    return contents.cells_of(chart)[0].values


def span(chart, axis):
    """The ends of the "x" or "y" axis on the page."""
    return getattr(axis_ends(chart), axis)


def saved(chart, kind):
    file = io.BytesIO()
    paper.write(paper.figure(chart), file, kind)
    return file.getvalue()


def printed(chart):
    """Every text of the chart as a figure for a paper."""
    texts = ElementTree.fromstring(saved(chart, "svg")).findall(".//{*}text")
    return ["".join(node.itertext()).strip() for node in texts]
