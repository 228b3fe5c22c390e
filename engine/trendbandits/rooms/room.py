"""A room, its rules and its limits. A room holds one game after another on one design."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from trendbandits.game.game import Game
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.names import PolicyName
from trendbandits.scenario.settings import Settings

MAX_ROOMS = 200
MAX_PLAYERS = 300
MAX_GAMES = 20
MAX_ARMS = 10  # each has a card on a phone, and a key
MAX_HORIZON = 500
MAX_DESIGN_BYTES = 200_000
MAX_NICKNAME = 24
MOVES_A_SECOND, MOVES_AT_ONCE = 10, 30  # of one player: pulls, hints and the rest
MAX_HELPER_SECONDS = 3.0
LIFETIME_DAYS = 7  # from the lecturer's last action

Phase = Literal["waiting", "playing", "ended", "revealed"]


class NoRoom(ValueError):
    def __init__(self) -> None:
        super().__init__("There is no such room. Check the address; the room may have expired.")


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
    game: int  # from 1
    phase: Phase
    seed: int  # of this game, where all have the same draws
    revision: int  # grows with each change by the lecturer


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

    def on(self, design: Scenario) -> Game:
        return game_of(design, self.seed, self.moves)


class Player(NamedTuple):
    id: int
    name: str
    attempt: Attempt | None  # None: the game has not begun, or ended before they came


def game_of(design: Scenario, seed: int, moves: bytes | tuple[int, ...]) -> Game:
    """Play, rooms and homework all deal here, so that a link gives each the same game."""
    means = design.means if design.play.means == "shuffled" else None
    return Game.deal(design.problem, seed, means, design.true_trends).with_moves(moves)
