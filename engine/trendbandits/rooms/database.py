"""The SQLite file that holds all rooms. Every process of a server reads and writes the same one.

A commit is with the operating system when it returns, so a killed server loses nothing. Secrets
are stored as hashes. Servers often have an old SQLite, so no statement uses RETURNING, an upsert
or other recent syntax.
"""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal

from trendbandits.rooms import schema
from trendbandits.rooms.faults import FileFault, cause_of
from trendbandits.rooms.room import Attempt, NoRoom, Player, Room, RoomRules
from trendbandits.scenario import files

ATTEMPT_COLUMNS = [field.name for field in fields(Attempt)]
_PLAYERS = (
    f"SELECT id, number, name, removed_from, {', '.join(ATTEMPT_COLUMNS)} FROM players "
    "LEFT JOIN attempts ON player = id AND game = :game WHERE room = :room"
)
# Every message reads its room, and parsing a design takes longer than all else that it does.
_parse_design = lru_cache(maxsize=32)(files.from_json)
_parse_rules = lru_cache(maxsize=32)(RoomRules.model_validate_json)


def usual_path() -> Path:
    return Path(os.environ.get("TRENDBANDITS_ROOMS") or "~/.trendbandits/rooms.sqlite").expanduser()


def hashed(secret: str) -> bytes:
    return sha256(secret.encode(errors="replace")).digest()


class Database:
    """Each thread connects when it first asks, so one can be made before a server forks.

    Every method raises FileFault if the file cannot be used. `lock_seconds` is how long the calling
    thread waits for another writer before that counts as a fault.
    """

    def __init__(self, path: Path | None = None, lock_seconds: float = 10) -> None:
        self._given_path = path
        self.lock_seconds = lock_seconds
        self._local = threading.local()

    @property
    def path(self) -> Path:
        return self._given_path or usual_path()

    def read(self, statement: str, **values: Any) -> list[sqlite3.Row]:
        with self._connection() as connection:
            return connection.execute(statement, values).fetchall()

    def write(self, statement: str, **values: Any) -> int:
        """Run a statement, and return how many rows it changed."""
        with self._connection() as connection:
            return connection.execute(statement, values).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Store all of the block's writes or none. No other process writes in between."""
        self.write("BEGIN IMMEDIATE")
        try:
            yield
            self.write("COMMIT")
        except BaseException:
            if connection := getattr(self._local, "connection", None):
                connection.rollback()
            raise

    def room(self, column: Literal["code", "key"], value: str | bytes) -> Room:
        """The living room with this code or hashed key. Otherwise NoRoom says what became of it."""
        rows = self.read(f"SELECT * FROM rooms WHERE {column} = :value", value=value)
        if not rows:
            former = self.read(
                f"SELECT fate FROM former_rooms WHERE {column} = :value", value=value
            )
            raise NoRoom(former[0]["fate"] if former else "unknown")
        try:
            expired = rows[0]["expires"] <= time.time()
            room = _room_from(rows[0])
        except (ValueError, TypeError) as error:  # SQLite does not notice damage inside a value
            raise FileFault(self.path, "damaged") from error
        if expired:
            raise NoRoom("expired")
        return room

    def players(self, room: Room, game: int) -> list[Player]:
        """All who have joined, in that order and the removed too, with their part in this game."""
        rows = self.read(f"{_PLAYERS} ORDER BY id", room=room.code, game=game)
        return [self._player_from(row, room) for row in rows]

    def player(self, room: Room, game: int, token: str) -> Player | None:
        """The owner of this token, with their part in this game."""
        statement = f"{_PLAYERS} AND token = :token"
        rows = self.read(statement, room=room.code, game=game, token=hashed(token))
        return self._player_from(rows[0], room) if rows else None

    def _player_from(self, row: sqlite3.Row, room: Room) -> Player:
        attempt = None
        if row["seed"] is not None:
            attempt = Attempt(**{column: row[column] for column in ATTEMPT_COLUMNS})
            if not _fits(attempt.moves, room):
                raise FileFault(self.path, "damaged")
        return Player(
            id=row["id"],
            number=row["number"],
            name=row["name"],
            removed_from=row["removed_from"],
            attempt=attempt,
        )

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """This thread's connection. Errors of the file become a FileFault."""
        connection = getattr(self._local, "connection", None)
        try:
            if connection is None:
                connection = _connect(self.path, self.lock_seconds)
                self._local.connection = connection
            yield connection
        except sqlite3.ProgrammingError:
            raise  # a fault of the statement, and not of the file
        except (OSError, sqlite3.Error) as error:
            cause = cause_of(error, self.path)
            if connection is not None and cause not in ("locked", "full"):
                # Only a new connection sees that the file was made writable, or restored.
                self._local.connection = None
                connection.close()
            raise FileFault(self.path, cause) from error


def _connect(path: Path, lock_seconds: float) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():  # closing a file would drop the locks that other threads hold on it
        path.touch(mode=0o600)  # it holds the seeds
    connection = sqlite3.connect(path, timeout=lock_seconds, isolation_level=None)
    connection.row_factory = sqlite3.Row
    try:
        schema.migrate(connection, path)
        connection.execute("PRAGMA journal_mode = WAL").fetchall()
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA foreign_keys = ON")
    except BaseException:
        connection.close()
        raise
    return connection


def _room_from(row: sqlite3.Row) -> Room:
    return Room(
        code=row["code"],
        design=_parse_design(row["design"]),
        rules=_parse_rules(row["rules"]),
        game=row["game"],
        phase=row["phase"],
        seed=row["seed"],
        revision=row["revision"],
        withheld=frozenset(json.loads(row["withheld"])),
    )


def _fits(moves: object, room: Room) -> bool:
    """Whether stored moves could have been played on the room's design."""
    problem = room.design.problem
    if not isinstance(moves, bytes) or len(moves) > problem.horizon:
        return False
    return max(moves, default=0) < len(problem.arms)
