"""What the holder of a room's secret key may do."""

import json
import secrets
import time
from typing import Any, Self

from trendbandits import policies
from trendbandits.game import autoplay, hints
from trendbandits.model.problem import require_single_pulls, require_successes
from trendbandits.rooms import room as limits
from trendbandits.rooms import seating
from trendbandits.rooms.database import Database, hashed
from trendbandits.rooms.room import Fate, Player, Room, RoomRules, game_of
from trendbandits.scenario import encoding
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.play import Play

_CODE_LETTERS = "BCDFGHJKMNPQRSTVWXZ"  # they spell no words
_CODE_LENGTH = 5
_SECONDS_A_DAY = 86_400


class Lecturer:
    """Every method raises NoRoom unless the key is that of a living room.

    A step that is out of turn does nothing, since it is a second click or from a window that is
    behind.
    """

    def __init__(self, database: Database, key: str) -> None:
        self._database = database
        self.key = key

    @classmethod
    def open(cls, database: Database, scenario: Scenario) -> Self:
        """Open a room on the scenario's design. The scenario's own game and seed stay behind."""
        design = _stored_design(scenario)
        rules = RoomRules(helper=scenario.play.autoplay)
        key = secrets.token_urlsafe(16)
        with database.transaction():
            _make_way(database)
            database.write(
                "INSERT INTO rooms (code, key, design, rules, game, phase, seed, revision, expires)"
                " VALUES (:code, :key, :design, :rules, 1, 'waiting', :seed, 0, :expires)",
                code=_unused_code(database),
                key=hashed(key),
                design=design,
                rules=rules.model_dump_json(),
                seed=seating.new_seed(),
                expires=_expiry(),
            )
        return cls(database, key)

    def room(self) -> Room:
        return self._database.room("key", hashed(self.key))

    def everybody(self, game: int | None = None) -> list[Player]:
        """All who have joined, the removed too, with their part in this or the present game."""
        room = self.room()
        return self._database.players(room, game or room.game)

    def players(self, game: int | None = None) -> list[Player]:
        """Those who count in this or the present game."""
        game = game or self.room().game
        return [player for player in self.everybody(game) if player.belongs_in(game)]

    def set_rules(self, **changes: Any) -> None:
        with self._database.transaction():
            room = self.room()
            rules = room.rules.replace(**changes)
            if rules.same_draws != room.rules.same_draws and room.phase != "waiting":
                raise ValueError("The draws can change only before a game starts.")
            if changes.keys() & {"hints", "autoplay", "helper"}:
                _check_helper(room.design, rules)
            self._save(room._replace(rules=rules))

    def start(self) -> None:
        with self._database.transaction():
            room = self.room()
            if room.phase == "waiting":
                self._save(room._replace(phase="playing"))
                for player in self.players():
                    seating.deal(self._database, room, player.id)

    def end(self) -> None:
        with self._database.transaction():
            room = self.room()
            if room.phase == "playing":
                self._save(room._replace(phase="ended"))

    def reveal(self, game: int | None = None) -> None:
        """Reveal the means of this game, or of the present one, if it has ended."""
        with self._database.transaction():
            room = self.room()
            if game in room.withheld:
                self._save(room._replace(withheld=room.withheld - {game}))
            elif game in (None, room.game) and room.phase == "ended":
                self._save(room._replace(phase="revealed"))

    def another_game(self) -> None:
        """Go on to new draws. Means that are still hidden stay so: designed ones come again."""
        with self._database.transaction():
            room = self.room()
            if room.phase not in ("ended", "revealed"):
                return
            if room.game >= limits.MAX_GAMES:
                raise ValueError(f"A room has {limits.MAX_GAMES} games. Open another.")
            if room.phase == "ended":
                room = room._replace(withheld=room.withheld | {room.game})
            self._save(room._replace(game=room.game + 1, phase="waiting", seed=seating.new_seed()))

    def remove(self, player_id: int, from_game: int | None = None) -> None:
        """Leave a player out from this or the present game on. Nothing of theirs is erased."""
        with self._database.transaction():
            room = self.room()
            self._database.write(
                "UPDATE players SET removed_from = :game WHERE id = :id AND room = :room",
                game=from_game or room.game,
                id=player_id,
                room=room.code,
            )
            self._save(room)

    def let_back_in(self, player_id: int) -> None:
        """Undo a removal, also in a room that is closed to new players."""
        with self._database.transaction():
            room = self.room()
            removed = [player.id for player in self.everybody() if not player.belongs_in(room.game)]
            if player_id not in removed:
                return
            if seating.is_full(self._database, room):
                raise ValueError(f"This room is full: it takes {limits.MAX_PLAYERS} players.")
            seating.admit(self._database, room, player_id)
            self._save(room)

    def delete(self) -> None:
        with self._database.transaction():
            _erase(self._database, self.room().code, "deleted")

    def test_writing(self) -> None:
        """Store something that nobody reads. FileFault then says why a pull could not be stored."""
        self._database.write(
            "UPDATE rooms SET last_test_write = :now WHERE key = :key",
            now=time.time(),
            key=hashed(self.key),
        )

    def _save(self, room: Room) -> None:
        self._database.write(
            "UPDATE rooms SET rules = :rules, game = :game, phase = :phase, seed = :seed, "
            "withheld = :withheld, revision = revision + 1, expires = :expires WHERE code = :code",
            rules=room.rules.model_dump_json(),
            game=room.game,
            phase=room.phase,
            seed=room.seed,
            withheld=json.dumps(sorted(room.withheld)),
            expires=_expiry(),
            code=room.code,
        )


def _make_way(database: Database) -> None:
    """Erase the expired rooms and, if the server is still full, the oldest that nobody joined."""
    for (code,) in database.read("SELECT code FROM rooms WHERE expires <= :now", now=time.time()):
        _erase(database, code, "expired")
    [(rooms,)] = database.read("SELECT count(*) FROM rooms")
    if rooms < limits.MAX_ROOMS:
        return
    unused = database.read(
        "SELECT code FROM rooms WHERE code NOT IN (SELECT room FROM players) ORDER BY expires"
    )
    if not unused:
        raise ValueError(f"This server has its {limits.MAX_ROOMS} rooms. Delete one first.")
    _erase(database, unused[0]["code"], "displaced")


def _erase(database: Database, code: str, fate: Fate) -> None:
    """Erase a room with its players and games. Its fate is kept for those who come back to it."""
    database.write(
        "INSERT INTO former_rooms (code, key, fate) "
        "SELECT code, key, :fate FROM rooms WHERE code = :code",
        fate=fate,
        code=code,
    )
    database.write("DELETE FROM rooms WHERE code = :code", code=code)
    database.write(
        "DELETE FROM former_rooms WHERE id <= (SELECT max(id) FROM former_rooms) - :kept",
        kept=limits.MAX_FORMER_ROOMS,
    )


def _unused_code(database: Database) -> str:
    rows = database.read("SELECT code FROM rooms UNION SELECT code FROM former_rooms")
    taken = {row["code"] for row in rows}
    while True:
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
        if code not in taken:
            return code


def _expiry() -> float:
    return time.time() + limits.LIFETIME_DAYS * _SECONDS_A_DAY


def _stored_design(scenario: Scenario) -> str:
    """The parts of a scenario that a room needs, as JSON."""
    problem = scenario.problem
    if not 2 <= len(problem.arms) <= limits.MAX_ARMS or problem.horizon > limits.MAX_HORIZON:
        raise ValueError(
            f"A room takes 2 to {limits.MAX_ARMS} arms and up to {limits.MAX_HORIZON} rounds."
        )
    require_single_pulls(problem, "a room's game goes")
    require_successes(problem, "a room's game needs")
    design = Scenario(
        name=scenario.name,
        problem=problem,
        means=scenario.means if scenario.play.means == "shuffled" else None,
        true_trends=scenario.true_trends,
        policies=scenario.policies,
        tab="play",
        play=Play(means=scenario.play.means),
    )
    stored = encoding.to_line(design)
    if len(stored) > limits.MAX_DESIGN_BYTES:
        raise ValueError("This design is too large for a room. Shorten its tables of values.")
    return stored


def _check_helper(design: Scenario, rules: RoomRules) -> None:
    """Refuse a policy that would keep a student waiting for a hint or an autoplay."""
    game = game_of(design, seed=0, moves=())
    policy = policies.find(rules.helper)
    offered = []
    if rules.hints:
        offered.append(hints.work(game, policy))
    if rules.autoplay:
        offered.append(autoplay.work(game, policy))
    if any(work.seconds() > limits.MAX_HELPER_SECONDS for work in offered):
        raise ValueError(f"{policy.title} is too slow on this design. Choose another policy.")
