"""The game's background work. Each function raises ValueError if its job is out of reach."""

from collections.abc import Callable, Hashable
from threading import Event
from typing import Any

from trendbandits.game import autoplay, costs, hints
from trendbandits.game.game import Game
from trendbandits.policies import find
from trendbandits.runtime.control import Control, Progress
from trendbandits.runtime.work import Work
from trendbandits.solver import q_values
from trendbandits_app.jobs.pool import Job
from trendbandits_app.views.play.ending import policy_record


def hint(game: Game, name: str) -> Job:
    policy = find(name)
    return _job(hints.hint, game, hints.work(game, policy), policy=policy)


def script(game: Game, name: str) -> Job:
    """The rest of the game as this policy would play it."""
    policy = find(name)
    return _job(autoplay.play_out, game, autoplay.work(game, policy), policy=policy)


def record(game: Game, name: str) -> Job:
    fresh = game.with_moves(())  # so that a whole class shares the result
    return _job(policy_record, fresh, autoplay.work(fresh, find(name)), name=name)


def cost(game: Game, measure: str) -> Job:
    if measure == "known":
        return _job(costs.as_known, game, q_values.work(game.assumed))
    return _job(costs.in_hindsight, game, costs.hindsight_work(game))


def oracle(game: Game, _: str) -> Job:
    return _job(_oracle, game.with_moves(()), costs.oracle_work(game.paying))


def _oracle(game: Game, control: Control) -> float:
    return costs.oracle_reward(game.paying, game.means)


def _job(function: Callable[..., Any], game: Game, work: Work, **arguments: Hashable) -> Job:
    """Like `Job.of`, with the game's key in place of the game, which holds arrays."""

    def run(progress: Progress, cancel: Event) -> Any:
        return function(game, control=Control(progress, cancel), **arguments)

    # The discounted index also depends on what the trends do after the game has ended.
    key = function, game.key, game.assumed.endless_trends, frozenset(arguments.items())
    return Job(key, run, work.seconds())
