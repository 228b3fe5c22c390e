"""HoloViews builds each kind of figure once, and the page feeds it."""

import json

import holoviews as hv
import numpy as np
import pytest
from bokeh.document import Document
from bokeh.models import ColumnDataSource

import trendbandits as tb
from charts import EXAMPLES, PROBLEM, SCENARIO, example
from trendbandits import plots
from trendbandits.plots import contents
from trendbandits_app.figures.blueprint import blueprint_of
from trendbandits_app.views.plot import Plot


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_chart_can_be_fed_with_the_columns_that_holoviews_would_make(name):
    """A blueprint has sources only if the two agree, so this fails if HoloViews changes."""
    chart = example(name)
    assert len(blueprint_of(chart).sources) == len(contents.elements_of(chart))


def test_charts_with_gaps_can_be_fed():
    scenario = SCENARIO.replace(method="simulate", runs=20)
    for axes in ["on=1:5:5"], ["on=1:4:3", "mean@1=0.1:0.9:2"]:
        result = tb.sweep(scenario, *axes)
        result["regret"][:, 2] = np.nan
        assert blueprint_of(plots.sweep(result)).sources


def test_other_numbers_titles_and_sizes_share_a_figure_that_holds_none_of_them():
    longer = tb.Problem(PROBLEM.arms, 11)
    first = blueprint_of(plots.error_block(PROBLEM, (2, 0), successes=(1, 0)))
    assert blueprint_of(plots.error_block(longer, (3, 4), successes=(0, 0))) is first
    regret = blueprint_of(plots.regret(tb.run(SCENARIO)))
    assert blueprint_of(plots.regret(tb.run(SCENARIO.replace(problem=longer)))) is regret
    assert blueprint_of(plots.regret(tb.run(SCENARIO.replace(policies=["ucb1"])))) is not regret
    for blueprint in first, regret:
        described = json.loads(blueprint.document.partition("\n")[2])
        document = Document.from_json(Document().to_json(deferred=False) | described)
        sources = list(document.select({"type": ColumnDataSource}))
        assert len(sources) == len(blueprint.sources)
        assert {len(column) for source in sources for column in source.data.values()} == {0}


@pytest.mark.parametrize(
    "chart",
    [
        lambda y: hv.Spikes([(1, y)]),
        lambda y: hv.Curve([(0, 0), (1, y), (2, 1)]).opts(interpolation="steps-mid"),
        lambda y: hv.Scatter([(0, y)]).opts(size=hv.dim("y") * 2),
    ],
)
def test_any_other_holoviews_chart_is_shown_by_building_it_each_time(chart):
    plot = Plot("mine", "Mine")
    plot.show(chart(3))
    first = plot.panel.blueprint
    plot.show(chart(4))
    assert plot.panel.blueprint != first
    assert json.loads(plot.panel.state)["events"] == []


def test_a_name_stays_text_in_the_caption_and_a_long_one_is_shortened():
    arms = [tb.Arm(name="<i>@x\x00"), tb.Arm(tb.trends.Gear(1, 1), name="Subject " * 5 + "B")]
    plot = Plot("trend", "Trend")
    plot.show(plots.trend(tb.Problem(arms, 4)))
    assert "&lt;i&gt;@x </span>" in plot.caption
    assert "Subject Subject Subject Subje…</span>" in plot.caption
