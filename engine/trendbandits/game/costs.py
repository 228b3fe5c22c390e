"""What each choice of a game cost, on what was known then and with hindsight."""

from collections.abc import Sequence

import numpy as np

from trendbandits.evaluation import oracle
from trendbandits.game.game import Game
from trendbandits.kernels.tolerances import TIE
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work
from trendbandits.solver import q_values


def as_known(game: Game, control: Control) -> np.ndarray:
    """[round]: V − Q of the arm pulled, for a player who has only the priors and the outcomes."""
    return all_as_known([game], control)[0]


def all_as_known(games: Sequence[Game], control: Control) -> list[np.ndarray]:
    """`as_known` of several games on one design, for the price of one."""
    pulls = np.concatenate([game.pulls[:-1] for game in games])
    successes = np.concatenate([game.successes[:-1] for game in games])
    q = q_values.along(games[0].assumed, pulls, successes, control)
    best = q.max(axis=1)
    moves = [arm for game in games for arm in game.moves]
    costs = _unless_tied(best - q[np.arange(len(q)), moves], best)
    ends = np.cumsum([len(game.moves) for game in games[:-1]], dtype=int)
    return np.split(costs, ends)


def hindsight_work(game: Game) -> Work:
    """The work of `in_hindsight`, whose oracles have half of the horizon left on average."""
    return (rates.ORACLE_CALL + oracle.point_work(game.paying) * 0.5) * len(game.moves)


def in_hindsight(game: Game, control: Control) -> np.ndarray:
    """[round]: as `as_known`, for a player who knows the means. These add up to the regret."""
    paying = game.paying
    best = np.zeros(len(game.pulls))  # the most that can still be earned in all, after each round
    for played, pulls in enumerate(game.pulls):
        control.report(played / len(best))
        best[played] = game.means @ paying.trend_sums(pulls)
        if played < paying.horizon:
            rest = paying.after(pulls, totals=np.zeros_like(pulls))  # its beliefs are not read
            best[played] += oracle_reward(rest, game.means)
    return _unless_tied(-np.diff(best), best[0])


def oracle_work(bandit: Bandit) -> Work:
    """The work of `oracle_reward`."""
    return rates.ORACLE_CALL + oracle.point_work(bandit)


def oracle_reward(bandit: Bandit, means: np.ndarray) -> float:
    return float(oracle.by_point(bandit, means[None], Control())[-1, 0])


def _unless_tied(costs: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(costs > TIE * values, costs, 0.0)
