"""What each choice of a game cost, on what was known then and with hindsight."""

from collections.abc import Sequence

import numpy as np

from trendbandits.evaluation import oracle
from trendbandits.game.game import Game
from trendbandits.kernels.allocation import Knapsack
from trendbandits.kernels.tolerances import TIE
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control
from trendbandits.solver import q_values


def as_known(game: Game, control: Control) -> np.ndarray:
    """[round]: V − Q of the arm pulled, for a player who has only the priors and the outcomes."""
    return all_as_known([game], control)[0]


def all_as_known(games: Sequence[Game], control: Control) -> list[np.ndarray]:
    """`as_known` of several games on one design, for the price of one."""
    pulls = np.concatenate([game.pulls[:-1] for game in games])
    successes = np.concatenate([game.successes[:-1] for game in games])
    q = q_values.along(games[0].assumed, pulls, successes, control)
    best, moves = q.max(axis=1), [arm for game in games for arm in game.moves]
    costs = _unless_tied(best - q[np.arange(len(q)), moves], best)
    return np.split(costs, np.cumsum([len(game.moves) for game in games[:-1]], dtype=int))


def hindsight_seconds(game: Game) -> float:
    each = Knapsack.of(game.paying).operations * oracle.SECONDS_AN_OPERATION / 2
    return len(game.moves) * (2e-4 + each)


def in_hindsight(game: Game, control: Control) -> np.ndarray:
    """[round]: the same for a player who knows the means. These add up to the regret."""
    best = np.zeros(len(game.pulls))
    for played, pulls in enumerate(game.pulls):
        control.report(played / len(best))
        best[played] = game.means @ game.paying.cumulative[np.arange(pulls.size), pulls]
        if played < game.paying.horizon:
            best[played] += oracle_reward(game.paying.after(pulls, 0 * pulls), game.means)
    return _unless_tied(-np.diff(best), best[0])


def oracle_reward(bandit: Bandit, means: np.ndarray) -> float:
    return float(oracle.by_run(bandit, means[None], Control())[-1, 0])


def _unless_tied(costs: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(costs > TIE * values, costs, 0.0)
