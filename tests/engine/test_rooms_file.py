"""The rooms' file when it is locked, full, read-only or damaged, and on an old SQLite."""

import random
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import trendbandits as tb
from trendbandits import rooms
from trendbandits.rooms.database import Database
from trendbandits.rooms.faults import FileFault
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.room import NoRoom
from trendbandits.rooms.student import Student

DESIGN = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 6))
TOKEN = "t" * 16
PAGE_BYTES = 4096


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rooms.sqlite"


@pytest.fixture
def seats(path):
    """Gives a lecturer and a student a new connection to a game, with all of it in the file."""
    database = Database(path)
    lecturer = Lecturer.open(database, DESIGN)
    code = lecturer.room().code
    Student(database, code, TOKEN).join("Ann")
    lecturer.start()
    database.read("PRAGMA wal_checkpoint(TRUNCATE)")

    def seats(database):
        return Lecturer(database, lecturer.key), Student(database, code, TOKEN)

    return seats


def cause(action, *arguments):
    with pytest.raises(FileFault) as refusal:
        action(*arguments)
    return refusal.value.cause


def test_a_locked_file_is_still_read_and_takes_the_pull_afterwards(path, seats):
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        lecturer, ann = seats(Database(path, lock_seconds=0))
        turn = ann.turn(1, 0)
        assert cause(turn.pull, 1) == cause(lecturer.end) == "locked"
        assert cause(lecturer.test_writing) == "locked"
    turn.pull(1)
    assert lecturer.players()[0].attempt.moves == b"\1"


def test_a_full_file_stores_nothing_by_halves(path, seats):
    database = Database(path)
    lecturer, ann = seats(database)
    database.read("PRAGMA max_page_count = 1")  # SQLite's own stand-in for a full disk
    large = DESIGN.replace(problem=tb.Problem([tb.Arm(tb.trends.Table([0.125] * 3000))] * 2, 6))
    assert cause(Lecturer.open, database, large) == "full"
    database.read("PRAGMA max_page_count = 1000")
    ann.turn(1, 0).pull(1)
    Lecturer.open(database, large)
    assert len(Database(path).read("SELECT code FROM rooms")) == 2
    assert lecturer.players()[0].attempt.moves == b"\1"


def test_a_file_that_was_read_only_is_written_once_it_is_mended(path, seats):
    copy = path.with_name("copy.sqlite")
    whole = path.read_bytes()
    copy.write_bytes(whole[:18] + b"\3" + whole[19:])  # this header binds root too, unlike a mode
    lecturer, ann = seats(Database(copy))
    turn = ann.turn(1, 0)
    assert cause(turn.pull, 1) == cause(lecturer.end) == "read-only"
    assert cause(lecturer.test_writing) == "read-only"
    copy.write_bytes(whole)
    turn.pull(1)
    assert lecturer.players()[0].attempt.moves == b"\1"


def test_any_damaged_page_is_called_damage(path, seats):
    whole = path.read_bytes()
    noise = random.Random(1).randbytes(PAGE_BYTES)
    copies = []
    for start in range(0, len(whole), PAGE_BYTES):
        for page in (noise, bytes(PAGE_BYTES)):
            copies.append(whole[:start] + page + whole[start + PAGE_BYTES :])
    copies.append(whole[: 3 * PAGE_BYTES])
    copies.append(whole.replace(b'"horizon"', b'"horiz\xff\xfe"'))
    copies.append(whole.replace(b'"horizon"', b"#########"))

    def lesson(database):
        lecturer, ann = seats(database)
        ann.turn(1, 0).pull(1)
        Student(database, lecturer.room().code, "b" * 16).join("Bob")
        lecturer.delete()
        with pytest.raises(NoRoom):
            ann.seat()

    for number, content in enumerate(copies):
        copy = path.with_name(f"{number}.sqlite")
        copy.write_bytes(content)
        assert cause(lesson, Database(copy)) == "damaged"


def test_impossible_moves_are_called_damage(path, seats):
    database = Database(path)
    lecturer, ann = seats(database)
    for moves in (b"\7", bytes(7), "text"):
        database.write("UPDATE attempts SET moves = :moves", moves=moves)
        assert cause(ann.seat) == cause(lecturer.players) == "damaged"


def test_a_place_that_takes_no_file_is_named(path):
    path.write_text("")
    with pytest.raises(FileFault, match=r"inside.sqlite cannot be opened.*TRENDBANDITS_ROOMS"):
        Lecturer.open(Database(path / "inside.sqlite"), DESIGN)


def test_no_statement_needs_a_recent_sqlite():
    recent = re.compile(
        r"\bRETURNING \w|ON CONFLICT|\bOVER \(|\bFILTER \(|\bpragma_\w|\bjson_\w+\(|\bSTRICT\b"
        r"|(DROP|RENAME) COLUMN|WITHOUT ROWID|\bWITH \w+ AS"
    )
    sources = list(Path(rooms.__file__).parent.glob("*.py"))
    assert any("UPDATE attempts" in source.read_text("utf-8") for source in sources)
    assert [source.name for source in sources if recent.search(source.read_text("utf-8"))] == []
