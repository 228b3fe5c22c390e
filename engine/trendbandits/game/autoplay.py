"""A policy takes a game over and plays it to the end."""

import numpy as np

from trendbandits.backends.cpu import needs, simulation
from trendbandits.backends.jobs import Needs
from trendbandits.choosers import Chooser
from trendbandits.game.game import Game
from trendbandits.kernels import outcomes
from trendbandits.kernels.simulation import new_arena
from trendbandits.model.environment import Environment
from trendbandits.policies import compatibility
from trendbandits.policies.base import Policy
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work


def work(game: Game, policy: Policy, games: int = 1) -> Work:
    """The work of playing out so many games like this one, which share the policy's tables.

    Raises ValueError, with the reason, if the policy is out of reach.
    """
    found = _needs(game, _chooser(game, policy))
    return found.preparing + found.running * games


def play_out(game: Game, policy: Policy, control: Control) -> Game:
    if not game.remaining:
        return game
    bandit = game.assumed
    chooser = _chooser(game, policy)
    preparing, playing = control.split(_needs(game, chooser).preparing_share)
    history_rounds = bandit.horizon if chooser.remembers else 0
    run = game.position.as_runs(game.seed, game.means[None], history_rounds)
    no_oracle = np.zeros((bandit.horizon, 1))
    arena = new_arena(outcomes.known(game.paying), run, oracle=no_oracle)
    play_rounds = simulation.prepare(chooser, preparing)(arena)
    moves = list(game.moves)
    for round_ in bandit.schedule.rounds[len(moves) :]:
        play_rounds(range(round_, round_ + 1))
        moves.append(int(run.pulled[0]))
        playing.report(round_ / bandit.horizon)
    return game.with_moves(moves)


def _chooser(game: Game, policy: Policy) -> Chooser:
    environment = Environment(game.assumed, game.paying, means=tuple(game.means))
    compatibility.require(policy, environment, "simulate")
    return compatibility.in_runs(policy, game.assumed)


def _needs(game: Game, chooser: Chooser) -> Needs:
    tables = needs.preparation(chooser)
    tables.require_on_host()
    rounds = (rates.GAME_ROUND + chooser.effort.in_a_run) * game.remaining
    return Needs(running=rounds, preparing=tables.work)
