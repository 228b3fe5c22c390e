"""The tables of the rooms' file, and the way from each older version to the present one."""

import sqlite3
from pathlib import Path

from trendbandits.rooms.faults import FileFault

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
    # Version 1 showed the means of every earlier game, so none of its games is withheld.
    """
    ALTER TABLE rooms ADD COLUMN withheld TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE rooms ADD COLUMN last_test_write REAL NOT NULL DEFAULT 0;
    ALTER TABLE players ADD COLUMN removed_from INTEGER;
    ALTER TABLE players ADD COLUMN number INTEGER NOT NULL DEFAULT 0;
    UPDATE players SET number = (
        SELECT count(*) FROM players AS other
        WHERE other.room = players.room AND other.id <= players.id
    );
    CREATE TABLE former_rooms (
        id INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE, key BLOB NOT NULL UNIQUE,
        fate TEXT NOT NULL
    )
    """,
)
VERSION = len(_MIGRATIONS)


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    """Bring an empty or older file up to date, all at once. A current one is only read."""
    with connection:
        connection.execute("BEGIN")
        if _version(connection, path) == VERSION:
            return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        # Another process may have migrated the file while this one waited for the lock.
        for migration in _MIGRATIONS[_version(connection, path) :]:
            for statement in migration.split(";"):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {VERSION}")
        connection.execute(f"PRAGMA application_id = {_APPLICATION}")


def _version(connection: sqlite3.Connection, path: Path) -> int:
    """The file's version. One that is not ours to change raises FileFault."""
    [(tables,)] = connection.execute("SELECT count(*) FROM sqlite_master")
    [(application,)] = connection.execute("PRAGMA application_id")
    [(version,)] = connection.execute("PRAGMA user_version")
    if tables and application != _APPLICATION:
        raise FileFault(path, "foreign")
    if version > VERSION:
        raise FileFault(path, "newer")
    return version
