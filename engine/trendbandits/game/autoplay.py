"""A policy takes a game over and plays it to the end."""

import numpy as np

from trendbandits.game.game import Game
from trendbandits.kernels import arms, simulation
from trendbandits.policies.base import Policy
from trendbandits.runtime.control import Control

_SECONDS_A_ROUND = 5e-5


def seconds(game: Game, policy: Policy) -> float:
    """Raises ValueError, with the reason, if the policy is out of reach."""
    cost = policy.cost(game.assumed).on_cpu()
    return cost.seconds + game.remaining * (_SECONDS_A_ROUND + cost.per_choice)


def play_out(game: Game, policy: Policy, control: Control) -> Game:
    bandit, moves, truth = game.assumed, list(game.moves), arms.known(game.paying)
    preparing = policy.cost(bandit).seconds / (seconds(game, policy) or 1)
    run = simulation.run_at(
        game.seed, game.means, *game.position, bandit.horizon * policy.remembers
    )
    agent = policy.agents(bandit, control.part(0, preparing), game.seed)(run, 0)
    unused = np.zeros((bandit.horizon, 1)), simulation.new_moments(bandit.horizon, bandit.arms)
    work, playing = simulation.workspace(bandit.arms), control.part(preparing, 1)
    for round_ in range(len(moves) + 1, bandit.horizon + 1):
        simulation.advance(agent(round_), truth, run, round_, *unused, work)
        moves.append(int(run.pulled[0]))
        playing.report(round_ / bandit.horizon)
    return game.with_moves(moves)
