import numpy as np
import pytest
from bokeh.document import Document

from trendbandits.policies import POLICIES
from trendbandits_app import theme
from trendbandits_app.plots.keys import ALL_KEYS
from trendbandits_app.plots.layers import Axis
from trendbandits_app.plots.plot import Plot
from trendbandits_app.plots.specs import BarChart, Bars, Heatmap, Line, LineChart

NAMES = {"title": "t", "x_label": "x", "y_label": "y"}


def test_no_two_policies_look_alike():
    looks = {(theme.policy_color(name), theme.policy_dash(name)) for name in POLICIES}
    assert len(looks) == len(POLICIES)


@pytest.mark.parametrize(
    ("centres", "position", "expected"),
    [([2, 4, 6], 4.9, 4), ([2, 4, 6], 7.1, None), ([1, 10, 100], 1.6, 100), ([5], 5.2, 5)],
)
def test_a_click_finds_its_cell(centres, position, expected):
    assert Axis(centres).centre_at(position) == expected


def test_one_figure_shows_each_kind_of_chart_and_nothing_of_the_last():
    plot, document = Plot("p", keys=ALL_KEYS), Document()
    document.add_root(plot.figure)
    for chart, layers in [
        (LineChart(**NAMES, lines=(Line("a", [1, 2], [3, 4]),)), {"lines", "readings"}),
        (Heatmap(**NAMES, x=[1, 2], y=[0], values=[[0, np.nan]], value_label="v"), {"cells"}),
        (BarChart(**NAMES, categories=("a",), bars=(Bars("b", [1]),)), {"bars"}),
        (LineChart(**NAMES), set()),
    ]:
        plot.show(chart)
        sources = [renderer.data_source for renderer in plot.figure.renderers]
        assert {source.name[2:] for source in sources if source.length} == layers
        document.to_json()


def test_a_label_stays_text_in_the_hover():
    plot = Plot("p")
    plot.show(LineChart(**NAMES, lines=(Line("<i>@x", [1], [1]),)))
    assert "&lt;i&gt;&#64;x" in plot.figure.tools[0].tooltips


@pytest.mark.parametrize(
    ("ys", "settings", "expected"),
    [
        ([0, 10, np.nan], {}, (-0.5, 10.5)),
        ([2, 12], {"y_range": (0, None)}, (0, 12.5)),
        ([1, 1 + 1e-12], {}, (0.89, 1.11)),
        ([0, 0], {}, (-0.05, 1.05)),
        ([], {}, (-0.05, 1.05)),
        ([1, 1e20], {"log_y": True}, (0.1, 1e21)),
    ],
)
def test_the_axes_cover_the_data_and_do_not_magnify_rounding(ys, settings, expected):
    plot = Plot("p")
    plot.show(LineChart(**NAMES, lines=(Line("a", range(len(ys)), ys),), **settings))
    assert (plot.figure.y_range.start, plot.figure.y_range.end) == pytest.approx(expected)
