"""A room, its rules and its limits. A room holds one game after another on one design."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from trendbandits.game.game import Game
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.names import PolicyName
from trendbandits.scenario.settings import Settings

MAX_ROOMS = 200
MAX_FORMER_ROOMS = 1_000  # of these, only what became of them is kept
MAX_PLAYERS = 300
MAX_GAMES = 20
MAX_ARMS = 10  # each has a card on a phone, and a key
MAX_HORIZON = 500
MAX_DESIGN_BYTES = 200_000
MAX_NICKNAME = 24
MOVES_A_SECOND = 10  # of one player: pulls, hints and the rest
MOVES_AT_ONCE = 30  # a burst that may be faster than that
MAX_HELPER_SECONDS = 3.0
LIFETIME_DAYS = 7  # from the lecturer's last action

Phase = Literal["waiting", "playing", "ended", "revealed"]
Fate = Literal["unknown", "deleted", "expired", "displaced"]

_FATES: dict[Fate, str] = {
    "unknown": "There is no such room. Check the address.",
    "deleted": "The lecturer has deleted this room.",
    "expired": f"This room has expired. A room lasts {LIFETIME_DAYS} days from its last change.",
    "displaced": "Nobody had joined this room, and the server needed its place for a new one.",
}


class NoRoom(ValueError):
    """The room asked for does not exist. `fate` says what became of it, if that is known."""

    def __init__(self, fate: Fate) -> None:
        super().__init__(_FATES[fate])
        self.fate = fate


class RoomRules(Settings):
    same_draws: bool = True
    hints: bool = False
    undo: bool = False
    autoplay: bool = False
    helper: PolicyName = "fh-gittins"  # gives the hints and does the autoplay
    joining: bool = True
    hide_names: bool = False


class Room(NamedTuple):
    code: str
    design: Scenario
    rules: RoomRules
    game: int  # the number of the present game, from 1
    phase: Phase  # of the present game
    seed: int  # of the present game, where all have the same draws
    revision: int  # grows with each change by the lecturer
    withheld: frozenset[int]  # the earlier games whose means have not been revealed

    def phase_of(self, game: int) -> Phase:
        """How far the present game, or an earlier one, has come."""
        if game == self.game:
            return self.phase
        if game in self.withheld:
            return "ended"
        return "revealed"


@dataclass(frozen=True)
class Attempt:
    """One player's part in one game."""

    seed: int
    moves: bytes = b""  # the arm of each round
    score: float = 0.0
    hints: int = 0
    undos: int = 0
    autoplayed: int = 0  # pulls
    step: int = 0  # how many of the player's messages have counted
    busy_until: float = 0.0  # when those would have ended, had they come at the allowed rate

    def replayed(self, design: Scenario) -> Game:
        return _dealt(design, self.seed).with_moves(self.moves)


class Player(NamedTuple):
    """A player, with their part in one of the room's games."""

    id: int
    number: int  # 1 for the first who joined the room
    name: str
    removed_from: int | None  # the first game that the lecturer has removed them from
    attempt: Attempt | None  # None if the game has not begun, or ended before they came

    def belongs_in(self, game: int) -> bool:
        return self.removed_from is None or game < self.removed_from


def game_of(design: Scenario, seed: int, moves: bytes | tuple[int, ...]) -> Game:
    """Deal a game and play these moves.

    The Play tab, rooms and homework all deal here, so that a link gives each the same game.
    """
    means = design.means if design.play.means == "shuffled" else None
    dealt = Game.deal(design.problem, seed, means=means, true_trends=design.true_trends)
    return dealt.with_moves(moves)


@lru_cache(maxsize=MAX_PLAYERS)
def _dealt(design: Scenario, seed: int) -> Game:
    """Every pull replays its game twice, and dealing would be a fifth of all its work."""
    return game_of(design, seed, moves=())
