"""A rooms' file of an earlier release opens whole. Never regenerate these files.

Beside each is what that release read from it, with the room's secrets and the time of writing.
"""

import asyncio
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import trendbandits as tb
from trendbandits.rooms.database import Database
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.student import Student
from trendbandits_app.rooms.lobby import shown_name
from trendbandits_app.rooms.messages import Message, answer

HERE = Path(__file__).parent
STORED = json.loads((HERE / "rooms-version-1.json").read_bytes())


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: STORED["written"] + 60)
    return Path(shutil.copy(HERE / "rooms-version-1.sqlite", tmp_path))


def described(player):
    attempt = player.attempt
    kept = {name: getattr(attempt, name) for name in ("seed", "score", "undos", "step")}
    return kept | {"moves": list(attempt.moves)}


def test_version_1_keeps_its_games_when_several_servers_open_it_at_once(path):
    def read(_):
        lecturer = Lecturer(Database(path), STORED["key"])
        return [{p.name: described(p) for p in lecturer.players(game)} for game in (1, 2)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(4))) == [STORED["games"]] * 4
    lecturer = Lecturer(Database(path), STORED["key"])
    room = lecturer.room()
    assert room.rules.model_dump().items() >= STORED["rules"].items()
    assert [room.phase_of(game) for game in (1, 2)] == ["revealed", "playing"]
    assert [shown_name(room, player) for player in lecturer.players()] == ["Ann", "Zoë", "Player 3"]


def test_version_1_goes_on_where_it_stood(path):
    database = Database(path)
    ann = Student(database, STORED["code"], STORED["token"])

    def send(**fields):
        return asyncio.run(answer(ann, Message(token="", **fields)))["state"]

    told = send(do="look", earlier=1)
    then = STORED["told_after_game_1"]
    assert (told["score"], told["arms"]) == (then["score"], then["arms"])
    for part in ("means", "standing"):
        assert told["revealed"][part] == then["revealed"][part]
    links = [f"http://localhost/#{each['revealed']['link']}" for each in (told, then)]
    assert tb.load_scenario(links[0]) == tb.load_scenario(links[1])

    assert send(do="pull", game=2, step=2, arm=1)["played"] == 3
    newcomer = Student(database, STORED["code"], "n" * 16)
    with pytest.raises(ValueError, match="has that nickname"):
        newcomer.join("ZOË")
    newcomer.join("Bob")
    assert newcomer.seat().player.number == 4
