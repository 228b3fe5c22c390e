"""Thompson sampling: draw each arm's mean from its posterior, and act as if the draws were true."""

from functools import partial

import numpy as np

from trendbandits.choosers import (
    Agent,
    ByAgents,
    ByRules,
    ByScore,
    BySplits,
    Chooser,
    Effort,
    Rule,
    Rules,
)
from trendbandits.kernels import allocation, batch_outcomes, outcomes, scores, splits
from trendbandits.kernels.allocation import Knapsack
from trendbandits.kernels.batch_runs import Turn
from trendbandits.kernels.runs import RunStates
from trendbandits.kernels.scores import Score
from trendbandits.kernels.ties import chances_of_highest_draw, split_ties
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies import splitting
from trendbandits.policies.base import Basis, BuiltIn, Explanation, Parameter, Position
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work

_MOST_NODES = 120
_SECONDS_BETWEEN_CHECKS = 0.1
# Planning Thompson explains itself by a sample of draws, as large as this time allows.
_SECONDS_TO_EXPLAIN = 0.5
_FEWEST_DRAWS = 100
_MOST_DRAWS = 4000


class Thompson(BuiltIn):
    def why_not_by_state(self, bandit: Bandit) -> str:
        if (bandit.priors % 1).any() or _nodes(bandit) > _MOST_NODES:
            return "Thompson sampling is exact only for small whole priors and short horizons"
        return ""

    def by_state(self, bandit: Bandit) -> Chooser:
        one_choice = rates.CHANCE_OF_HIGHEST_DRAW * bandit.arms
        return ByRules(
            bandit=bandit,
            prepare=lambda _control: _rules_by_quadrature(bandit),
            choosing=Effort(in_a_run=one_choice, in_a_walk=one_choice),
            reach=rates.REACH_SAMPLING,
        )

    def in_runs(self, bandit: Bandit) -> Chooser:
        code = scores.DRAW if self.setting("parallel") else scores.SERIAL_DRAW
        return ByScore(bandit=bandit, score=Score(code))

    def in_batches(self, bandit: Bandit) -> BySplits:
        """Each arm gets its chance of being best, as a sample of draws shows it."""
        assumed = batch_outcomes.of(bandit)
        return splitting.by_shares(
            bandit,
            shares=lambda turn: splits.shares_of_highest_draw(turn, assumed),
            one_split=rates.POSTERIOR_DRAW * (bandit.arms * _draws_a_split(bandit)),
        )

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        # It ignores the trend, so every pull counts as whole evidence.
        beliefs = bandit.outcome.beliefs(bandit.priors, position.pulls, position.totals)
        return Explanation(bandit.outcome.best_of(beliefs).chances)


def _draws_a_split(bandit: Bandit) -> int:
    return min(bandit.schedule.batch, splits.DRAWS)


def _nodes(bandit: Bandit) -> int:
    """With whole priors the chances integrate polynomials, which this many nodes do exactly."""
    return int(bandit.horizon + (bandit.priors.sum(axis=1) - 1).sum()) // 2 + 1


def _rules_by_quadrature(bandit: Bandit) -> Rules:
    from scipy import special

    x, weights = special.roots_sh_legendre(_nodes(bandit))
    pulls, successes = np.tril_indices(bandit.horizon)
    priors = bandit.one_of_each_kind.priors
    # These are by kind, triangle and node.
    alpha = (priors[:, :1] + successes)[..., None]
    beta = (priors[:, 1:] + pulls - successes)[..., None]
    log_densities = (alpha - 1) * np.log(x) + (beta - 1) * np.log1p(-x)
    densities = weights * np.exp(log_densities - special.betaln(alpha, beta))
    cdfs = special.betainc(alpha, beta, x)
    kinds = np.array(bandit.kinds)

    def choose(states: States) -> np.ndarray:
        return chances_of_highest_draw(densities, cdfs, kinds, states.pulls, states.successes)

    return lambda _round: Rule(choose)


class PlanningThompson(BuiltIn):
    """Pulls the arm that gets the most pulls in the oracle's plan for the draws."""

    def why_not_by_state(self, bandit: Bandit) -> str:
        return f"the chances of {self.title} have no closed form"

    def in_runs(self, bandit: Bandit) -> Chooser:
        start = partial(_planning_agent, bandit)
        return ByAgents(bandit=bandit, start=start, one_choice=_one_plan(bandit))

    def in_batches(self, bandit: Bandit) -> BySplits:
        """Each arm gets its mean share of the oracle's plans for a sample of draws."""
        assumed = batch_outcomes.of(bandit)
        shape = Knapsack.of(bandit).shape
        count = _draws_a_split(bandit)

        def shares(turn: Turn) -> np.ndarray:
            beliefs = bandit.beliefs(turn.seen, turn.weighted)
            numbers = range(turn.round * count, (turn.round + 1) * count)
            means = [outcomes.draw_means(turn.keys, number, beliefs) for number in numbers]
            return splits.shares_of_plans(turn, assumed, shape, np.array(means))

        steps = splits.PLAN_CELLS**2 if shape == allocation.ANY_SHAPE else splits.PLAN_CELLS
        one_arm = rates.POSTERIOR_DRAW_FOR_A_PLAN + rates.ALLOCATION_STEP * steps
        return splitting.by_shares(bandit, shares, one_split=one_arm * (bandit.arms * count))

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        unknown_means = np.zeros((_draws_to_explain(bandit), bandit.arms))
        agent = _planning_agent(bandit, position.as_runs(seed=0, means=unknown_means), control)
        return Explanation(agent(bandit.schedule.round_after(position.pulls)).mean(axis=0))

    def explaining_work(self, bandit: Bandit, position: Position) -> Work:
        return _one_plan(bandit) * _draws_to_explain(bandit)


def _planning_agent(bandit: Bandit, runs: RunStates, control: Control) -> Agent:
    knapsack = Knapsack.of(bandit)
    at_once = 1 + int(_SECONDS_BETWEEN_CHECKS / _one_plan(bandit).seconds())

    def chances(round_: int) -> np.ndarray:
        pulls = runs.pulls.T.copy()
        beliefs = np.ascontiguousarray(bandit.beliefs(pulls, runs.weighted.T))
        means = outcomes.draw_means(runs.keys, round_, beliefs)
        remaining = bandit.schedule.remaining(round_)
        shares = []
        for first in range(0, len(pulls), at_once):
            control.check()
            part = slice(first, first + at_once)
            shares.append(allocation.shares_ahead(knapsack, means[part], pulls[part], remaining))
        return split_ties(np.concatenate(shares))

    return chances


def _one_plan(bandit: Bandit) -> Work:
    draws = rates.POSTERIOR_DRAW_FOR_A_PLAN * bandit.arms
    return draws + rates.ALLOCATION_STEP * Knapsack.of(bandit).steps_ahead


def _draws_to_explain(bandit: Bandit) -> int:
    affordable = int(_SECONDS_TO_EXPLAIN / _one_plan(bandit).seconds())
    return min(_MOST_DRAWS, max(_FEWEST_DRAWS, affordable))


THOMPSON = Thompson(
    "thompson",
    "Thompson sampling",
    "Draws a mean from each arm's posterior and pulls the highest. It ignores the trend.",
    basis=Basis("chance of having the best mean", "P(best)"),
    parameters=(
        Parameter(
            "parallel",
            symbol="parallel",
            label="Draws by run, for a GPU (0 or 1)",
            value=0,
            low=0,
            high=1,
            usual=(0, 1),
            whole=True,
        ),
    ),
)
PLANNING_THOMPSON = PlanningThompson(
    "planning-thompson",
    "Planning Thompson",
    "Draws a mean from each arm's posterior, plans the rounds left as if the draws were true, and "
    "pulls the arm that the plan uses most.",
    basis=Basis("share of draws whose plan favours it", "P(plan)"),
)
