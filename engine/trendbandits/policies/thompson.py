"""Thompson sampling: draw each arm's mean from its posterior, and act as if the draws were true."""

import math

import numpy as np

from trendbandits.kernels import allocation, draws, formulas
from trendbandits.kernels.allocation import Knapsack
from trendbandits.kernels.formulas import Formula
from trendbandits.kernels.scores import chances_of_highest_draw, split_ties
from trendbandits.kernels.simulation import RunStates, new_runs
from trendbandits.model.bandit import Bandit, States
from trendbandits.model.beliefs import best_of
from trendbandits.policies.base import (
    Agents,
    Basis,
    Cost,
    Explanation,
    Parameter,
    Policy,
    Position,
    Rule,
    Rules,
)
from trendbandits.policies.simulated import SimulatedPolicy
from trendbandits.runtime.control import Control

_MOST_NODES = 120
_SECONDS_BETWEEN_CHECKS = 0.1
_DRAWS_TO_EXPLAIN, _FEWEST_DRAWS, _SECONDS_TO_EXPLAIN = 4000, 100, 0.5


def _nodes(bandit: Bandit) -> int:
    """With whole priors the chances integrate polynomials, which this many nodes do exactly."""
    return int(bandit.horizon + (bandit.priors.sum(axis=1) - 1).sum()) // 2 + 1


class Thompson(SimulatedPolicy):
    def cost(self, bandit: Bandit) -> Cost:
        return Cost(per_choice=4e-8 * bandit.arms, per_state=7e-8 * bandit.arms)

    def why_not_exact(self, bandit: Bandit) -> str:
        if (bandit.priors % 1).any() or _nodes(bandit) > _MOST_NODES:
            return "Thompson sampling is exact only for small whole priors and short horizons"
        return ""

    def runs_on_card(self, method: str) -> bool:
        return method == "simulate" and bool(self.setting("parallel"))

    def rules(self, bandit: Bandit, control: Control) -> Rules:
        from scipy import special

        x, weights = special.roots_sh_legendre(_nodes(bandit))
        pulls, successes = np.tril_indices(bandit.horizon)
        priors = bandit.one_of_each_kind.priors
        alpha = (priors[:, :1] + successes)[..., None]
        beta = (priors[:, 1:] + pulls - successes)[..., None]
        densities = weights * np.exp(
            (alpha - 1) * np.log(x) + (beta - 1) * np.log1p(-x) - special.betaln(alpha, beta)
        )
        cdfs, kinds = special.betainc(alpha, beta, x), np.array(bandit.kinds)

        def choose(states: States) -> np.ndarray:
            return chances_of_highest_draw(densities, cdfs, kinds, states.pulls, states.successes)

        return lambda _: Rule(choose)

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        outcomes = np.column_stack([position.successes, position.pulls - position.successes])
        return Explanation(best_of(bandit.priors + outcomes).chances)


class PlanningThompson(Policy):
    """Pulls the arm that gets the most pulls in the oracle's plan for the draws."""

    def cost(self, bandit: Bandit) -> Cost:
        arms, horizon = bandit.payouts.shape
        operations = {
            allocation.RISING: 20 * arms,
            allocation.FALLING: 10 * arms**2 * math.log(1 + horizon),
            allocation.ANY_SHAPE: 200 + arms * horizon * (3 + horizon / 12),
        }[Knapsack.of(bandit).shape]
        return Cost(per_choice=6e-8 * arms + 5e-10 * operations)

    def why_not_exact(self, bandit: Bandit) -> str:
        return f"the chances of {self.title} have no closed form"

    def agents(self, bandit: Bandit, control: Control, seed: int) -> Agents:
        knapsack = Knapsack.of(bandit)
        batch = 1 + int(_SECONDS_BETWEEN_CHECKS / self.cost(bandit).per_choice)

        def chances(runs: RunStates, round_: int) -> np.ndarray:
            pulls, left = runs.pulls.T.copy(), bandit.horizon - round_ + 1
            beliefs = np.ascontiguousarray(bandit.beliefs(pulls, runs.successes.T))
            means, shares = draws.posterior_draws(runs.keys, round_, beliefs), []
            for part in (slice(first, first + batch) for first in range(0, len(pulls), batch)):
                control.check()
                shares.append(allocation.shares_ahead(knapsack, means[part], pulls[part], left))
            return split_ties(np.concatenate(shares))

        return lambda runs, _: lambda round_: chances(runs, round_)

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        count, now = self._draws(bandit), position.states
        runs = new_runs(0, 0, np.zeros((count, bandit.arms)))
        runs.pulls[:], runs.successes[:] = now.pulls.T, now.successes.T
        return Explanation(self.agents(bandit, control, 0)(runs, 0)(now.round).mean(axis=0))

    def explaining_seconds(self, bandit: Bandit, position: Position) -> float:
        return self._draws(bandit) * self.cost(bandit).per_choice

    def _draws(self, bandit: Bandit) -> int:
        affordable = int(_SECONDS_TO_EXPLAIN / self.cost(bandit).per_choice)
        return min(_DRAWS_TO_EXPLAIN, max(_FEWEST_DRAWS, affordable))


THOMPSON = Thompson(
    "thompson",
    "Thompson sampling",
    "Draws a mean from each arm's posterior and pulls the highest. It ignores the trend.",
    basis=Basis("chance of having the best mean", "P(best)"),
    parameters=(
        Parameter(
            "parallel", "parallel", "Draws by run, for a GPU (0 or 1)", 0, 0, 1, (0, 1), True
        ),
    ),
    define=lambda policy, _: Formula(
        formulas.DRAW if policy.setting("parallel") else formulas.SERIAL_DRAW
    ),
    reach=0.7,
)
PLANNING_THOMPSON = PlanningThompson(
    "planning-thompson",
    "Planning Thompson",
    "Draws a mean from each arm's posterior, plans the rounds left as if the draws were true, and "
    "pulls the arm that the plan uses most.",
    basis=Basis("share of draws whose plan favours it", "P(plan)"),
)
