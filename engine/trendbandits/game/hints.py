"""What a policy would pull next in a game, and the numbers behind that."""

from dataclasses import dataclass

import numpy as np

from trendbandits.backends.cpu import CPU
from trendbandits.evaluation.posteriors import best_of
from trendbandits.game.game import Game
from trendbandits.kernels.gittins import exact_index
from trendbandits.model.bandit import States
from trendbandits.policies import planning
from trendbandits.policies.base import Policy
from trendbandits.policies.bayesian import Gittins, Optimal
from trendbandits.policies.scoring import IndexPolicy
from trendbandits.policies.thompson import Thompson
from trendbandits.runtime.control import Control
from trendbandits.solver import q_values
from trendbandits.solver.cost import solving

# Their scores only encode a schedule, and would explain nothing.
_UNSCORED = ("random", "explore-then-commit")


@dataclass(frozen=True)
class Hint:
    chances: np.ndarray  # [arm]: of being pulled
    scores: np.ndarray | None = None  # [arm]: what it maximises; infinite for an arm still to try


def seconds(game: Game, policy: Policy) -> float:
    """Raises ValueError, with the reason, if the policy is out of reach."""
    if isinstance(policy, Optimal):
        return q_values.seconds(game.assumed if _whole_is_cheaper(game) else game.ahead)
    if isinstance(policy, Gittins | planning.Planning):
        return 3 * planning.choice_seconds(game.ahead.arms, game.remaining)
    return policy.cost(game.assumed).seconds


def hint(game: Game, policy: Policy, control: Control) -> Hint:
    ahead, now = game.ahead, States(len(game.moves) + 1, game.pulls[-1:], game.successes[-1:])
    if isinstance(policy, Thompson):
        return Hint(best_of(ahead.priors)[0])
    if isinstance(policy, Optimal):
        if _whole_is_cheaper(game):
            return _highest(q_values.along(game.assumed, now.pulls, now.successes, control)[0])
        return _highest(q_values.at_start(ahead, control))
    if isinstance(policy, planning.Planning):
        return _highest(planning.explain(ahead, control).indices)
    if isinstance(policy, Gittins):
        indices = np.empty(ahead.arms)
        for arm, payouts in enumerate(policy.assumed(ahead).payouts):
            control.report(arm / ahead.arms)
            indices[arm] = exact_index(payouts, *ahead.priors[arm], 0.0)
        return _highest(indices)
    chances = policy.player(game.assumed, CPU, control)(now.round)(now)[0]
    if isinstance(policy, IndexPolicy) and policy.name not in _UNSCORED:
        return Hint(chances, policy.scores(game.assumed, now)[0])
    return Hint(chances)


def _highest(scores: np.ndarray) -> Hint:
    return Hint(CPU.split_ties(scores[None].copy())[0], scores)


def _whole_is_cheaper(game: Game) -> bool:
    """What is left has fewer rounds, but early on the arms' lost symmetry outweighs that."""
    return solving(game.assumed, False).seconds < solving(game.ahead, False).seconds
