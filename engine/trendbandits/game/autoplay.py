"""A policy takes a game over and plays it to the end."""

from trendbandits.backends.cpu import CPU
from trendbandits.evaluation.simulation import new_players
from trendbandits.game.game import Game
from trendbandits.model.bandit import States
from trendbandits.policies.base import Policy
from trendbandits.runtime.control import Control

_SECONDS_A_ROUND = 5e-5


def seconds(game: Game, policy: Policy) -> float:
    """Raises ValueError, with the reason, if the policy is out of reach."""
    cost = policy.cost(game.assumed)
    return cost.seconds + game.remaining * (_SECONDS_A_ROUND + cost.per_choice)


def play_out(game: Game, policy: Policy, control: Control) -> Game:
    bandit, moves = game.assumed, list(game.moves)
    preparing = policy.cost(bandit).seconds / (seconds(game, policy) or 1)
    player = policy.simulated(bandit, CPU, control.part(0, preparing), game.seed)(0)
    run, playing = new_players(game.seed, 0, game.means[None]), control.part(preparing, 1)
    run.pulls[0], run.successes[0] = game.pulls[-1], game.successes[-1]
    for round_ in range(len(moves) + 1, bandit.horizon + 1):
        chances = player(round_)(States(round_, run.pulls, run.successes))
        moves.append(int(CPU.advance(run, chances, game.paying.payouts, round_).argmax()))
        playing.report(round_ / bandit.horizon)
    return game.with_moves(moves)
