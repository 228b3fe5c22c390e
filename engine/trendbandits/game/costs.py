"""What each choice of a game cost, on what was known then and with hindsight."""

import numpy as np

from trendbandits import memory
from trendbandits.backends.cpu import CPU
from trendbandits.control import Control
from trendbandits.errors.block import stored_axes
from trendbandits.evaluation import oracle
from trendbandits.game.game import Game
from trendbandits.kernels import counting, forward
from trendbandits.kernels.allocation import Knapsack
from trendbandits.kernels.forward import Visits
from trendbandits.kernels.jit import TIE
from trendbandits.model.bandit import Bandit
from trendbandits.solver import cost, induction, solution


def solving_seconds(bandit: Bandit) -> float:
    """Of `q_values`. Raises ValueError, with the reason, if they are out of reach."""
    needs = cost.by_stages(bandit, keep_policy=False)
    memory.require(needs.bytes, solution.JOB)
    return needs.seconds


def q_values(
    bandit: Bandit, pulls: np.ndarray, successes: np.ndarray, control: Control
) -> np.ndarray:
    """[state, arm]: Q in states of consecutive rounds, all from one backward induction."""
    first, q = int(pulls[0].sum()), np.empty(pulls.shape)
    sizes = counting.states_per_stage(bandit.kinds, bandit.horizon - 1)
    work = np.cumsum(sizes[::-1])[::-1]
    with CPU.reserve(cost.by_stages(bandit, keep_policy=False).bytes, solution.JOB, control):
        for solved in induction.stages(bandit, CPU, keep_policy=False):
            control.report(float(work[solved.pulls] / work[first]))
            if (state := solved.pulls - first) < len(q):
                q[state] = _q_in(bandit, solved, pulls[state], successes[state])
            if state == 0:
                break
    return q


def _q_in(
    bandit: Bandit, solved: induction.Solved, pulls: np.ndarray, successes: np.ndarray
) -> np.ndarray:
    axis_of = stored_axes(bandit, pulls.tolist())
    stored = np.argsort(axis_of)
    block = np.flatnonzero((solved.step.counts == pulls[stored]).all(axis=1)).astype(np.int32)
    visit = Visits(block, pulls[stored][None], successes[stored][None], np.ones(1))
    q = forward.action_values(solved.step, visit, induction.beliefs(bandit), solved.next_values)
    return q[0, axis_of]


def as_known(game: Game, control: Control) -> np.ndarray:
    """[round]: V − Q of the arm pulled, for a player who has only the priors and the outcomes."""
    q = q_values(game.assumed, game.pulls[:-1], game.successes[:-1], control)
    best = q.max(axis=1)
    return _unless_tied(best - q[np.arange(len(q)), game.moves], best)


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
