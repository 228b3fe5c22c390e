"""The lesson and saved plots, opened from disk with the network off."""

from contextlib import contextmanager
from pathlib import Path

import holoviews as hv
import numpy as np
import pytest
from playwright.sync_api import expect

import trendbandits as tb
from trendbandits import plots
from trendbandits.cli import main
from trendbandits.plots.looks import policy_title
from trendbandits.scenario.presets import DEFAULT
from trendbandits.sweeps.axes import with_axes

ODD = "</script><img src=x> {a}"


@contextmanager
def offline(browser, tools, path):
    """A Dashboard on the file. Fails on any error, or on a request for anything else."""
    faults = []
    with browser.new_context(offline=True) as context:
        app = tools.Dashboard(context.new_page(), path.as_uri())
        inside = app.url, "data:", "blob:"
        app.page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        app.page.on("pageerror", lambda error: faults.append(error.stack))
        app.page.on("request", lambda asked: asked.url.startswith(inside) or faults.append(asked))
        app.page.goto(app.url)
        yield app
    assert not faults


def with_a_gap(scenario, gap):
    arm = tb.Arm(tb.trends.Gear(on=15, off=gap))
    return scenario.replace(problem=tb.Problem([arm] * 2, scenario.problem.horizon))


def shows(app, scenario):
    """The trend, the curves and the ranking are the engine's for this scenario."""
    regret = tb.run(scenario)["regret"]
    trend = scenario.problem.values_of(scenario.problem.arms[0].trend)

    def are_drawn():
        np.testing.assert_allclose(app.data("regret.lines").get("ys", []), regret, atol=1e-12)
        np.testing.assert_allclose(app.data("trend.lines").get("ys", []), [trend])

    app.until(are_drawn)
    last = regret.isel(round=-1).to_series().sort_values(kind="stable")
    rows = app.page.get_by_role("region", name="Ranking").get_by_role("row").all()[1:]
    for row, (name, value) in zip(rows, last.items(), strict=True):
        title, figure, *_ = row.get_by_role("cell").all_inner_texts()
        assert (title, float(figure)) == (policy_title(name), pytest.approx(value, abs=0.005))


def test_the_opening_presets_lesson_is_small_and_follows_its_slider(browser, tools, tmp_path):
    path = tmp_path / "lesson.html"
    with pytest.raises(SystemExit, match="0"):
        main(["report", DEFAULT.link(), "--vary", "off=0:40:21", "--output", str(path)])
    assert path.stat().st_size < 8e6
    with offline(browser, tools, path) as app:
        shows(app, DEFAULT)
        ends = app.ends("regret")
        slider = app.page.get_by_role("slider", name="Length of the gap")
        for key, gap in ("ArrowLeft", 18), ("End", 40):
            slider.press(key)
            expect(slider).to_have_attribute("aria-valuetext", str(gap))
            shows(app, with_a_gap(DEFAULT, gap))
        assert app.ends("regret") == ends
        for width, height in (390, 844), (1024, 768), (1920, 1080):
            app.page.set_viewport_size({"width": width, "height": height})
            app.until(lambda: app.page.evaluate("document.body.scrollWidth <= innerWidth"))
            expect(app.page.get_by_role("figure", name="Regret")).to_be_in_viewport(ratio=0.95)


def test_export_gives_a_lesson_with_two_sliders_whose_words_stay_text(
    app, browser, tools, tmp_path
):
    arms = [tb.Arm(name=ODD), tb.Arm()]
    scenario = tb.Scenario(
        name=ODD, note=ODD, problem=tb.Problem(arms, 9), policies=["greedy"], means=(0.2, 0.6)
    )
    page = app.open(with_axes(scenario, ["horizon=5:9:2", "mean@1=0.2:0.8:3"]).replace(tab="sweep"))
    expect(page.get_by_text("6 points, all exact")).to_be_visible()
    app.press("Export")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Lesson as HTML").click()
    path = Path(tmp_path, "lesson.html")
    saved.value.save_as(path)
    with offline(browser, tools, path) as lesson:
        shows(lesson, scenario)
        expect(lesson.page.get_by_role("heading", level=1)).to_have_text(ODD)
        lesson.page.get_by_role("slider", name="Horizon").press("Home")
        lesson.page.get_by_role("slider", name=f"Mean, {ODD}").press("End")
        shows(lesson, scenario.replace(problem=tb.Problem(arms, 5), means=(0.8, 0.6)))
        with lesson.page.expect_download() as source:
            lesson.page.get_by_role("link", name="this scenario").click()
        assert tb.load_scenario(source.value.path()).problem == scenario.problem


def test_a_saved_plot_opens_and_a_holomap_has_a_slider(browser, tools, tmp_path):
    def problem(gap):
        return tb.Problem([tb.Arm(tb.trends.Gear(2, gap), name=ODD), tb.Arm()], 9)

    def drawn_values(app):
        return app.page.evaluate(
            """() => [...Bokeh.index.all_views()]
                .filter(({model}) => model.type === "GlyphRenderer" && model.data_source.data.trend)
                .map(({model}) => [...model.data_source.data.trend])"""
        )

    frames = hv.HoloMap({gap: plots.trend(problem(gap)) for gap in (1, 4)}, "Gap")
    for chart in plots.trend(problem(1)), frames + plots.error_map(problem(1)):
        plots.save(chart, tmp_path / "chart.html")
        with offline(browser, tools, tmp_path / "chart.html") as app:
            app.until(lambda: [1, 1, 0, 1, 1, 1, 1, 1, 1] in drawn_values(app))
            if isinstance(chart, hv.Layout):
                app.page.get_by_role("slider").press("End")
                expect(app.page.get_by_text("Gap: 4")).to_be_visible()
                app.until(lambda: [1, 1, 0, 0, 0, 0, 1, 1, 1] in drawn_values(app))
