"""What a policy would pull next in a game, and the numbers behind that."""

from trendbandits.game.game import Game
from trendbandits.policies.base import Explanation, Policy
from trendbandits.runtime.control import Control


def seconds(game: Game, policy: Policy) -> float:
    """Raises ValueError, with the reason, if the policy is out of reach."""
    return policy.explaining_seconds(game.assumed, game.position)


def hint(game: Game, policy: Policy, control: Control) -> Explanation:
    return policy.explain(game.assumed, game.position, control)
