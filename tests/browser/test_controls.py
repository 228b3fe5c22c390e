"""Controls do what they show."""

from playwright.sync_api import expect

import trendbandits as tb

FADING = tb.Scenario(
    problem=tb.Problem([tb.Arm(tb.trends.Formula("1-n/70"))] * 2, 10), policies=["greedy"]
)


def test_arrows_refusals_and_help(app):
    page = app.open(FADING)
    horizon = page.get_by_role("textbox", name="Horizon")
    refusals = page.locator(".refused")
    page.get_by_role("slider", name="Horizon slider").focus()
    for press in range(20):
        page.keyboard.press("ArrowRight")
        page.wait_for_timeout(300 if press % 4 == 0 else 20)  # answers arrive between presses
    app.until(lambda: app.scenario().problem.horizon == 30)
    expect(horizon).to_have_value("30")

    app.type("Horizon", 100)
    expect(refusals).to_have_count(1)
    app.type("f(n) =", "1-n/200")
    app.until(lambda: app.scenario().problem.horizon == 100)
    expect(refusals).to_have_count(0)
    app.type("Horizon", 300)
    expect(refusals).to_have_count(1)
    app.press("Undo")
    expect(horizon).to_have_value("30")

    page.get_by_role("slider", name="Horizon slider").hover()
    tip = page.get_by_role("tooltip")
    expect(tip).to_contain_text("How many pulls")
    assert tip.bounding_box()["x"] > horizon.bounding_box()["x"] + horizon.bounding_box()["width"]

    app.press("μ_g lab", "tab")
    lab_horizon = page.locator(".main").get_by_role("textbox", name="Horizon")
    lab_horizon.fill("0")
    lab_horizon.press("Enter")
    expect(refusals).to_have_count(1)
    app.press("Presets")
    app.press("Crossing the gap")
    expect(refusals).to_have_count(0)


def test_the_theme_follows_the_system_until_it_is_chosen(browser, server, tools):
    with (
        browser.new_context(color_scheme="dark") as context,
        tools.visiting(context, server) as app,
    ):
        frame = app.open(FADING).locator(".frame")
        expect(frame).to_have_attribute("data-theme", "dark")
        app.page.emulate_media(color_scheme="light")
        expect(frame).to_have_attribute("data-theme", "light")
        app.press("Dark theme")
        app.page.reload()
        expect(frame).to_have_attribute("data-theme", "dark")


def test_number_keys_pull_once_and_only_when_the_game_has_the_keyboard(app):
    page = app.open(FADING.replace(tab="play"))
    app.type("Game", 7)
    app.until(lambda: app.scenario().play.seed == 7)
    for _ in range(3):
        page.keyboard.down("1")  # held
    page.keyboard.up("1")
    app.press("Presets")
    for key in "1", "Escape", "2":
        page.keyboard.press(key)
    app.until(lambda: app.scenario().play.moves == (0, 1))
    expect(page.get_by_role("textbox", name="Game")).to_have_value("7")
    expect(page.get_by_role("button", name="Pull Arm 2")).to_contain_text("key 2")
