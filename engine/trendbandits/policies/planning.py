"""`planning-gittins`: FH-Gittins with the other arms' real limits as the outside option.

1. An arm's *optimistic mean* is its FH-Gittins index under a flat trend.
2. For each arm, R(m) is the oracle's reward for m pulls among the *other* arms, at those means.
   With r rounds left, the arm's j-th pull from now displaces R(r − j + 1) − R(r − j).
3. Its planning index is the largest E[reward] / E[displaced] over stopping rules. Pull the highest.

Under flat trends every pull displaces the best rival's index, and this is FH-Gittins.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.backends.base import Backend
from trendbandits.kernels import gittins, planning
from trendbandits.kernels.scores import split_ties
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import Cost, Player, Policy, Rule
from trendbandits.policies.bayesian import BLIND_GITTINS
from trendbandits.runtime import cache, threads
from trendbandits.runtime.control import Control
from trendbandits.solver import index

_SECONDS_BETWEEN_CHECKS = 0.1
_KEPT_BYTES = 16e6


def choice_seconds(arms: int, rounds: float) -> float:
    return arms * (2e-7 + 1.2e-8 * rounds + 3e-10 * rounds**2)


class _OptimisticMeans(NamedTuple):
    by_round: list[np.ndarray]  # [kind, triangle], NaN until settled
    nbytes: int


def _optimistic_means_so_far(flat: Bandit, control: Control) -> _OptimisticMeans | None:
    """They do not depend on the trends, so they are kept while a user redraws those."""
    kinds, size = flat.one_of_each_kind.arms, 8 * index.table_entries(flat)

    def unsettled() -> _OptimisticMeans:
        sizes = np.arange(1, flat.horizon + 1).cumsum()
        return _OptimisticMeans([np.full((kinds, entries), np.nan) for entries in sizes], size)

    return (
        cache.shared(("optimistic_means", flat.key), unsettled, control)
        if size <= _KEPT_BYTES
        else None
    )


class Planning(Policy):
    reach = 0.14
    on_gpu = False

    def cost(self, bandit: Bandit) -> Cost:
        arms, horizon = bandit.payouts.shape
        each = choice_seconds(arms, horizon / 2)
        return BLIND_GITTINS.cost(bandit)._replace(
            per_choice=each,
            per_state=each if arms == 2 else choice_seconds(arms, horizon / (2 * arms + 1)),
            all_scores=each * index.table_entries(bandit) if arms == 2 else np.inf,
        )

    def player(self, bandit: Bandit, backend: Backend, control: Control) -> Player:
        if bandit.arms == 1:
            return lambda _: lambda states: np.ones(states.pulls.shape)
        flat = BLIND_GITTINS.assumed(bandit)
        brackets = index.brackets(flat, backend, control)
        kinds, flat_kinds = np.array(bandit.kinds), np.array(flat.kinds)
        settled = _optimistic_means_so_far(flat, control)

        def rule_of(round_: int) -> Rule:
            rounds = bandit.horizon - round_ + 1
            table = index.slice_of(flat, brackets, rounds, np)
            if settled is not None:
                table = table._replace(exact=settled.by_round[round_ - 1])
            known = np.full((2, table.exact.shape[1]), np.nan)
            batch = 1 + int(_SECONDS_BETWEEN_CHECKS / choice_seconds(bandit.arms, rounds))

            def indices(pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
                control.check()
                optimistic_means = gittins.settle_each(table, flat_kinds, pulls, successes)
                given = bandit.payouts, bandit.priors, pulls, successes, optimistic_means, rounds
                if bandit.arms == 2:
                    return planning.two_arm_indices(*given, kinds, known)
                return planning.leading_indices(*given)

            def rule(states: States) -> np.ndarray:
                cuts = range(batch, len(states.pulls), batch)
                batches = np.split(states.pulls, cuts), np.split(states.successes, cuts)
                return split_ties(np.concatenate(list(map(indices, *batches))))

            return rule

        return rule_of


class Explanation(NamedTuple):
    """By arm, for the first pull."""

    optimistic_means: np.ndarray
    indices: np.ndarray  # above 1, the arm promises more than it takes from the others
    shortfalls: np.ndarray  # how much less than that it promises, if it is pulled now


def explain(bandit: Bandit, control: Control | None = None) -> Explanation:
    """Needs no table, so it reaches any horizon."""
    (arms, rounds), control = bandit.payouts.shape, control or Control()
    steps = control.side_by_side([1] * 2 * arms)

    def optimistic_mean(arm: int) -> float:
        steps[arm].report(1)
        alpha, beta = bandit.priors[arm]
        return gittins.exact_index(np.ones(rounds), alpha, beta, alpha / (alpha + beta))

    def appraise(arm: int) -> tuple[float, float]:
        steps[arms + arm].report(1)
        given = bandit.payouts[arm], costs[arm], *bandit.priors[arm]
        reward, spent = gittins.best_rule(*given, 1.0)
        return gittins.best_ratio(*given, reward / spent), max(0.0, spent - reward)

    optimistic_means = np.array(threads.parallel(optimistic_mean, range(arms)))
    if arms == 1:
        return Explanation(optimistic_means, np.ones(1), np.zeros(1))
    costs = planning.displaced(bandit.payouts, np.zeros(arms, np.int32), optimistic_means, rounds)
    return Explanation(optimistic_means, *np.transpose(threads.parallel(appraise, range(arms))))


PLANNING_GITTINS = Planning(
    "planning-gittins",
    "Planning Gittins",
    "Like FH-Gittins, but charges each pull what the other arms could really have earned with that "
    "round. This lets it plan across gaps.",
)
