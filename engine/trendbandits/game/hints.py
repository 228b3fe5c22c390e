"""What a policy would pull next in a game, and the numbers behind that."""

from trendbandits.game.game import Game
from trendbandits.policies.base import Explains, Explanation
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work


def work(game: Game, policy: Explains) -> Work:
    """The work of a `hint`. Raises ValueError, with the reason, if it is out of reach."""
    return policy.explaining_work(game.assumed, game.position)


def hint(game: Game, policy: Explains, control: Control) -> Explanation:
    return policy.explain(game.assumed, game.position, control)
