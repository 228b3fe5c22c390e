"""HoloViews builds each kind of figure once, and the page feeds it."""

import base64
import gzip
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
from trendbandits.plots.drafts import Draft
from trendbandits.plots.elements import ByKey, CentredText, Dots, Line, axis
from trendbandits.plots.looks import Stroke
from trendbandits_app.figures import blueprint as blueprints
from trendbandits_app.figures import picture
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


def test_a_figure_that_is_built_again_is_sent_again():
    """Its models have new ids, which the figure that a browser still shows does not know."""
    plot = Plot("regret", "Regret")
    plot.show(example("regret"))
    first = json.loads(plot.panel.state)["key"]
    blueprints._blueprints.clear()
    plot.show(example("regret"))
    second = json.loads(plot.panel.state)["key"]
    assert second != first
    assert plot.panel.blueprint.startswith(second)


def random_draft(rng):
    """Few looks and many numbers, some of them flat, broken, single, banded or very many."""

    def line(label):
        size = rng.choice([0, 1, 2, 60, 60, 60, 500, 5000])
        y = rng.normal(size=size) * rng.choice([0, 1e-9, 1, 1]) + rng.choice([0, 3])
        if size > 2 and rng.random() < 0.2:
            y[1] = np.nan
        band = (y - 1, y + 1) if rng.random() < 0.1 else None
        return Line(np.arange(size), y, Stroke("red"), label, band)

    parts = [ByKey("policy", {"a": line("A")}), None, line("B")]
    parts.append(CentredText("Words" if rng.random() < 0.1 else ""))
    if rng.random() < 0.1:
        parts.append(Dots([1], [2], "blue"))
    at_least = (None, None) if rng.random() < 0.5 else (-rng.random(), rng.random())
    return Draft(
        "Title", axis("round", "Round", counts=True), axis("y", "Y", at_least=at_least), parts
    )


def as_a_browser_reads(value):
    if isinstance(value, list | tuple):
        return [as_a_browser_reads(each) for each in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "ndarray":
        return np.frombuffer(gzip.decompress(base64.b64decode(value["array"]["data"]))).tolist()
    return {name: as_a_browser_reads(each) for name, each in value.items()}


@pytest.mark.slow
def test_a_draft_gives_the_picture_of_its_chart(monkeypatch):
    rng = np.random.default_rng(0)
    charts_made = []
    chart_of = Draft.chart
    monkeypatch.setattr(Draft, "chart", lambda draft: charts_made.append(1) or chart_of(draft))
    monkeypatch.setattr(picture, "_by_look", {})
    for _ in range(40):
        draft = random_draft(rng)
        quick = picture.of_draft(draft)
        slow = picture.of_chart(chart_of(draft))
        assert (quick.title, quick.legend) == (slow.title, slow.legend)
        assert quick.feed.ends == slow.feed.ends
        if slow.blueprint.sources:
            assert quick.blueprint is slow.blueprint
        np.testing.assert_equal(
            as_a_browser_reads(quick.feed.events), as_a_browser_reads(slow.feed.events)
        )
    assert len(charts_made) < 30
