"""Why the rooms' file cannot be used, in words for a student and for a lecturer."""

import errno
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Literal

Cause = Literal["locked", "full", "read-only", "damaged", "unopened", "disk", "foreign", "newer"]

_ANOTHER_FILE = "start the server with another file in TRENDBANDITS_ROOMS"
# What follows "The rooms' file", and what mends it.
_WORDS: dict[Cause, tuple[str, str]] = {
    "locked": ("is locked by another program", "Close that program, and the room goes on."),
    "full": ("is on a full disk", "Free some space, and the room goes on."),
    "read-only": (
        "is read-only",
        "Let the server write to it, its folder and any -wal and -shm files beside it.",
    ),
    "damaged": (
        "is damaged",
        "Stop the server. Restore a copy, or move the file away to start afresh.",
    ),
    "unopened": (
        "cannot be opened",
        f"Check that the server may use it and its folder, or {_ANOTHER_FILE}.",
    ),
    "disk": ("is on a disk that is failing or over its quota", "Check the disk and the quota."),
    "foreign": ("belongs to another program", f"Move it away, or {_ANOTHER_FILE}."),
    "newer": ("was written by a newer trendbandits", f"Upgrade, or {_ANOTHER_FILE}."),
}
# SQLite's primary result codes.
_SQLITE_CAUSES: dict[int, Cause] = {
    sqlite3.SQLITE_BUSY: "locked",
    sqlite3.SQLITE_LOCKED: "locked",
    sqlite3.SQLITE_PROTOCOL: "locked",
    sqlite3.SQLITE_FULL: "full",
    sqlite3.SQLITE_READONLY: "read-only",
    sqlite3.SQLITE_PERM: "read-only",
    sqlite3.SQLITE_CANTOPEN: "unopened",
    sqlite3.SQLITE_IOERR: "disk",
}
_SYSTEM_CAUSES: dict[int | None, Cause] = {
    errno.ENOSPC: "full",
    errno.EROFS: "read-only",
    errno.EIO: "disk",
}
_PRIMARY_CODE = 0xFF  # the part of an extended result code


class FileFault(ValueError):
    """Nothing was stored. The message is for the lecturer, and `summary` is for a student."""

    def __init__(self, path: Path, cause: Cause) -> None:
        state, remedy = _WORDS[cause]
        super().__init__(f"The rooms' file {path.name} {state}. {remedy}")
        self.path = path
        self.cause = cause
        self.summary = f"The server's file of rooms {state}."


def cause_of(error: OSError | sqlite3.Error, path: Path) -> Cause:
    if isinstance(error, OSError):
        return _SYSTEM_CAUSES.get(error.errno, "unopened")
    # An error without a code is Python's own, about stored text that is not UTF-8.
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
    cause = _SQLITE_CAUSES.get(code & _PRIMARY_CODE, "damaged")
    if cause in ("disk", "unopened"):
        # SQLite gives these codes when a full disk has no space for the files beside the main one.
        with suppress(OSError):
            if shutil.disk_usage(path.parent).free == 0:
                return "full"
    return cause
