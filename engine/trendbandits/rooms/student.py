"""What the holder of a player's token may do.

The browser makes up its token, and each message names the game and the step that it follows. So
neither a join nor a move counts twice when it is sent again.
"""

import time
import unicodedata
from dataclasses import astuple, replace
from typing import NamedTuple

from trendbandits.rooms import room as limits
from trendbandits.rooms.database import ATTEMPT_COLUMNS, Database, hashed
from trendbandits.rooms.lecturer import deal
from trendbandits.rooms.room import Attempt, Player, Room

_SHORTEST_TOKEN = 16
_UNSEEN = ("Cc", "Cf", "Cs")
_JOINERS = "\u200c\u200d"  # Persian and emoji need them


class TooFast(ValueError):
    def __init__(self) -> None:
        super().__init__(f"Not so fast: up to {limits.MOVES_A_SECOND} moves a second.")


class Seat(NamedTuple):
    room: Room
    player: Player | None  # None: has not joined, or was removed


class Standing(NamedTuple):
    place: int
    players: int
    mean_score: float | None  # of those who finished


class Student:
    """Every method raises NoRoom unless the code is that of a living room."""

    def __init__(self, database: Database, code: str, token: str) -> None:
        self._database, self._code, self._token = database, code.upper(), token

    def seat(self) -> Seat:
        room = self._database.room("code", self._code)
        return Seat(room, next(iter(self._database.players(room, room.game, self._token)), None))

    def join(self, typed: str) -> None:
        name, database = nickname(typed), self._database
        if len(self._token) < _SHORTEST_TOKEN:
            raise ValueError("Reload the page, and try again.")
        folded = unicodedata.normalize("NFKC", name).casefold()
        folded = "".join(letter for letter in folded if letter not in _JOINERS)
        with database.writing():
            room, player = self.seat()
            if player:
                return
            others = database.run("SELECT folded_name FROM players WHERE room = ?", room.code)
            if not room.rules.joining:
                raise ValueError("The lecturer has closed this room to new players.")
            if len(others) >= limits.MAX_PLAYERS:
                raise ValueError(f"This room is full: it takes {limits.MAX_PLAYERS} players.")
            if (folded,) in others:
                raise ValueError("Somebody here has that nickname. Choose another.")
            [(player_id,)] = database.run(
                "INSERT INTO players VALUES (NULL, ?, ?, ?, ?) RETURNING id",
                *(room.code, hashed(self._token), name, folded),
            )
            if room.phase == "playing":
                deal(database, room, player_id)

    def turn(self, game: int, step: int) -> "Turn | None":
        """None if the game is not on, or if a message with this step has already counted."""
        room, player = self.seat()
        attempt = player.attempt if player and room.phase == "playing" else None
        if player is None or attempt is None or (game, step) != (room.game, attempt.step):
            return None
        if attempt.busy_until - time.time() > limits.MOVES_AT_ONCE / limits.MOVES_A_SECOND:
            raise TooFast
        return Turn(self._database, room, player.id, attempt)

    def standing(self, room: Room, score: float) -> Standing:
        """Among those who pulled at all. Scores that differ only by rounding share a place."""
        [found] = self._database.run(
            "SELECT 1 + total(score > ? * (1 + 1e-9)), count(*), "
            "avg(CASE length(moves) WHEN ? THEN score END) "
            "FROM attempts JOIN players ON player = id "
            "WHERE room = ? AND game = ? AND length(moves)",
            *(score, room.design.problem.horizon, room.code, room.game),
        )
        return Standing(int(found[0]), *found[1:])


class Turn:
    """One move. It is stored only if nothing else has happened to the player's game meanwhile."""

    def __init__(self, database: Database, room: Room, player: int, attempt: Attempt) -> None:
        self._database, self._player, self._attempt = database, player, attempt
        self.room, self.game = room, attempt.on(room.design)

    def require(self, rule: str) -> None:
        """One of `hints`, `undo` and `autoplay`."""
        if not getattr(self.room.rules, rule):
            raise ValueError(f"The lecturer has not allowed {rule}.")

    def pull(self, arm: int) -> None:
        if self.game.remaining:
            self._store((*self.game.moves, arm))

    def undo(self) -> None:
        self.require("undo")
        if self.game.moves:
            self._store(self.game.moves[:-1], undos=self._attempt.undos + 1)

    def count_hint(self) -> bool:
        self.require("hints")
        return self._store(self.game.moves, hints=self._attempt.hints + 1)

    def autoplay(self, moves: tuple[int, ...]) -> None:
        self.require("autoplay")
        self._store(moves, autoplayed=self._attempt.autoplayed + self.game.remaining)

    def _store(self, moves: tuple[int, ...], **counts: int) -> bool:
        old, score = self._attempt, self.game.with_moves(moves).score
        busy_until = max(old.busy_until, time.time()) + 1 / limits.MOVES_A_SECOND
        new = replace(
            old, moves=bytes(moves), score=score, step=old.step + 1, busy_until=busy_until, **counts
        )
        stored = self._database.run(
            f"UPDATE attempts SET {', '.join(f'{name} = ?' for name in ATTEMPT_COLUMNS)} "
            "WHERE player = ? AND game = ? AND step = ? AND EXISTS (SELECT 1 FROM rooms "
            "WHERE code = ? AND rooms.game = attempts.game AND phase = 'playing') RETURNING step",
            *(*astuple(new), self._player, self.room.game, old.step, self.room.code),
        )
        return bool(stored)


def nickname(typed: str) -> str:
    """Without the characters that show nothing, or that turn the text around."""
    letters = unicodedata.normalize("NFC", typed)
    kept = (
        c for c in letters if c in _JOINERS or c.isspace() or unicodedata.category(c) not in _UNSEEN
    )
    name = " ".join("".join(kept).split()).strip(f" {_JOINERS}")
    if not 0 < len(name) <= limits.MAX_NICKNAME:
        raise ValueError(f"Give a nickname of 1 to {limits.MAX_NICKNAME} characters.")
    return name
