"""What the holder of a room's secret key may do."""

import secrets
import time
from typing import Any, Self

from trendbandits import policies
from trendbandits.game import autoplay, hints
from trendbandits.rooms import room as limits
from trendbandits.rooms.database import Database, hashed
from trendbandits.rooms.room import Phase, Player, Room, RoomRules, game_of
from trendbandits.runtime.limits import MAX_SEED
from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.play import Play

_CODE_LETTERS, _CODE_LENGTH = "BCDFGHJKMNPQRSTVWXZ", 5  # they spell no words
_DESIGN = ("name", "problem", "means", "true_trends", "policies")


class Lecturer:
    """Every method raises NoRoom unless the key is that of a living room."""

    def __init__(self, database: Database, key: str) -> None:
        self._database, self.key = database, key

    @classmethod
    def open(cls, database: Database, scenario: Scenario) -> Self:
        """A new room on the scenario's design. The scenario's own game and seed stay behind."""
        design, key = _stored_design(scenario), secrets.token_urlsafe(16)
        rules = RoomRules(helper=scenario.play.autoplay).model_dump_json()
        with database.writing():
            database.run("DELETE FROM rooms WHERE expires <= ?", time.time())
            taken = {code for (code,) in database.run("SELECT code FROM rooms")}
            if len(taken) >= limits.MAX_ROOMS and not database.run(
                "DELETE FROM rooms WHERE code = (SELECT code FROM rooms WHERE code NOT IN "
                "(SELECT room FROM players) ORDER BY expires LIMIT 1) RETURNING code"
            ):
                raise ValueError(f"This server has its {limits.MAX_ROOMS} rooms. Delete one first.")
            code = next(code for code in iter(_new_code, None) if code not in taken)
            row = code, hashed(key), design, rules, new_seed(), _expiry()
            database.run("INSERT INTO rooms VALUES (?, ?, ?, ?, 1, 'waiting', ?, 0, ?)", *row)
        return cls(database, key)

    def room(self) -> Room:
        return self._database.room("key", hashed(self.key))

    def players(self, game: int | None = None) -> list[Player]:
        room = self.room()
        return self._database.players(room, game or room.game)

    def set_rules(self, **changes: Any) -> None:
        with self._database.writing():
            room = self.room()
            rules = room.rules.replace(**changes)
            if rules.same_draws != room.rules.same_draws and room.phase != "waiting":
                raise ValueError("The draws can change only before a game starts.")
            if changes.keys() & {"hints", "autoplay", "helper"}:
                _check_helper(room.design, rules)
            self._save(room._replace(rules=rules))

    def start(self) -> None:
        with self._database.writing():
            if room := self._advance("playing", "waiting"):
                for player in self.players():
                    deal(self._database, room, player.id)

    def end(self) -> None:
        with self._database.writing():
            self._advance("ended", "playing")

    def reveal(self) -> None:
        with self._database.writing():
            self._advance("revealed", "ended")

    def another_game(self) -> None:
        with self._database.writing():
            room = self.room()
            if room.phase in ("ended", "revealed"):
                if room.game >= limits.MAX_GAMES:
                    raise ValueError(f"A room has {limits.MAX_GAMES} games. Open another.")
                self._save(room._replace(game=room.game + 1, phase="waiting", seed=new_seed()))

    def remove(self, player: int) -> None:
        """The player goes, with all their games."""
        with self._database.writing():
            room = self.room()
            self._database.run("DELETE FROM players WHERE id = ? AND room = ?", player, room.code)
            self._save(room)

    def delete(self) -> None:
        self._database.run("DELETE FROM rooms WHERE code = ?", self.room().code)

    def _advance(self, phase: Phase, after: Phase) -> Room | None:
        """Nothing happens on a second click, or in a window that was behind."""
        if (room := self.room()).phase != after:
            return None
        self._save(room := room._replace(phase=phase))
        return room

    def _save(self, room: Room) -> None:
        self._database.run(
            "UPDATE rooms SET rules = ?, game = ?, phase = ?, seed = ?, revision = revision + 1, "
            "expires = ? WHERE code = ?",
            *(room.rules.model_dump_json(), room.game, room.phase, room.seed, _expiry(), room.code),
        )


def new_seed() -> int:
    """One of 2⁵³, so that nobody can find it by trying seeds against their outcomes."""
    return secrets.randbelow(MAX_SEED)


def deal(database: Database, room: Room, player: int) -> None:
    seed = room.seed if room.rules.same_draws else new_seed()
    database.run(
        "INSERT INTO attempts (player, game, seed) VALUES (?, ?, ?)", player, room.game, seed
    )


def _new_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))


def _expiry() -> float:
    return time.time() + limits.LIFETIME_DAYS * 86_400


def _stored_design(scenario: Scenario) -> str:
    arms, horizon = len(scenario.problem.arms), scenario.problem.horizon
    if not 2 <= arms <= limits.MAX_ARMS or horizon > limits.MAX_HORIZON:
        raise ValueError(
            f"A room takes 2 to {limits.MAX_ARMS} arms and up to {limits.MAX_HORIZON} rounds."
        )
    parts = {name: getattr(scenario, name) for name in _DESIGN}
    if scenario.play.means == "drawn":
        parts["means"] = None
    stored = files.to_line(Scenario(**parts, tab="play", play=Play(means=scenario.play.means)))
    if len(stored) > limits.MAX_DESIGN_BYTES:
        raise ValueError("This design is too large for a room. Shorten its tables of values.")
    return stored


def _check_helper(design: Scenario, rules: RoomRules) -> None:
    game, policy = game_of(design, 0, ()), policies.find(rules.helper)
    for allowed, seconds in ((rules.hints, hints.seconds), (rules.autoplay, autoplay.seconds)):
        if allowed and seconds(game, policy) > limits.MAX_HELPER_SECONDS:
            raise ValueError(f"{policy.title} is too slow on this design. Choose another policy.")
