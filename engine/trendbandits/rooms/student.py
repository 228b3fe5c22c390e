"""What the holder of a player's token may do.

The browser makes up its token, and each message names the game and the step that it follows. So
neither a join nor a move counts twice when it is sent again.
"""

import time
from dataclasses import asdict, replace
from typing import Literal, NamedTuple

from trendbandits.rooms import nicknames, seating
from trendbandits.rooms import room as limits
from trendbandits.rooms.database import ATTEMPT_COLUMNS, Database, hashed
from trendbandits.rooms.room import Attempt, Player, Room

_SHORTEST_TOKEN = 16
_SCORE_TOLERANCE = 1e-9  # relative; scores that differ only by rounding share a place
_ASSIGNMENTS = ", ".join(f"{column} = :{column}" for column in ATTEMPT_COLUMNS)
_STORE_MOVE = f"""
    UPDATE attempts SET {_ASSIGNMENTS}
    WHERE player = :player AND game = :game AND step = :old_step AND EXISTS (
        SELECT 1 FROM players JOIN rooms ON code = room
        WHERE id = :player AND removed_from IS NULL AND rooms.game = :game AND phase = 'playing'
    )
"""
_STANDING = """
    SELECT
        total(score > :score) AS better,
        count(*) AS players,
        avg(CASE length(moves) WHEN :horizon THEN score END) AS mean_score
    FROM attempts JOIN players ON player = id
    WHERE room = :room AND game = :game AND length(moves) > 0
        AND (removed_from IS NULL OR game < removed_from)
"""


class TooFast(ValueError):
    def __init__(self) -> None:
        super().__init__(f"Not so fast: up to {limits.MOVES_A_SECOND} moves a second.")


class Seat(NamedTuple):
    """A room as one student finds it, looking at one of its games."""

    room: Room
    game: int
    player: Player | None  # None if they have not joined

    @property
    def is_in_game(self) -> bool:
        return self.player is not None and self.player.belongs_in(self.game)


class Standing(NamedTuple):
    place: int
    players: int
    mean_score: float | None  # of those who finished


class Student:
    """Every method raises NoRoom unless the code is that of a living room."""

    def __init__(self, database: Database, code: str, token: str) -> None:
        self._database = database
        self._code = code.upper()
        self._token = token

    def seat(self, game: int | None = None) -> Seat:
        """In an earlier game, if the student counts in that one. Otherwise in the present game."""
        room = self._database.room("code", self._code)
        if game is not None and 1 <= game < room.game:
            player = self._database.player(room, game, self._token)
            if player and player.attempt and player.belongs_in(game):
                return Seat(room, game, player)
        return Seat(room, room.game, self._database.player(room, room.game, self._token))

    def why_barred(self, room: Room) -> str:
        """Why nobody can join at present. It is empty if they can."""
        if not room.rules.joining:
            return "The lecturer has closed this room to new players."
        if seating.is_full(self._database, room):
            return f"This room is full: it takes {limits.MAX_PLAYERS} players."
        return ""

    def join(self, typed: str) -> None:
        """Join with this nickname. A removed player needs a new one, and keeps their games."""
        name = nicknames.cleaned(typed)
        if len(self._token) < _SHORTEST_TOKEN:
            raise ValueError("Reload the page, and try again.")
        with self._database.transaction():
            seat = self.seat()
            if seat.is_in_game:
                return
            if why := self.why_barred(seat.room):
                raise ValueError(why)
            self._check_unused(seat.room, name)
            if seat.player is None:
                player_id = self._add_player(seat.room, name)
            else:
                player_id = seat.player.id
                self._rename(player_id, name)
            seating.admit(self._database, seat.room, player_id)

    def turn(self, game: int, step: int) -> "Turn | None":
        """The student's next move. None if that game is not on, or that step has been made."""
        seat = self.seat()
        if seat.game != game or seat.room.phase != "playing" or not seat.is_in_game:
            return None
        if seat.player is None or seat.player.attempt is None or seat.player.attempt.step != step:
            return None
        attempt = seat.player.attempt
        seconds_ahead = attempt.busy_until - time.time()
        if seconds_ahead > limits.MOVES_AT_ONCE / limits.MOVES_A_SECOND:
            raise TooFast
        return Turn(self._database, seat.room, seat.player.id, attempt)

    def earlier_scores(self, room: Room, player: Player) -> dict[int, float]:
        """The player's score in each earlier game in which they count, by its number."""
        rows = self._database.read(
            "SELECT game, score FROM attempts WHERE player = :id AND game < :game ORDER BY game",
            id=player.id,
            game=room.game,
        )
        return {row["game"]: row["score"] for row in rows if player.belongs_in(row["game"])}

    def standing(self, room: Room, game: int, score: float) -> Standing:
        """Where a score stands among those who pulled at all in this game."""
        [row] = self._database.read(
            _STANDING,
            score=score * (1 + _SCORE_TOLERANCE),
            horizon=room.design.problem.horizon,
            room=room.code,
            game=game,
        )
        place = 1 + int(row["better"])
        return Standing(place=place, players=row["players"], mean_score=row["mean_score"])

    def _check_unused(self, room: Room, name: str) -> None:
        holders = self._database.read(
            "SELECT removed_from FROM players WHERE room = :room AND folded_name = :folded",
            room=room.code,
            folded=nicknames.folded(name),
        )
        if not holders:
            return
        if holders[0]["removed_from"] is None:
            raise ValueError("Somebody here has that nickname. Choose another.")
        raise ValueError("The lecturer has removed that nickname. Choose another.")

    def _add_player(self, room: Room, name: str) -> int:
        """Store a new player, and return their id."""
        self._database.write(
            "INSERT INTO players (room, token, name, folded_name, number) "
            "SELECT :room, :token, :name, :folded, count(*) + 1 FROM players WHERE room = :room",
            room=room.code,
            token=hashed(self._token),
            name=name,
            folded=nicknames.folded(name),
        )
        [(player_id,)] = self._database.read("SELECT last_insert_rowid()")
        return player_id

    def _rename(self, player_id: int, name: str) -> None:
        self._database.write(
            "UPDATE players SET name = :name, folded_name = :folded WHERE id = :id",
            name=name,
            folded=nicknames.folded(name),
            id=player_id,
        )


class Turn:
    """One move. It is stored only if nothing else has happened to the player's game meanwhile."""

    def __init__(self, database: Database, room: Room, player_id: int, attempt: Attempt) -> None:
        self._database = database
        self._player_id = player_id
        self._attempt = attempt
        self.room = room
        self.game = attempt.replayed(room.design)

    def require(self, rule: Literal["hints", "undo", "autoplay"]) -> None:
        """Refuse the move unless the lecturer allows this kind of help."""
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
        """Count a hint, and return whether it may be given."""
        self.require("hints")
        return self._store(self.game.moves, hints=self._attempt.hints + 1)

    def autoplay(self, moves: tuple[int, ...]) -> None:
        """Store the whole game as the helper has finished it."""
        self.require("autoplay")
        self._store(moves, autoplayed=self._attempt.autoplayed + self.game.remaining)

    def _store(self, moves: tuple[int, ...], **counts: int) -> bool:
        """Store these moves and counts of help, and return whether the turn was still open."""
        old = self._attempt
        score = self.game.with_moves(moves).score
        busy_until = max(old.busy_until, time.time()) + 1 / limits.MOVES_A_SECOND
        new = replace(
            old, moves=bytes(moves), score=score, step=old.step + 1, busy_until=busy_until, **counts
        )
        changed = self._database.write(
            _STORE_MOVE,
            player=self._player_id,
            game=self.room.game,
            old_step=old.step,
            **asdict(new),
        )
        return changed == 1
