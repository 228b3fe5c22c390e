"""The game's background work. Each function raises ValueError if its job is out of reach."""

from collections.abc import Callable
from functools import partial
from typing import Any

from trendbandits.game import autoplay, costs, hints
from trendbandits.game.game import Game
from trendbandits.policies import find
from trendbandits.runtime.control import Control
from trendbandits.solver import q_values
from trendbandits_app.jobs.pool import Job
from trendbandits_app.views.play.ending import policy_record


def hint(game: Game, name: str) -> Job:
    return _job(hints.hint, game, find(name), seconds=hints.seconds(game, find(name)))


def script(game: Game, name: str) -> Job:
    policy = find(name)
    return _job(autoplay.play_out, game, policy, seconds=autoplay.seconds(game, policy))


def record(game: Game, name: str) -> Job:
    fresh = game.with_moves(())  # so that a whole class shares the result
    return _job(policy_record, fresh, name, seconds=autoplay.seconds(fresh, find(name)))


def cost(game: Game, measure: str) -> Job:
    if measure == "known":
        return _job(costs.as_known, game, seconds=q_values.seconds(game.assumed))
    return _job(costs.in_hindsight, game, seconds=costs.hindsight_seconds(game))


def oracle(game: Game, _: str) -> Job:
    seconds = 2 * costs.hindsight_seconds(game) / len(game.moves)
    return _job(_oracle, game.with_moves(()), seconds=seconds)


def _oracle(game: Game, _: Control) -> float:
    return costs.oracle_reward(game.paying, game.means)


def _job(work: Callable[..., Any], game: Game, *more: Any, seconds: float) -> Job:
    bound = partial(work, game, *more)
    return Job((work, game.key, *more), lambda **control: bound(Control(**control)), seconds)
