"""The SQLite file that holds all rooms. Every process of a server reads and writes the same one.

A commit is with the operating system when it returns, so a killed server loses nothing. Secrets
are stored as hashes.
"""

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
from typing import Any

from trendbandits.rooms.room import Attempt, NoRoom, Player, Room, RoomRules
from trendbandits.scenario import files

_APPLICATION = int.from_bytes(b"tbrm")
# Entry n takes a file from version n to version n + 1. Never change one: add the next.
_MIGRATIONS = (
    """
    CREATE TABLE rooms (
        code TEXT PRIMARY KEY, key BLOB NOT NULL UNIQUE, design TEXT NOT NULL, rules TEXT NOT NULL,
        game INTEGER NOT NULL, phase TEXT NOT NULL, seed INTEGER NOT NULL,
        revision INTEGER NOT NULL, expires REAL NOT NULL
    );
    CREATE TABLE players (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE, token BLOB NOT NULL,
        name TEXT NOT NULL, folded_name TEXT NOT NULL,
        UNIQUE (room, token), UNIQUE (room, folded_name)
    );
    CREATE TABLE attempts (
        player INTEGER NOT NULL REFERENCES players ON DELETE CASCADE, game INTEGER NOT NULL,
        seed INTEGER NOT NULL, moves BLOB NOT NULL DEFAULT x'', score REAL NOT NULL DEFAULT 0,
        hints INTEGER NOT NULL DEFAULT 0, undos INTEGER NOT NULL DEFAULT 0,
        autoplayed INTEGER NOT NULL DEFAULT 0, step INTEGER NOT NULL DEFAULT 0,
        busy_until REAL NOT NULL DEFAULT 0,
        PRIMARY KEY (player, game)
    )
    """,
)
ATTEMPT_COLUMNS = [field.name for field in fields(Attempt)]
_design = lru_cache(maxsize=32)(files.from_json)
_rules = lru_cache(maxsize=32)(RoomRules.model_validate_json)


def usual_path() -> Path:
    return Path(os.environ.get("TRENDBANDITS_ROOMS") or "~/.trendbandits/rooms.sqlite").expanduser()


def hashed(secret: str) -> bytes:
    return sha256(secret.encode(errors="replace")).digest()


class Database:
    """Each thread connects when it first asks, so one can be made before a server forks."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._local = path, threading.local()

    def run(self, statement: str, *values: Any) -> list[Any]:
        return self._connection().execute(statement, values).fetchall()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, and no other process writes in between."""
        with self._connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    def room(self, column: str, value: str | bytes) -> Room:
        found = self.run(
            "SELECT code, design, rules, game, phase, seed, revision FROM rooms "
            f"WHERE {column} = ? AND expires > ?",
            value,
            time.time(),
        )
        if not found:
            raise NoRoom
        code, design, rules, *rest = found[0]
        return Room(code, _design(design), _rules(rules), *rest)

    def players(self, room: Room, game: int, token: str | None = None) -> list[Player]:
        """In the order in which they joined. With a token, only its owner."""
        owner = [] if token is None else [hashed(token)]
        rows = self.run(
            f"SELECT id, name, {', '.join(ATTEMPT_COLUMNS)} FROM players "
            "LEFT JOIN attempts ON player = id AND game = ? "
            f"WHERE room = ? {'AND token = ?' * len(owner)} ORDER BY id",
            game,
            room.code,
            *owner,
        )
        return [
            Player(id_, name, None if attempt[0] is None else Attempt(*attempt))
            for id_, name, *attempt in rows
        ]

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            path = self._path or usual_path()
            try:
                self._local.connection = _connect(path)
            except (OSError, sqlite3.Error) as error:
                raise ValueError(
                    f"The rooms' file {path.name} cannot be used "
                    f"({getattr(error, 'strerror', error)}). Set TRENDBANDITS_ROOMS to another."
                ) from None
        return self._local.connection


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():  # closing a file would drop the locks that other threads hold on it
        path.touch(0o600)  # it holds the seeds
    connection = sqlite3.connect(path, timeout=10, isolation_level=None)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        [(application, version, tables)] = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        )
        if tables and application != _APPLICATION:
            raise sqlite3.Error("it belongs to another program")
        if version > len(_MIGRATIONS):
            raise sqlite3.Error("a newer trendbandits wrote it")
        for reached, migration in enumerate(_MIGRATIONS[version:], version + 1):
            for statement in migration.split(";"):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {reached}")
            connection.execute(f"PRAGMA application_id = {_APPLICATION}")
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"
    )
    return connection
