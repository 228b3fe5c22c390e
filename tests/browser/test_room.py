"""A lecturer and two students, each in a browser of their own, under `panel serve --prefix`."""

import csv
import re
import sqlite3
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect

import trendbandits as tb
from trendbandits.game.game import Game
from trendbandits.rooms.database import Database
from trendbandits.rooms.lecturer import Lecturer
from trendbandits_app.rooms.hosting import PLUGIN

ARMS = [tb.Arm(name="Red"), tb.Arm(tb.trends.Constant(0.25), name="<i>Blue</i>")]
DESIGN = tb.Scenario(problem=tb.Problem(ARMS, 4), tab="play", policies=["greedy"])
ODD_NAME = "<img src=x onerror=y>"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def site(browser, tools, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    command = "panel", "serve", tools.APP, "--address", "127.0.0.1", "--prefix", "bandits"
    env = {"TRENDBANDITS_ROOMS": str(folder / "rooms.sqlite")}
    with tools.serving(folder, *command, "--plugins", PLUGIN, path="bandits/app", env=env) as site:
        yield site


@pytest.fixture
def database(site):
    return Database(site.log.with_name("rooms.sqlite"))


@pytest.fixture
def student(browser):
    """Joins at an address. Refusals are errors in the console, so only the script's own count."""
    with ExitStack() as stack:
        faults = []

        def join(address, name, **device):
            page = stack.enter_context(browser.new_context(**device)).new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(address)
            page.get_by_label("Nickname").fill(name)
            page.keyboard.press("Enter")
            return page

        yield join
        assert not faults


def sees(page, words):
    expect(page.get_by_text(words).filter(visible=True).first).to_be_visible()


@pytest.mark.parametrize("app", ["site"], indirect=True)
def test_a_lecturer_and_two_students(app, student, database):
    page = app.open(DESIGN)
    app.press("Open a room")
    expect(page.get_by_role("img", name="QR code")).to_be_visible()
    address = page.get_by_role("link", name="/bandits/r/").get_attribute("href")
    assert page.url == f"{app.url}?room={address[-5:]}"  # the key is not on the projector
    key = page.evaluate(f"localStorage['trendbandits key {address[-5:]}']")

    ann = student(address.lower(), "Ann", **PHONE)
    sees(ann, "You are in")
    bob = student(address, "ann")
    sees(bob, "Somebody here has that nickname")
    bob.get_by_label("Nickname").fill(ODD_NAME)
    bob.keyboard.press("Enter")
    names = page.get_by_role("list", name="Players").get_by_role("listitem")
    expect(names).to_have_text(["Ann", ODD_NAME])
    app.press("Rules")
    page.get_by_role("checkbox", name="Allow hints").check()
    page.keyboard.press("Escape")
    app.press("Start")

    def lose_the_answer(route):
        if "pull" not in route.request.post_data:
            return route.continue_()
        route.fetch()
        route.abort()

    red = ann.get_by_role("button", name="Pull Red")
    expect(red).to_be_in_viewport(ratio=1)
    ann.route("**/r/*", lose_the_answer)
    red.tap()
    sees(ann, "Reconnecting")
    ann.unroute_all(behavior="wait")
    sees(ann, "Round 2 of 4")
    ann.reload()
    ann.get_by_role("button", name="Hint").tap()
    sees(ann, "FH-Gittins would pull Red.")
    expect(ann.get_by_role("button", name="Take back")).to_be_hidden()
    for round_ in (2, 3, 4):
        sees(ann, f"Round {round_} of 4")
        red.tap()
    sees(page, "2 joined · 1 finished")
    for round_, arm in enumerate("2212", 1):
        sees(bob, f"Round {round_} of 4")
        bob.keyboard.type(arm)
    sees(page, "2 joined · 2 finished")

    page.reload()
    last_step = page.get_by_role("button", name="End the game").bounding_box()
    app.press("End the game")
    dealt = Game.deal(DESIGN.problem, Lecturer(database, key).room().seed)
    scores = [dealt.with_moves(moves).score for moves in ([0, 0, 0, 0], [1, 1, 0, 1])]
    app.until(lambda: app.data("luck.marks").get("y") == scores)
    expect(page.get_by_role("figure")).to_have_count(3)
    expect(page.get_by_role("table", name="Ranking")).to_contain_text(ODD_NAME)
    for screen in (page, ann, bob):
        expect(screen.get_by_text("True mean")).to_have_count(0)
    reveal = page.get_by_role("button", name="Reveal the means")
    place = reveal.bounding_box()
    assert place["x"] + place["width"] <= last_step["x"]  # out of a double click's reach
    reveal.click()
    for screen in (page, ann, bob):
        sees(screen, f"{dealt.means[0]:.2f}")
    expect(reveal).to_be_disabled()
    assert reveal.bounding_box() == place
    own = ann.get_by_role("link").evaluate("link => link.href")
    assert own.startswith(app.url.removesuffix("app") + "#s=")
    assert tb.load_scenario(own).play.moves == (0, 0, 0, 0)
    mistake = page.get_by_role("link", name="Open it in Errors").get_attribute("href")

    app.press("Room")
    page.get_by_role("checkbox", name="Hide names").check()
    expect(page.get_by_role("table", name="Ranking")).to_contain_text("Player 2")
    page.keyboard.press("Escape")
    app.press("Export")
    with page.expect_download() as saved:
        app.press("Numbers as CSV")
    rows = csv.DictReader(saved.value.path().read_text().splitlines())
    assert [float(row["score"]) for row in rows] == scores

    app.press("Another game")
    page.get_by_role("button", name="Go on to game 2").click()
    sees(ann, "You are in")
    ann.get_by_role("button", name=f"Game 1 · score {scores[0]:g}").tap()
    expect(ann.get_by_role("link")).to_have_js_property("href", own)
    app.press("Room")
    players = page.get_by_role("combobox", name="Player")
    expect(players.get_by_role("option")).to_contain_text(["Player 1", "Player 2"])
    players.select_option(label="Player 2")
    app.press("Remove that player")
    assert len(Lecturer(database, key).players()) == 2  # it has only asked
    page.get_by_role("button", name="Remove Player 2 from game 2 on").click()
    sees(bob, "The lecturer has removed you")
    bob.reload()
    sees(bob, "The lecturer has removed you")
    expect(names).to_have_text(["Player 1"])
    app.press("Start")
    sees(ann, "Round 1 of 4")  # she was looking at game 1
    page.goto(mistake)
    sees(page, "The class's choice gives up")


def test_a_student_can_neither_see_nor_do_what_is_the_lecturers(site, student, database):
    lecturer = Lecturer.open(database, DESIGN)
    lecturer.start()
    code = lecturer.room().code
    address = site.url.replace("app", f"r/{code}")
    ann, eve = student(address, "Annabel"), student(address, "Eve")
    for page in (ann, eve):
        page.get_by_role("button", name="Pull Red").click()
        sees(page, "Round 2 of 4")
    token = eve.evaluate("Object.values(localStorage)[0]")

    def send(do, **fields):
        message = {"token": token, "do": do, "game": 1, "step": 1, **fields}
        return eve.request.post(address, data=message)

    for do in ("undo", "hint", "autoplay", "end", "reveal", "remove"):
        assert send(do).status == 400
    assert send("pull", arm=2).status == 400
    assert send("pull", arm=0, token="Annabel").json()["state"].keys() == {"version", "code"}
    told = eve.request.get(address).text() + send("look").text()
    seed = lecturer.room().seed
    means = Game.deal(DESIGN.problem, seed).means.tolist()
    assert [s for s in (lecturer.key, "Annabel", seed, *means) if str(s) in told] == []

    for key in ("", f"#key={token}"):
        eve.goto(f"{site.url}?room={code}{key}")
        sees(eve, "Only the lecturer's secret address")
        expect(eve.get_by_text(re.compile("Annabel|End the game|Rules"))).to_have_count(0)
    assert lecturer.room().phase == "playing"
    assert [player.attempt.moves for player in lecturer.players()] == [b"\0", b"\0"]
    eve.goto(f"{site.url}?room={code}#key={lecturer.key}")
    sees(eve, "Annabel")
    lecturer.set_rules(joining=False)
    ann.evaluate("localStorage.clear()")
    ann.reload()
    sees(ann, "closed this room to new players")
    expect(ann.get_by_label("Nickname")).to_be_hidden()
    lecturer.delete()
    sees(ann, "The lecturer has deleted this room")
    sees(eve, "You have deleted this room")


def test_a_pull_that_waits_is_shown_and_no_other_is_taken(site, student, database):
    lecturer = Lecturer.open(database, DESIGN)
    lecturer.start()
    ann = student(site.url.replace("app", f"r/{lecturer.room().code}"), "Ann", **PHONE)
    red = ann.get_by_role("button", name="Pull Red")
    expect(red).to_be_visible()
    board = red.bounding_box()
    stalled = []
    ann.route("**/r/*", lambda route: stalled.append(route))
    with ann.expect_request(lambda request: "pull" in request.post_data):
        red.tap()
    sees(ann, "Pulling Red: waiting for the server")
    red.tap()
    ann.keyboard.type("22")
    assert red.bounding_box() == board
    [pull] = [route for route in stalled if "pull" in route.request.post_data]

    with closing(sqlite3.connect(database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        pull.continue_()
        ann.unroute_all()
        sees(ann, "is locked by another program")
    sees(ann, "Round 2 of 4")
    expect(ann.get_by_text(re.compile("waiting for the server|is locked"))).to_have_count(0)
    ann.keyboard.type("2")
    sees(ann, "Round 3 of 4")
    assert lecturer.players()[0].attempt.moves == b"\0\1"


def test_without_the_plugin_play_names_the_flag(app):
    app.open(DESIGN)
    app.press("Open a room")
    sees(app.page, f"--plugins {PLUGIN}")
