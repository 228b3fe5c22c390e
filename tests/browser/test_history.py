"""No click destroys work: Undo, Redo, Back and Forward step through one history."""

import numpy as np
from playwright.sync_api import expect

import trendbandits as tb
from trendbandits.scenario.encoding import to_link
from trendbandits.scenario.files import from_json, to_json

GAP = tb.presets["Crossing the gap"]
MINE = tb.Scenario(
    name="Mine",
    problem=tb.Problem([tb.Arm(tb.trends.Gear(3, 3))] * 2, 8),
    means=(0.5, 0.8),
    policies=["greedy"],
    advice={"arms": [{"successes": 3, "failures": 4}]},
    sweep={"axes": [{"parameter": "horizon", "first": 4, "last": 6, "steps": 3}]},
)


def upload(app, scenario):
    content = to_json(scenario).encode()
    file = {"name": "s.json", "mimeType": "application/json", "buffer": content}
    app.page.get_by_label("Open a file").set_input_files(file)


def recovers(app, loss, back=None, steps=1):
    before = app.whole()
    loss()
    app.until(lambda: app.whole() != before)
    for _ in range(steps):
        back() if back else app.press("Undo")
    app.holds(before)


def test_each_loss_is_undone(app):
    page = app.open(MINE.replace(pin=MINE.replace(means=(0.1, 0.2))))

    def preset():
        app.press("Presets")
        app.press(GAP.name)

    recovers(app, preset)
    recovers(app, lambda: upload(app, MINE.replace(seed=3)), page.go_back)
    recovers(app, lambda: app.press("Unpin"), lambda: page.keyboard.press("Control+z"))
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()

    app.press("Sweep", "tab")
    expect(page.get_by_text("3 points, all exact")).to_be_visible()
    recovers(app, lambda: app.click("sweep", 5, app.data("sweep.lines")["ys"][0][1]))

    app.press("Play", "tab")
    for arm in 1, 2:
        app.press(f"Pull Arm {arm}")
    app.until(lambda: app.scenario().play.moves == (0, 1))

    def double_click():
        page.get_by_role("button", name="New game").dblclick()
        app.until(lambda: app.scenario().play.seed == 3)

    def log_into_advice():
        app.press("More")
        app.press("Open the log in Advice")

    recovers(app, double_click, steps=2)
    recovers(app, log_into_advice)
    expect(page.get_by_text("Round 3 of 8")).to_be_visible()

    edited = GAP.replace(problem=MINE.problem, policies=["greedy"])
    upload(app, edited)
    app.holds(edited)
    recovers(app, lambda: app.press("Back to the preset"))


def test_the_buttons_and_the_browser_share_one_history_across_a_reload(app):
    page = app.open(MINE)
    undo, redo = (page.get_by_role("button", name=name, exact=True) for name in ("Undo", "Redo"))
    expect(undo).to_be_disabled()

    def shows(horizon):
        expect(page.get_by_role("textbox", name="Horizon")).to_have_value(str(horizon))
        app.until(lambda: app.scenario().problem.horizon == horizon)

    for horizon in 9, 10, 11:
        app.type("Horizon", horizon)
        shows(horizon)
    moves = [undo.click, page.go_back, page.reload, page.go_forward, redo.click, undo.click]
    for move, horizon in zip(moves, (10, 9, 9, 10, 11, 10), strict=True):
        move()
        shows(horizon)
    app.type("Horizon", 5)
    shows(5)
    expect(redo).to_be_disabled()
    for horizon in 10, 9, 8:
        page.go_back()
        shows(horizon)

    # A link that is pasted into the open page is a step too, and a cut one gives what it can.
    page.goto(MINE.replace(seed=7, pin=GAP).link(app.url)[:-30])
    expect(page.get_by_text("The link's pin was left out")).to_be_visible()
    app.until(lambda: "pin=" not in page.url)
    app.holds(MINE.replace(seed=7))
    app.press("Play", "tab")
    expect(page.get_by_text("The link's pin was left out")).to_be_hidden()
    for _ in range(2):
        undo.click()
    app.holds(MINE)
    page.go_back()
    assert page.url == "about:blank"


def test_the_editor_stays_on_its_trend_through_a_reload_and_an_undo(app):
    page = app.open(MINE)
    page.get_by_label("What if the trend is wrong?").click()
    app.press("Arm 2", "radio")
    app.type("Length of the gap", 5)
    app.until(lambda: (app.scenario().true_trends or [None])[-1] == tb.trends.Gear(3, 5))
    page.reload()
    app.press("Undo")
    expect(page.get_by_role("textbox", name="Length of the gap")).to_have_value("3")
    app.type("Length of the gap", 2)
    app.holds(MINE.replace(true_trends=[tb.trends.Gear(3, 3), tb.trends.Gear(3, 2)]))


def test_a_released_link_opens_and_a_pin_survives_a_file_and_a_reload(app):
    page = app.page
    pinned = MINE.replace(seed=1)
    page.goto(f"{app.url}?s={to_link(MINE)}&pin={to_link(pinned)}", wait_until="commit")
    page.wait_for_function("history.state")
    app.holds(MINE.replace(pin=pinned))

    table = tb.trends.Table(np.random.default_rng(0).random(3000))
    large = MINE.replace(pin=MINE.replace(problem=tb.Problem([tb.Arm(table)] * 2, 8)))
    upload(app, large)
    app.holds(MINE)
    page.reload()
    expect(page.get_by_text("The pin is too large for a link")).to_be_visible()
    app.press("Scenario")
    with page.expect_download() as download:
        app.press("Save to a file")
    assert from_json(download.value.path().read_bytes()) == large
