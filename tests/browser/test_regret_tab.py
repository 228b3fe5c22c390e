import numpy as np
from playwright.sync_api import expect

import trendbandits as tb
from trendbandits.policies import POLICIES
from trendbandits.scenario.files import from_json
from trendbandits.scenario.presets import DEFAULT
from trendbandits.scenario.run import run

SMALL = DEFAULT.replace(
    name="<b>Small</b>",
    note="Sixteen rounds.",
    problem=tb.Problem([tb.Arm(tb.trends.Gear(4, 4))] * 2, horizon=16),
    policies=("optimal", "ucb1"),
)


def shows(app, scenario, pinned=False):
    """Wait until the regret curves are the engine's for this scenario, at full strength."""
    expected = run(scenario)["regret"].values

    def check():
        lines = app.data("regret.lines")
        pairs = zip(lines.get("label", []), lines.get("ys", []), strict=True)
        drawn = np.array([y for label, y in pairs if label and label.endswith("pinned") == pinned])
        assert drawn.shape == expected.shape
        np.testing.assert_allclose(drawn, expected, atol=1e-12)
        assert not is_faded(app)

    app.until(check)


def is_faded(app):
    return app.page.evaluate("isFaded", "regret")


def changed(app, act):
    before = app.scenario()
    act()
    app.until(lambda: app.scenario() != before)
    return app.scenario()


def drag(app, start, end):
    app.point_at("trend", start[0], start[1])
    app.page.mouse.down()
    app.point_at("trend", end[0], end[1], steps=4)
    app.page.mouse.up()


def file(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def test_dragging_a_point_redraws_the_regret_and_a_reload_loses_nothing(app):
    page = app.open()
    shows(app, DEFAULT)
    for corner in (app.position("trend", 1, 0), app.position("regret", 60, 0)):
        assert corner[0] < 1366 and corner[1] < 768
    assert page.get_by_role("figure", name="Regret").bounding_box()["height"] > 300  # it has grown
    page.get_by_role("button", name="Pin to compare").click()
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()

    dragged = changed(app, lambda: drag(app, (25, 0), (27, 0.8)))
    trend = dragged.problem.arms[1].trend
    assert abs(dict(trend.points)[27] - 0.8) < 0.02
    assert trend.payouts(60)[[14, 15, 34, 35]].tolist() == [1, 0, 0, 1]
    shows(app, dragged)
    shows(app, DEFAULT, pinned=True)

    page.reload()
    shows(app, dragged)
    shows(app, DEFAULT, pinned=True)
    points = page.get_by_role("group", name="Points of the trend").get_by_role("button")
    expect(points).to_have_count(len(trend.points))


def test_the_curves_follow_a_held_point_and_a_held_slider(app):
    page = app.open(SMALL)
    shows(app, SMALL)
    ends = app.ends("regret"), app.ends("trend")

    def follows(trend):
        held = SMALL.replace(problem=tb.Problem([tb.Arm(trend)] * 2, 16))
        shows(app, held)
        assert (app.ends("regret"), app.ends("trend")) == ends
        assert app.scenario() == SMALL
        return held

    app.point_at("trend", 5, 0)
    page.mouse.down()
    for payout in 0.3, 0.6:
        app.point_at("trend", 6, payout, steps=5)
        points = page.get_by_role("group", name="Points of the trend").get_by_role("button")
        labels = points.evaluate_all("buttons => buttons.map((button) => button.ariaLabel)")
        held = follows(tb.trends.Drawn([label.split()[1::2] for label in labels]))
    page.mouse.up()
    app.holds(held)
    app.press("Undo")
    app.holds(SMALL)
    shows(app, SMALL)

    slider = page.get_by_role("slider", name="Length of the gap slider")
    box = slider.bounding_box()
    share = slider.evaluate("range => (range.value - range.min) / (range.max - range.min)")
    start = box["x"] + 8 + share * (box["width"] - 16)
    page.mouse.move(start, box["y"] + 12)
    page.mouse.down()
    page.mouse.move(start - 12, box["y"] + 12, steps=3)
    assert slider.input_value() != "4"
    follows(tb.trends.Gear(4, int(slider.input_value())))
    page.mouse.move(start, box["y"] + 12, steps=3)
    page.mouse.up()  # where it began, so the browser reports no change
    shows(app, SMALL)
    app.press("Redo")
    app.holds(held)


def test_bad_input_leaves_the_result_and_the_edit_in_place(app):
    page = app.open(SMALL)
    expect(page.get_by_text("<b>Small</b>")).to_be_visible()
    good = changed(app, lambda: page.get_by_label("Family").select_option("Formula"))
    app.type("f(n) =", "3 - n")
    expect(page.get_by_role("alert").filter(has_text="Pull 4 pays -1")).to_be_visible()
    app.type("Mean of arm 1", "1.5")
    expect(page.get_by_role("alert").filter(has_text="Should be at most 1")).to_be_visible()
    assert app.scenario() == good
    shows(app, good)

    mended = changed(app, lambda: app.type("Mean of arm 1", "0,25"))
    assert mended.means[0] == 0.25
    expect(page.get_by_label("f(n) =")).to_have_value("3 - n")
    shows(app, mended)

    page.get_by_role("button", name="Choose policies").click()
    app.until(app.is_laid_out)  # the chips cover no plot
    more = changed(app, page.get_by_label(POLICIES["greedy"].title, exact=True).click)
    assert more.policies == ("optimal", "ucb1", "greedy")
    shows(app, more)


def test_a_true_trend_is_fitted_to_a_file(app):
    page = app.open(SMALL)
    changed(app, page.get_by_label("What if the trend is wrong?").click)
    csv = file("payouts.csv", b"pull;value\n1;0,2\n2;0,3\n3;0,4\n4;0,5\n")
    as_it_is = changed(app, lambda: page.get_by_label("From CSV").set_input_files(csv))
    assert as_it_is.true_trends[0].payouts(5).tolist() == [0.2, 0.3, 0.4, 0.5, 0.5]
    fitted = changed(app, lambda: page.get_by_label("Your data").select_option("Fit Linear"))
    assert fitted.true_trends[0] == tb.trends.Linear(0.2, 0.1)
    assert fitted.problem == SMALL.problem
    shows(app, fitted)
    assert app.data("trend.lines")["label"] == ["Assumed", "True"]
    assert app.data("trend.marks")["y"] == [0.2, 0.3, 0.4, 0.5]


def test_files_and_links_restore_the_work_and_damaged_ones_leave_it(app):
    page = app.open(SMALL)
    page.get_by_role("button", name="Scenario").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save to a file").click()
    saved = download.value.path().read_bytes()
    assert from_json(saved) == SMALL

    edited = changed(app, lambda: app.type("Horizon", 12))
    opener = page.get_by_label("Open a file")
    opener.set_input_files(file("s.json", saved.replace(b'"horizon": 16', b'"horizon": -1')))
    expect(page.get_by_text("The file was not opened: problem.horizon")).to_be_visible()
    opener.set_input_files(file("s.json", b" " * 20_000_001))  # its menu is closed
    expect(page.get_by_text("The file is too large")).to_be_visible()
    page.goto(page.url[:-20])
    expect(page.get_by_text("The link was not opened: damaged")).to_be_visible()
    shows(app, edited)
    assert changed(app, lambda: opener.set_input_files(file("s.json", saved))) == SMALL


def test_a_long_job_waits_for_run_and_an_impossible_one_says_why(app):
    page = app.open(SMALL.replace(method="simulate", runs=50))
    app.until(lambda: len(app.data("regret.bands").get("ys", [])) == 2)
    app.type("Horizon", 500)
    app.type("Arms", 6)
    expect(page.get_by_text("No curve for Bayes-optimal")).to_be_visible()
    app.until(lambda: len(app.scenario().problem.arms) == 6)
    shows(app, app.scenario().replace(policies=["ucb1"]))

    page.get_by_text("Computation").click()
    app.type("Horizon", "10,000")
    app.type("Runs", "1.000.000")
    app.until(lambda: (app.scenario().problem.horizon, app.scenario().runs) == (10**4, 10**6))
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()
    assert is_faded(app)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("This takes about")).to_be_visible()


def test_results_reach_a_page_that_is_slow_to_load_and_a_dropped_connection_recovers(app):
    app.page.add_init_script(  # the server never hears that the page has finished loading
        """const send = WebSocket.prototype.send
        WebSocket.prototype.send = function (data) {
            window.socket = this
            send.call(this, data.includes?.("document_ready") ? '{"events": []}' : data)
        }"""
    )
    page = app.open(SMALL)
    edited = changed(app, lambda: app.type("Horizon", 12))
    with page.expect_event("load"):
        page.evaluate("socket.close()")
        expect(page.get_by_text("The connection was lost")).to_be_visible()
    shows(app, edited)
    shows(app, changed(app, lambda: app.type("Horizon", 10)))
