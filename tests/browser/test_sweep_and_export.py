"""The sweep tab and the Export menu."""

import csv
import io
from pathlib import Path

import pytest
from playwright.sync_api import expect

import trendbandits as tb
from trendbandits.sweeps.axes import with_axes

NAME = "=1+1 <b>$x$</b>"
SCENARIO = tb.Scenario(
    name=NAME,
    problem=tb.Problem([tb.Arm(tb.trends.Gear(3, 3))] * 2, 12),
    means=(0.4, 0.6),
    policies=("optimal", "greedy"),
)


def download(page, button):
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as arrival:
        button.click()
    return arrival.value.suggested_filename, Path(arrival.value.path()).read_bytes()


def test_a_sweep_fills_in_and_a_cell_opens_its_scenario(app):
    page = app.open(SCENARIO.replace(tab="sweep"))
    expect(page.get_by_text("9 points, all exact")).to_be_visible()
    app.type("steps", 3)
    expect(page.get_by_text("3 points, all exact")).to_be_visible()
    app.type("from", -4)
    expect(page.get_by_text("Cannot be -4: should be at least 0")).to_be_visible()
    page.get_by_role("combobox", name="y axis").select_option(label="Mean")
    expect(page.get_by_text("27 points, all exact")).to_be_visible()
    expected = tb.sweep(SCENARIO, "on=1:12:3", "mean@1=0.1:0.9:9")["regret"].sel(policy="greedy")
    cells = [pytest.approx(expected.values.T.ravel().tolist(), abs=1e-9)]
    app.until(lambda: app.data("sweep.cells").get("value") == cells)

    _, content = download(page, page.get_by_role("button", name="Numbers as CSV"))
    rows = [
        row for row in csv.DictReader(io.StringIO(content.decode())) if row["policy"] == "greedy"
    ]
    assert [float(row["regret"]) for row in rows] == expected.values.ravel().tolist()

    app.click("sweep", 12, 0.3)
    expect(page.get_by_role("tab", name="Regret", selected=True)).to_be_visible()
    app.until(lambda: app.scenario().means == (0.3, 0.6))
    assert app.scenario().problem.arms[0].trend == tb.trends.Gear(12, 3)


def labels(app, part):
    """The texts that are painted on the "x" or "y" axis, or on the "colors" bar."""
    return app.page.evaluate(
        """part => {
            const figure = named("sweep")
            const bar = figure?.right.find((each) => each.type == "ColorBar")
            const shown = figure && {x: figure.below[0], y: figure.left[0], colors: bar}[part]
            const view = shown && Bokeh.index.find_one(shown), axis = view?._axis_view ?? view
            const ticks = axis?.tick_coords.major[axis.dimension]
            return axis ? axis.compute_labels(ticks).items.map((label) => label.text) : []
        }""",
        part,
    )


def test_a_redrawn_sweep_keeps_no_old_labels(app):
    small = SCENARIO.replace(problem=tb.Problem(SCENARIO.problem.arms, 6), policies=["greedy"])
    page = app.open(with_axes(small.replace(tab="sweep"), ["on=1:12:4", "off=1:12:4"]))
    app.until(lambda: labels(app, "x") == labels(app, "y") == ["1", "5", "8", "12"])
    page.get_by_role("combobox", name="Show").select_option("Winner")
    app.until(lambda: labels(app, "colors") == ["Greedy"])
    page.get_by_role("combobox", name="Show").select_option("Regret")
    app.until(lambda: len(labels(app, "colors")) > 1 and "Greedy" not in labels(app, "colors"))

    for box, value in (("from", 30), ("to", 50), ("steps", 21)):
        page.get_by_role("textbox", name=box, exact=True).first.fill(str(value))
        page.keyboard.press("Enter")
    app.until(lambda: labels(app, "x") == ["30", "35", "40", "45", "50"])
    expect(page.get_by_text("84 points, all exact")).to_be_visible()
    page.get_by_role("button", name="Open a point").click()
    page.get_by_role("combobox", name="Length of the gap").select_option("8")
    page.get_by_role("button", name="Open it in Regret").click()
    app.until(lambda: app.scenario().problem.arms[0].trend == tb.trends.Gear(30, 8))


def test_each_export_downloads(app, tmp_path):
    page = app.open(SCENARIO)
    expect(page.get_by_text("Exact curves")).to_be_visible()
    expected = tb.run(SCENARIO)
    for kind, start in (("SVG", b"<?xml"), ("PDF", b"%PDF"), ("PNG", b"\x89PNG")):
        name, content = download(page, page.get_by_role("button", name=kind).first)
        assert name == f"1-1-b-x-b-regret.{kind.lower()}"
        assert content.startswith(start)

    _, content = download(page, page.get_by_role("button", name="Numbers as CSV"))
    rows = list(csv.DictReader(io.StringIO(content.decode())))
    assert [float(row["regret"]) for row in rows] == expected["regret"].values.ravel().tolist()
    assert {(row["scenario"], row["method"]) for row in rows} == {("'" + NAME, "exact")}

    _, script = download(page, page.get_by_role("button", name="Save as Python"))
    exec(script, variables := {})
    assert variables["result"].equals(expected)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Export").click()
    page.get_by_role("button", name="Copy as Python").click()
    app.until(lambda: page.evaluate("navigator.clipboard.readText()") == script.decode())

    _, report = download(page, page.get_by_role("button", name="Report as HTML"))
    (tmp_path / "report.html").write_bytes(report)
    with page.context.browser.new_context(offline=True) as offline:
        reader = offline.new_page()
        reader.goto((tmp_path / "report.html").as_uri())
        expect(reader.get_by_role("heading", level=1)).to_have_text(NAME)
        assert reader.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 4
