"""`planning-gittins`: FH-Gittins with the other arms' real limits as the outside option.

1. An arm's *optimistic mean* is its FH-Gittins index under a flat trend.
2. For each arm, R(m) is the oracle's reward for m pulls among the *other* arms, at those means.
   With r rounds left, the arm's j-th pull from now displaces R(r − j + 1) − R(r − j).
3. Its planning index is the largest E[reward] / E[displaced] over stopping rules. Pull the highest.

Under flat trends every pull displaces the best rival's index, and this is FH-Gittins.
`guarded-gittins` first rules out the arms whose sure value is too far below the highest.
"""

from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from trendbandits.choosers import ByRules, Chooser, Effort, arm_states
from trendbandits.kernels import outcomes, planning, posteriors, stopping
from trendbandits.kernels.planning import RULED_OUT
from trendbandits.kernels.stopping import ArmState
from trendbandits.kernels.ties import split_ties
from trendbandits.model.bandit import Bandit
from trendbandits.policies import planning_rules
from trendbandits.policies.base import Basis, BuiltIn, Explanation, Parameter, Position
from trendbandits.runtime import limits, rates, threads
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work


class Appraisal(NamedTuple):
    """By arm, for the first pull."""

    indices: np.ndarray  # above 1, the arm promises more than it takes from the others
    shortfalls: np.ndarray  # how much less than that it promises, if it is pulled now
    allowed: np.ndarray

    @property
    def chances(self) -> np.ndarray:
        return split_ties(np.where(self.allowed, self.indices, RULED_OUT)[None])[0]


class Planning(BuiltIn):
    needs_states: ClassVar[bool] = True
    one_rival: ClassVar[bool] = False  # whether only an arm's most hopeful rival gets its hope

    @property
    def margin(self) -> float:
        """The share of the highest sure value that may be given up. At 1 there is no guard."""
        return self.setting("margin") if self.parameters else 1.0

    def out_of_reach(self, bandit: Bandit) -> str:
        if bandit.horizon > limits.MAX_GITTINS_HORIZON:
            return f"{self.title} reaches {limits.MAX_GITTINS_HORIZON:,} rounds"
        return ""

    def by_state(self, bandit: Bandit) -> Chooser:
        return ByRules(
            bandit=bandit,
            prepare=partial(
                planning_rules.rules, bandit, margin=self.margin, one_rival=self.one_rival
            ),
            preparing=posteriors.work(bandit),
            choosing=self._effort(bandit),
            reach=rates.REACH_PLANNING,
        )

    def in_runs(self, bandit: Bandit) -> Chooser:
        return self.by_state(bandit)

    def _effort(self, bandit: Bandit) -> Effort:
        guarded = self.margin < 1
        halfway = stopping.work(bandit.arms, rounds=bandit.horizon / 2)
        if bandit.arms == 2 and not guarded:  # then each arm's index is found once for all states
            return Effort(halfway, in_a_walk=halfway, all_scores=halfway * arm_states(bandit))
        late = stopping.work(bandit.arms, rounds=bandit.horizon / (2 * bandit.arms + 1))
        passes = rates.GUARDED_PASSES if guarded else 1
        return Effort(in_a_run=halfway * passes, in_a_walk=late * passes)

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        if posteriors.out_of_reach(bandit):
            rest = bandit.after(position.pulls, position.totals)
        else:
            rest = posteriors.after(bandit, position.pulls, position.totals)
        found = self.appraise(_within_reach(rest), control)
        return Explanation(found.chances, found.indices)

    def explaining_work(self, bandit: Bandit, position: Position) -> Work:
        return appraising_work(bandit.arms, bandit.schedule.rest_after(position.pulls).horizon)

    def appraise(self, bandit: Bandit, control: Control) -> Appraisal:
        """Weigh each arm for the first pull. This needs no table of all states."""
        if bandit.arms == 1:
            return Appraisal(np.ones(1), shortfalls=np.zeros(1), allowed=np.ones(1, bool))
        indices, shortfalls = _first_indices(bandit, control, one_rival=self.one_rival)
        if self.margin >= 1:
            return Appraisal(indices, shortfalls, allowed=np.ones(bandit.arms, bool))

        untried = np.zeros((1, bandit.arms), np.int32)
        sure = planning.sure_values(outcomes.believed(bandit), untried, untried, bandit.horizon)[0]
        allowed = sure >= (1 - self.margin) * sure.max()
        chosen = np.where(allowed, indices, RULED_OUT).argmax()
        by_sure_values = np.maximum(sure[chosen] - sure, 0)
        # What the index says of an arm that is ruled out, or against one, is not to be trusted.
        if not allowed[indices.argmax()]:
            return Appraisal(indices, by_sure_values, allowed)
        return Appraisal(indices, np.where(allowed, shortfalls, by_sure_values), allowed)


def appraising_work(arms: int, rounds: int) -> Work:
    """The work of `Planning.appraise`."""
    one_pass = stopping.work(arms, rounds=min(rounds, limits.MAX_INDEX_ROUNDS))
    return (one_pass * rates.APPRAISAL_PASSES).shared_among(threads.count())


def _first_indices(
    bandit: Bandit, control: Control, *, one_rival: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The indices and the shortfalls of an `Appraisal` without a guard."""
    arms = range(bandit.arms)
    rounds = bandit.horizon
    tables = outcomes.believed(bandit)
    steps = control.side_by_side([1] * (2 * bandit.arms))

    def optimistic_mean(arm: int) -> float:
        steps[arm].report(1)
        prior = bandit.priors[arm]
        flat = planning_rules.flat_arm(rounds, prior)
        untried = ArmState(arm=0, pulls=0, successes=0)
        return stopping.best_ratio(flat, untried, np.ones(rounds), price=prior[0] / prior.sum())

    def index_and_shortfall(arm: int) -> tuple[float, float]:
        steps[bandit.arms + arm].report(1)
        untried = ArmState(arm, pulls=0, successes=0)
        reward, spent = stopping.best_rule(tables, untried, costs[arm], price=1.0)
        index = stopping.best_ratio(tables, untried, costs[arm], price=reward / spent)
        return index, max(0.0, spent - reward)

    hopes = np.array(threads.parallel(optimistic_mean, arms))
    none = np.zeros(bandit.arms, np.int32)
    if one_rival:
        costs = planning.displaced_by_one(tables, none, none, hopes, rounds, np.array(bandit.kinds))
    else:
        costs = planning.displaced(bandit.trends, none, hopes, rounds)
    indices, shortfalls = np.transpose(threads.parallel(index_and_shortfall, arms))
    return indices, shortfalls


def _within_reach(bandit: Bandit) -> Bandit:
    """A long future in fewer steps, each of which pays for several pulls and teaches as one."""
    if bandit.horizon <= limits.MAX_INDEX_ROUNDS and not posteriors.out_of_reach(bandit):
        return bandit
    even = np.linspace(0, bandit.horizon, limits.MAX_INDEX_ROUNDS, endpoint=False)
    starts = np.unique(even.astype(int))
    lengths = np.diff(starts, append=bandit.horizon)
    mean_trends = np.add.reduceat(bandit.trends, starts, axis=1) / lengths
    return Bandit(trends=mean_trends * lengths.mean(), priors=bandit.priors)


MARGIN = Parameter(
    "margin",
    symbol="margin",
    label="Share of the sure value at risk",
    value=0.02,
    low=0,
    high=1,
    usual=(0, 0.1),
)
PLANNING_GITTINS = Planning(
    "planning-gittins",
    "Planning Gittins",
    "Like FH-Gittins, but charges each pull what the other arms could really have earned with that "
    "round. This lets it plan across gaps.",
    basis=Basis("index: promise ÷ what it displaces", "index"),
)
GUARDED_GITTINS = Planning(
    "guarded-gittins",
    "Guarded Gittins",
    "Planning Gittins, but it never gives up a plan that is sure to pay clearly more. With many "
    "arms the Planner does better.",
    basis=Basis("planning index, among arms not ruled out", "index"),
    parameters=(MARGIN,),
)
