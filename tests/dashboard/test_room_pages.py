"""What a student's browser is told, and what the projector makes of a game."""

import asyncio
import csv
import io
import json

import pytest

import trendbandits as tb
from tabs import said, settled
from trendbandits.rooms import room as limits
from trendbandits.rooms import seating
from trendbandits.rooms.database import Database
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.results import results
from trendbandits.rooms.room import game_of
from trendbandits.rooms.student import Student
from trendbandits.runtime.control import Control
from trendbandits_app.export.menu import draw
from trendbandits_app.export.report import report
from trendbandits_app.rooms import hosting
from trendbandits_app.rooms.findings import Findings, entrants_of
from trendbandits_app.rooms.messages import Message, answer
from trendbandits_app.views.play.board import amount

ARMS = [tb.Arm(tb.trends.Boredom(), name="<i>Red</i>"), tb.Arm(name="Blue")]
MOVES = (0, 1, 0, 0)


def design(scales="payout", **more):
    problem = tb.Problem(ARMS, len(MOVES), trend_scales=scales)
    return tb.Scenario(problem=problem, policies=["greedy"], **more)


def send(student, do, **fields):
    return asyncio.run(answer(student, Message(token="", do=do, **fields)))


def play(folder, scenario, names=("Ann",)):
    """All that the last student was told, up to the end."""
    database = Database(folder / "rooms.sqlite")
    lecturer = Lecturer.open(database, scenario)
    lecturer.set_rules(hints=True)
    lecturer.start()
    for name in names:
        student = Student(database, lecturer.room().code, name.ljust(16))
        told = [send(student, "look"), send(student, "join", name=name)]
        for played, arm in enumerate(MOVES):
            told.append(send(student, "hint", game=1, step=2 * played))
            told.append(send(student, "pull", game=1, step=2 * played + 1, arm=arm))
    lecturer.end()
    told.append(send(student, "look"))
    return lecturer, student, json.dumps(told).replace(lecturer.room().code, "")


@pytest.mark.parametrize("scales", ["payout", "chance"])
def test_before_the_reveal_a_student_is_told_nothing_but_their_outcomes(
    tmp_path, monkeypatch, scales
):
    """Two rooms differ in seed, means, name and later outcomes, and say the same."""
    shuffled = {"means": (0.61, 0.37), "play": {"means": "shuffled"}}
    one, other = design(scales), design(scales, name="Red wins", note="By 0.61", **shuffled)
    outcomes = game_of(one, 0, MOVES).outcomes.tolist()
    twin = next(s for s in range(1, 999) if game_of(other, s, MOVES).outcomes.tolist() == outcomes)
    before, after = [], []
    for seed, scenario in (0, one), (twin, other):
        monkeypatch.setattr(seating, "new_seed", lambda seed=seed: seed)
        lecturer, student, told = play(tmp_path / str(seed), scenario)
        lecturer.reveal()
        before.append(told)
        after.append(send(student, "look")["state"]["revealed"])
    assert before[0] == before[1]
    assert "would pull" in before[0]
    assert after[1]["means"] == [0.61, 0.37]
    own = tb.load_scenario(f"http://localhost/#{after[1]['link']}")
    assert (own.play.seed, own.play.moves, own.play.means) == (twin, MOVES, "shuffled")


@pytest.mark.parametrize("scales", ["payout", "chance"])
def test_exports_keep_names_as_text_or_hide_them(tmp_path, monkeypatch, scales):
    monkeypatch.setattr(seating, "new_seed", lambda: 2**52)
    lecturer, *_ = play(tmp_path, design(scales), ["=cmd()", "<b>Bob</b>"])

    def findings():
        room, players = lecturer.room(), lecturer.players()
        found = results(room.design, [p.attempt for p in players], Control())
        return Findings(room, 1, entrants_of(room, players), found)

    def rows():
        return list(csv.DictReader(io.StringIO(findings().export().csv())))

    score = game_of(design(scales), 2**52, MOVES).score
    assert [(row["player"], float(row["score"]), row["seed"], row["hints"]) for row in rows()] == [
        ("'=cmd()", score, "", "4"),
        ("<b>Bob</b>", score, "", "4"),
    ]
    page = report(findings().export(), draw)
    assert "&lt;b&gt;Bob" in page
    assert "<b>" not in page and "<i>" not in page and "True means" not in page
    assert page.count("<img alt") == 3

    mistake = findings().results.mistake
    opened = tb.load_scenario(findings().mistake_link("http://localhost/"))
    assert (opened.tab, opened.errors.pulls, mistake.players) == ("errors", mistake.pulls, 2)
    assert f"That cost {amount(mistake.cost)} each." in opened.note
    assert f"The class's choice gives up {amount(mistake.cost)}" in said(settled(opened).status)

    lecturer.reveal()
    lecturer.set_rules(hide_names=True)
    assert [(row["player"], int(row["seed"])) for row in rows()] == [
        ("Player 1", 2**52),
        ("Player 2", 2**52),
    ]


def test_earlier_games_stay_within_a_students_reach(tmp_path):
    lecturer, student, _ = play(tmp_path, design())
    ended = send(student, "look")["state"]
    lecturer.another_game()
    lecturer.start()
    now = send(student, "look")["state"]
    assert (now["game"], now["earlier"]) == (2, [{"game": 1, "score": ended["score"]}])
    withheld = send(student, "look", earlier=1, seen=now["version"])["state"]
    assert (withheld["game"], withheld["arms"]) == (1, ended["arms"])
    assert "revealed" not in withheld and not any(withheld["allowed"].values())

    lecturer.reveal(1)
    lecturer.remove(student.seat().player.id)
    revealed = send(student, "look", earlier=1, seen=withheld["version"])["state"]["revealed"]
    own = tb.load_scenario(f"http://localhost/#{revealed['link']}")
    assert (own.play.seed, own.play.moves) == (lecturer.players(1)[0].attempt.seed, MOVES)
    assert revealed["standing"].startswith("1st of 1.")
    for game in (2, 3, 0, -1, 10**30):
        told = send(student, "look", earlier=game)["state"]
        assert told["game"] == 2 and told["removed"] and "revealed" not in told


def test_a_latecomer_is_told_of_a_closed_or_full_room_before_typing(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PLAYERS", 1)
    database = Database(tmp_path / "rooms.sqlite")
    lecturer = Lecturer.open(database, design())
    late = Student(database, lecturer.room().code, "late".ljust(16))
    lecturer.set_rules(joining=False)
    closed = send(late, "look")["state"]
    assert "closed this room" in closed["barred"]
    lecturer.set_rules(joining=True)
    opened = send(late, "look", seen=closed["version"])["state"]
    assert "barred" not in opened
    assert send(late, "look", seen=opened["version"]) == {}
    Student(database, lecturer.room().code, "early".ljust(16)).join("Ann")
    assert "is full" in send(late, "look", seen=opened["version"])["state"]["barred"]


def test_students_get_an_address_beside_the_dashboards():
    for page in ("https://example.org/bandits/", "https://example.org/bandits/app"):
        assert hosting.student_addresses(page, "BCDFG") == ["https://example.org/bandits/r/BCDFG"]
    assert hosting.student_addresses("http://localhost:1/", "B") == ["http://localhost:1/r/B"]


def test_a_lecturer_on_localhost_hands_out_the_machines_address(monkeypatch):
    class Card:
        def __init__(self, address):
            self.family, self.address = hosting.socket.AF_INET, address

    cards = {"lo": [Card("127.0.0.1")], "wifi": [Card("192.0.2.7")]}
    monkeypatch.setattr(hosting.psutil, "net_if_addrs", lambda: cards)
    monkeypatch.setattr(hosting, "_listens_everywhere", lambda port: port == 5006)
    found = hosting.student_addresses("http://localhost:5006/", "B")
    assert found == ["http://192.0.2.7:5006/r/B"]
