"""From a phone to a projector."""

import re

import numpy as np
from playwright.sync_api import expect

import trendbandits as tb
from trendbandits_app.tabs import TABS

SIZES = (390, 844), (820, 1180), (1024, 768), (1920, 1080)
GAP = tb.presets["Crossing the gap"]
SMALL = GAP.replace(problem=tb.Problem([tb.Arm(tb.trends.Gear(3, 4))] * 2, 12))
BUSY = re.compile("Computing|Compiling|longer than expected|Waiting for")


def test_no_tab_overflows_or_covers_a_part_at_any_size(app):
    page = app.open(SMALL.replace(pin=SMALL.replace(means=(0.5, 0.6)), play={"hint": True}))

    def fits(what):
        expect(page.get_by_text(BUSY).filter(visible=True)).to_have_count(0)
        for width, height in SIZES:
            page.set_viewport_size({"width": width, "height": height})
            app.until(lambda: app.is_laid_out(what))

    for key, tab in TABS.items():
        app.press(tab.title, "tab")
        app.until(lambda key=key: app.scenario().tab == key)
        fits(tab.title)
    page.goto(SMALL.replace(tab="play", play={"moves": [0, 1] * 6}).link(app.url))
    expect(page.get_by_role("table", name="Final ranking")).to_be_visible()
    fits("The game's ending")


def test_a_phone_goes_by_touch_to_redrawn_curves_and_a_priced_ending(phone):
    page = phone.open()

    def tap(name, role="button"):
        page.get_by_role(role, name=name, exact=True).tap()

    def shows_the_engines_curves():
        drawn = np.array(phone.data("regret.lines").get("ys", []))
        np.testing.assert_allclose(drawn, tb.run(phone.scenario())["regret"].values, atol=1e-12)

    phone.until(shows_the_engines_curves)
    tap("Show the trend")  # which the opening note asks to drag
    expect(page.get_by_role("textbox", name="Horizon")).to_be_in_viewport()
    assert page.locator(".designer").bounding_box()["width"] < 390
    (x, y), (_, top) = (phone.position("trend", 25, payout) for payout in (0, 0.6))
    finger = page.context.new_cdp_session(page)
    for kind, heights in ("Start", [y]), ("Move", [y - 20]), ("Move", [top]), ("End", []):
        points = [{"x": x, "y": height} for height in heights]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        page.wait_for_timeout(120)  # or it is a fling, and the next tap only stops that
    phone.until(lambda: abs(phone.scenario().problem.arms[0].trend.payouts(60)[24] - 0.6) < 0.05)
    page.touchscreen.tap(380, 500)  # beside the drawer
    expect(page.get_by_role("textbox", name="Horizon")).not_to_be_in_viewport()
    phone.until(shows_the_engines_curves)

    for name in "Menu", "Presets", "A first game":
        tap(name)
    phone.until(lambda: phone.scenario().tab == "play")
    horizon = phone.scenario().problem.horizon
    for pull in range(horizon):
        tap(f"Pull Arm {1 + pull % 2}")
    cost = page.get_by_text(re.compile("in all, most in round"))
    cost.scroll_into_view_if_needed()
    expect(cost).to_be_in_viewport()
    tap("Play")
    tap("Regret", "tab")
    phone.until(shows_the_engines_curves)


def test_neither_the_banner_nor_autoplay_moves_the_board_on_a_phone(phone):
    long_game = tb.Problem([tb.Arm()] * 2, 300)
    plain = tb.Scenario(problem=long_game, tab="play", play={"autoplay": "greedy"})

    def top_of_the_board():
        expect(phone.page.get_by_role("button", name="Pull Arm 1")).to_be_visible()
        return phone.page.locator(".board").last.bounding_box()["y"]

    phone.open(plain)
    top = top_of_the_board()
    page = phone.open(plain.replace(name="Homework", note="Play, and hand in the link. " * 12))
    expect(page.get_by_text("hand in the link")).to_be_visible()
    assert top_of_the_board() == top
    page.get_by_role("button", name="Autoplay", exact=True).tap()
    skip = page.get_by_role("button", name="Skip to the end")
    expect(skip).to_be_in_viewport()
    assert top_of_the_board() == top
    skip.tap()
    phone.until(lambda: len(phone.scenario().play.moves) == 300)
