"""The students' route and the projector, without a browser, also while the rooms' file fails."""

import asyncio
import json
import sqlite3
from contextlib import asynccontextmanager, closing

import pytest
from tornado.httpclient import AsyncHTTPClient
from tornado.httpserver import HTTPServer
from tornado.testing import bind_unused_port
from tornado.web import Application

import trendbandits as tb
from trendbandits.rooms.database import Database
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.student import Student
from trendbandits_app.rooms import storage
from trendbandits_app.rooms.projector import Projector
from trendbandits_app.rooms.routes import ROUTES

DESIGN = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 4))
TOKEN = "t" * 16
PULL = {"do": "pull", "game": 1, "step": 0, "arm": 1}


@pytest.fixture
def path(tmp_path, monkeypatch):
    path = tmp_path / "rooms.sqlite"
    for name in ("DATABASE", "DATABASE_FOR_CLICKS"):
        monkeypatch.setattr(storage, name, Database(path, getattr(storage, name).lock_seconds))
    monkeypatch.setattr(storage, "LATEST_FAULT", storage.LatestFault())
    return path


@pytest.fixture
def lecturer(path):
    """Of a game that Annabel and Bob have begun."""
    database = Database(path)
    lecturer = Lecturer.open(database, DESIGN)
    Student(database, lecturer.room().code, TOKEN).join("Annabel")
    Student(database, lecturer.room().code, "b" * 16).join("Bob")
    lecturer.start()
    return lecturer


def projector_of(lecturer, code=None):
    projector = Projector(code or lecturer.room().code)
    projector.arrive(lecturer.key, "http://localhost:1/")
    return projector


def steps(projector):
    """The last controls of the bar, each with its kind."""
    last = json.loads(projector.bar.tree)[-1]
    return [(control["kind"], control["label"]) for control in last["children"]]


@asynccontextmanager
async def serving():
    """Gives the port."""
    socket, port = bind_unused_port()
    server = HTTPServer(Application(ROUTES))
    server.add_sockets([socket])
    try:
        yield port
    finally:
        server.stop()
        await server.close_all_connections()


async def send(port, code, **message):
    body = json.dumps({"token": TOKEN, **message})
    address = f"http://127.0.0.1:{port}/r/{code}"
    reply = await AsyncHTTPClient().fetch(address, method="POST", body=body, raise_error=False)
    return reply.code, json.loads(reply.body)


def test_others_are_served_while_a_pull_waits_for_a_lock(path, lecturer):
    async def visit():
        code = lecturer.room().code
        async with serving() as port:
            with closing(sqlite3.connect(path)) as other:
                other.execute("BEGIN IMMEDIATE")
                pull = asyncio.create_task(send(port, code, **PULL))
                for _ in range(3):
                    status, reply = await send(port, code, do="look")
                    assert (status, reply["state"]["played"]) == (200, 0)
                assert not pull.done()
            status, reply = await pull
            assert (status, reply["state"]["played"]) == (200, 1)

    asyncio.run(visit())
    assert storage.LATEST_FAULT.message() == ""  # a brief lock is nobody's concern


def test_both_sides_learn_of_a_lock_that_lasts(path, lecturer, monkeypatch):
    monkeypatch.setattr(storage, "_PAUSES", (0,))
    projector = projector_of(lecturer)

    async def pull():
        async with serving() as port:
            return await send(port, lecturer.room().code, **PULL)

    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        asyncio.run(projector.test_writing())  # as when the students reach other processes
        projector.refresh()
        assert "rooms.sqlite is locked by another program" in projector.notices.tree
        assert "Annabel" in projector.lobby.roster
        status, reply = asyncio.run(pull())
        assert status == 503 and "is locked by another program" in reply["refusal"]
        projector.bar.act("button:End it now")
        assert "Your last change was not stored" in projector.notices.tree
    assert lecturer.room().phase == "playing"
    assert asyncio.run(pull())[1]["state"]["played"] == 1
    projector.bar.act("switch:Hide names", True)
    assert "not stored" not in projector.notices.tree


def test_both_sides_learn_of_damage(path, lecturer):
    projector = projector_of(lecturer)
    Database(path).write("UPDATE attempts SET moves = x'ff'")

    async def look():
        async with serving() as port:
            return await send(port, lecturer.room().code, do="look")

    projector.refresh()
    assert "rooms.sqlite is damaged" in projector.notices.tree
    status, reply = asyncio.run(look())
    assert status == 503 and "is damaged" in reply["refusal"]


@pytest.mark.parametrize(
    "start",
    [
        "POST /r/BCDFG HTTP/1.1\r\nHost: localhost\r\nContent-Length: 90000000\r\n\r\n",
        "GET /r/BCDFG HTTP/1.1\r\nHost: localhost\r\nContent-Length: 90000000\r\n\r\n",
        "POST /r/BCDFG HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
        + "ffffff\r\n".ljust(3000, "x"),
    ],
    ids=["announced", "in a GET", "in chunks"],
)
def test_a_large_request_is_refused_before_its_body_has_come(start, caplog):
    async def visit():
        async with serving() as port:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(start.encode())
            reply = await asyncio.wait_for(reader.read(), 60)  # until the server hangs up
            writer.close()
            return reply.decode()

    reply = asyncio.run(visit())
    assert reply.startswith("HTTP/1.1 413") and "at most 2,000 bytes" in reply
    assert "ERROR" not in caplog.text


def test_another_game_asks_and_leaves_the_reveal_its_place(lecturer):
    projector = projector_of(lecturer)
    projector.bar.act("button:End it now")
    ended = steps(projector)
    projector.bar.act("button:Reveal the means")
    assert steps(projector) == ended == [("button", "Reveal the means"), ("menu", "Another game")]
    assert lecturer.room().phase == "revealed"
    projector.bar.act("button:Go on to game 2")
    assert steps(projector) == [("button", "Start")]


def test_hidden_names_are_nowhere_and_keep_their_numbers(lecturer):
    projector = projector_of(lecturer)
    projector.bar.act("switch:Hide names", True)
    projector.bar.act("select:Player", 1)
    assert "Remove Player 1 from game 1 on" in projector.bar.tree
    assert "Annabel" not in projector.bar.tree + projector.lobby.roster
    projector.bar.act("confirm removal")
    assert json.loads(projector.lobby.roster)["players"] == [{"name": "Player 2", "done": 0}]
    assert "Let Player 1 back in" in projector.bar.tree
    assert "Annabel" not in projector.bar.tree
    projector.bar.act("let back in")
    assert [player.name for player in lecturer.players()] == ["Annabel", "Bob"]


def test_the_lecturer_is_told_that_they_deleted_the_room(lecturer):
    code = lecturer.room().code
    projector = projector_of(lecturer)
    projector.bar.act("button:Delete it, with all its results")
    reloaded = projector_of(lecturer, code)
    for view in (projector, reloaded):
        assert "You have deleted this room" in view.notices.tree
