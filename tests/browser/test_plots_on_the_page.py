"""The trend's points by mouse, keyboard and touch; and what every plot can do."""

from playwright.sync_api import expect

import trendbandits as tb

POINTS = {1: 1, 4: 0, 8: 1, 12: 1}
DRAWN = tb.Scenario(
    problem=tb.Problem([tb.Arm(tb.trends.Drawn(tuple(POINTS.items())))] * 2, 12),
    policies=["optimal", "ucb1"],
)


def has(app, points):
    app.until(lambda: dict(app.scenario().problem.arms[0].trend.points) == points)
    for pull, payout in points.items():
        expect(point(app, pull, payout)).to_be_visible()


def point(app, pull, payout):
    return app.page.get_by_role("button", name=f"Pull {pull} pays {payout:g}", exact=True)


def test_points_are_chosen_moved_added_typed_and_removed(app):
    page = app.open(DRAWN)
    has(app, POINTS)
    point(app, 8, 1).click()
    app.point_at("trend", 4, 0)
    page.mouse.down()
    app.point_at("trend", 5, -0.05, steps=3)
    page.mouse.up()
    has(app, {1: 1, 5: 0, 8: 1, 12: 1})  # the point that was clicked before stays
    page.mouse.move(900, 700)
    page.keyboard.press("Delete")
    has(app, {1: 1, 8: 1, 12: 1})

    expect(point(app, 1, 1)).to_be_focused()
    for key in ("ArrowRight", "ArrowDown", "ArrowDown", "Shift+ArrowLeft"):
        page.keyboard.press(key)
    has(app, {1: 1, 7: 0.9, 12: 1})
    page.keyboard.press("+")
    has(app, {1: 1, 7: 0.9, 9: 0.94, 12: 1})
    for key in ("Enter", *"0,25", "Enter"):
        page.keyboard.press(key)
    has(app, {1: 1, 7: 0.9, 9: 0.25, 12: 1})
    app.type("Pull", 99)
    expect(page.locator("input:invalid")).to_be_visible()
    page.get_by_role("button", name="Remove the point").click()
    has(app, {1: 1, 7: 0.9, 12: 1})

    app.click("trend", 3, -0.05)
    has(app, {1: 1, 3: 0, 7: 0.9, 12: 1})


def test_a_finger_moves_and_removes_a_point_and_scrolls_over_a_plot(app, browser):
    phone = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone) as context:
        app = type(app)(context.new_page(), app.url)
        page = app.open(DRAWN)
        fingers = context.new_cdp_session(page)

        def swipe(start, end):
            for kind, places in (("Start", [start]), ("Move", [end]), ("Move", [end]), ("End", [])):
                touches = [{"x": x, "y": y} for x, y in places]
                event = {"type": f"touch{kind}", "touchPoints": touches}
                fingers.send("Input.dispatchTouchEvent", event)
                page.wait_for_timeout(100)  # a flick would swallow the next tap

        expect(page.get_by_role("figure", name="Regret")).to_be_visible()
        assert (
            page.locator(".bk-events").last.evaluate("e => getComputedStyle(e).touchAction")
            != "none"
        )
        page.get_by_role("button", name="Design").tap()
        has(app, POINTS)
        point(app, 8, 1).tap()
        swipe(app.position("trend", 4, 0), app.position("trend", 6, -0.05))
        has(app, {1: 1, 6: 0, 8: 1, 12: 1})
        page.get_by_role("button", name="Remove the point").tap()
        has(app, {1: 1, 8: 1, 12: 1})
        page.touchscreen.tap(*app.position("trend", 4, -0.05))
        has(app, {1: 1, 4: 0, 8: 1, 12: 1})


def test_a_plot_has_a_name_a_hover_and_a_zoom_that_resets(app):
    page = app.open(DRAWN)
    figure = page.get_by_role("figure", name="Regret: reward lost against the oracle")
    expect(figure).to_be_visible()
    expect(page.locator("h3 sub")).to_have_text("g")

    def rounds():
        return app.ends("regret")[:2]

    def hovered():
        app.point_at("regret", 7.2, 0.1, steps=2)
        return page.get_by_text(f"{reading:.4g}", exact=True).is_visible()

    reading = tb.run(DRAWN)["regret"].sel(policy="ucb1", round=7).item()
    app.until(hovered)
    app.press("Dark theme")
    app.until(hovered)
    expect(page.get_by_role("tooltip")).to_have_css("background-color", "rgb(21, 23, 26)")
    app.press("Dark theme")

    whole = rounds()
    figure.locator(".bk-OnOffButton").click()
    app.point_at("regret", 3, 0.05)
    page.mouse.down()
    app.point_at("regret", 6, 0.2, steps=3)
    page.mouse.up()
    app.until(lambda: 2.9 < rounds()[0] < rounds()[1] < 6.1)
    figure.locator(".bk-ClickButton").click()
    app.until(lambda: rounds() == whole)


def test_the_spread_stands_in_for_the_lower_plots_and_gives_way_again(app):
    page = app.open(DRAWN.replace(means=(0.4, 0.6)))
    switch = page.get_by_label("Spread of outcomes")
    gain = page.get_by_role("figure", name="μ_g")
    expect(gain).to_be_visible()
    switch.click()
    expect(page.get_by_role("table", name="Spread")).to_contain_text("UCB1")
    page.get_by_role("button", name="Whose").click()
    page.get_by_role("combobox", name="Pulls of").select_option("Arm 1")
    expect(page.get_by_role("figure", name="How often one run pulls Arm 1")).to_be_visible()
    expect(gain).to_be_hidden()
    page.keyboard.press("Escape")
    app.until(app.is_laid_out)
    switch.click()
    expect(gain).to_be_visible()
    app.until(app.is_laid_out)
    app.type("Horizon", 9)
    app.until(lambda: app.data("greedy_gain.lines")["xs"][0][-1] == 9)
