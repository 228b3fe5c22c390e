"""`planning-gittins`: FH-Gittins with the other arms' real limits as the outside option.

1. An arm's *optimistic mean* is its FH-Gittins index under a flat trend.
2. For each arm, R(m) is the oracle's reward for m pulls among the *other* arms, at those means.
   With r rounds left, the arm's j-th pull from now displaces R(r − j + 1) − R(r − j).
3. Its planning index is the largest E[reward] / E[displaced] over stopping rules. Pull the highest.

Under flat trends every pull displaces the best rival's index, and this is FH-Gittins.
`guarded-gittins` first rules out the arms whose sure value is too far below the highest.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import arms, gittins, planning, posteriors
from trendbandits.kernels.scores import split_ties
from trendbandits.kernels.tolerances import TIE
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import (
    Basis,
    Cost,
    Explanation,
    Parameter,
    Policy,
    Position,
    Rule,
    Rules,
)
from trendbandits.policies.bayesian import index_seconds
from trendbandits.runtime import cache, limits, threads
from trendbandits.runtime.control import Control
from trendbandits.solver import index

_SECONDS_BETWEEN_CHECKS = 0.1
_KEPT_BYTES = 16e6
_BASIS = Basis("index: promise ÷ what it displaces", "index")


class _OptimisticMeans(NamedTuple):
    by_round: list[np.ndarray]  # [kind, triangle], NaN until found
    nbytes: int


def _flattened(bandit: Bandit) -> Bandit:
    """What the optimistic means depend on. They can be kept while a user redraws a payout."""
    return bandit if bandit.on_chance else Bandit(np.ones_like(bandit.payouts), bandit.priors)


def _optimistic_means_so_far(flat: Bandit, control: Control) -> _OptimisticMeans | None:
    kinds, size = flat.one_of_each_kind.arms, 8 * index.table_entries(flat)

    def unknown() -> _OptimisticMeans:
        sizes = np.arange(1, flat.horizon + 1).cumsum()
        return _OptimisticMeans([np.full((kinds, entries), np.nan) for entries in sizes], size)

    key = "optimistic means", flat.key
    return cache.shared(key, unknown, control) if size <= _KEPT_BYTES else None


def _flat_arm(rounds: int, prior: np.ndarray) -> arms.ArmTables:
    return arms.known(Bandit(np.ones((1, rounds)), np.array([prior], float)))


class Appraisal(NamedTuple):
    """By arm, for the first pull."""

    indices: np.ndarray  # above 1, the arm promises more than it takes from the others
    shortfalls: np.ndarray  # how much less than that it promises, if it is pulled now
    allowed: np.ndarray

    @property
    def chances(self) -> np.ndarray:
        return split_ties(np.where(self.allowed, self.indices, -1)[None])[0]


class Planning(Policy):
    def margin(self) -> float:
        return self.setting("margin") if self.parameters else 1.0

    def cost(self, bandit: Bandit) -> Cost:
        (arm_count, horizon), guarded = bandit.payouts.shape, self.margin() < 1
        if horizon > limits.MAX_GITTINS_HORIZON:
            raise ValueError(
                f"horizon: {self.title} reaches {limits.MAX_GITTINS_HORIZON:,} rounds; "
                "shorten the horizon"
            )
        each = index_seconds(arm_count, horizon / 2)
        late = index_seconds(arm_count, horizon / (2 * arm_count + 1))
        if arm_count == 2 and not guarded:
            shared = each * index.table_entries(bandit)
            return Cost(
                posteriors.seconds(bandit), per_choice=each, per_state=each, all_scores=shared
            )
        passes = 1.5 if guarded else 1
        return Cost(posteriors.seconds(bandit), per_choice=passes * each, per_state=passes * late)

    def rules(self, bandit: Bandit, control: Control) -> Rules:
        if bandit.arms == 1:
            return lambda _: Rule(lambda states: np.ones(states.pulls.shape))
        tables, flat, margin = arms.believed(bandit), _flattened(bandit), self.margin()
        kinds, flat_kinds = np.array(bandit.kinds), np.array(flat.kinds)
        so_far, flat_arm = (
            _optimistic_means_so_far(flat, control),
            _flat_arm(flat.horizon, np.ones(2)),
        )

        def rule_of(round_: int) -> Rule:
            rounds, size = bandit.horizon - round_ + 1, round_ * (round_ + 1) // 2
            means = (
                so_far.by_round[round_ - 1]
                if so_far
                else np.full((flat_kinds.max() + 1, size), np.nan)
            )
            known = np.full((2, size if bandit.arms == 2 else 0), np.nan)
            batch = 1 + int(_SECONDS_BETWEEN_CHECKS / index_seconds(bandit.arms, rounds))

            def indices(pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
                control.check()
                counts, scratch = (pulls, successes), flat_arm._replace(priors=np.ones((1, 2)))
                hoped = planning.optimistic_means(
                    tables, scratch, flat_kinds, *counts, rounds, means
                )
                allowed = _allowed(tables, *counts, rounds, margin)
                if bandit.arms > 2:
                    return planning.leading_indices(tables, *counts, hoped, rounds, allowed)
                found = planning.two_arm_indices(tables, *counts, hoped, rounds, kinds, known)
                return np.where(allowed, found, -1)

            def choose(states: States) -> np.ndarray:
                cuts = range(batch, len(states.pulls), batch)
                batches = np.split(states.pulls, cuts), np.split(states.successes, cuts)
                return split_ties(np.concatenate(list(map(indices, *batches))))

            return Rule(choose)

        return rule_of

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        found = self.appraise(rest_of(bandit, position.pulls, position.successes), control)
        return Explanation(found.chances, found.indices)

    def explaining_seconds(self, bandit: Bandit, position: Position) -> float:
        left = min(bandit.horizon - int(position.pulls.sum()), index.LONGEST_SINGLE)
        return 6 * index_seconds(bandit.arms, left) / threads.count()

    def appraise(self, bandit: Bandit, control: Control) -> Appraisal:
        """Needs no table of indices, so it reaches any horizon."""
        if bandit.arms == 1:
            return Appraisal(np.ones(1), np.zeros(1), np.ones(1, bool))
        bandit = _within_reach(bandit)
        (arm_count, rounds), tables = bandit.payouts.shape, arms.believed(bandit)
        steps, untried = (
            control.side_by_side([1] * 2 * arm_count),
            np.zeros((1, arm_count), np.int32),
        )

        def optimistic_mean(arm: int) -> float:
            steps[arm].report(1)
            flat, mean = (
                _flat_arm(rounds, bandit.priors[arm]),
                bandit.priors[arm, 0] / bandit.priors[arm].sum(),
            )
            return gittins.best_ratio(flat, 0, 0, 0, np.ones(rounds), mean)

        def appraise(arm: int) -> tuple[float, float]:
            steps[arm_count + arm].report(1)
            given = tables, arm, 0, 0, costs[arm]
            reward, spent = gittins.best_rule(*given, 1.0)
            return gittins.best_ratio(*given, reward / spent), max(0.0, spent - reward)

        means = np.array(threads.parallel(optimistic_mean, range(arm_count)))
        costs = planning.displaced(bandit.payouts, untried[0], means, rounds)
        indices, shortfalls = np.transpose(threads.parallel(appraise, range(arm_count)))
        if self.margin() >= 1:
            return Appraisal(indices, shortfalls, np.ones(arm_count, bool))
        sure = planning.sure_values(tables, untried, untried, rounds)[0]
        allowed = sure >= (1 - self.margin()) * sure.max()
        # What the index says of an arm that is ruled out, or against one, is not to be trusted.
        best = sure[np.where(allowed, indices, -1).argmax()]
        vetoed = ~allowed | (not allowed[indices.argmax()])
        return Appraisal(indices, np.where(vetoed, np.maximum(best - sure, 0), shortfalls), allowed)


def _allowed(
    tables: arms.ArmTables, pulls: np.ndarray, successes: np.ndarray, rounds: int, margin: float
) -> np.ndarray:
    if margin >= 1:
        return np.ones(pulls.shape, bool)
    sure = planning.sure_values(tables, pulls, successes, rounds)
    return sure >= (1 - margin) * (1 - TIE) * sure.max(axis=1, keepdims=True)


def rest_of(bandit: Bandit, pulls: np.ndarray, successes: np.ndarray) -> Bandit:
    """With the whole game's posteriors, where those are within reach."""
    if bandit.horizon <= limits.MAX_CHANCE_PLANNING_HORIZON:
        return posteriors.after(bandit, pulls, successes)
    return bandit.after(successes, pulls - successes)


def _within_reach(bandit: Bandit) -> Bandit:
    """A long future in fewer steps, each of which pays for several pulls and teaches as one."""
    longest = limits.MAX_CHANCE_PLANNING_HORIZON if bandit.on_chance else index.LONGEST_SINGLE
    if bandit.horizon <= longest:
        return bandit
    starts = np.unique(np.linspace(0, bandit.horizon, index.LONGEST_SINGLE, False).astype(int))
    lengths = np.diff(starts, append=bandit.horizon)
    return Bandit(
        np.add.reduceat(bandit.payouts, starts, axis=1) / lengths * lengths.mean(), bandit.priors
    )


PLANNING_GITTINS = Planning(
    "planning-gittins",
    "Planning Gittins",
    "Like FH-Gittins, but charges each pull what the other arms could really have earned with that "
    "round. This lets it plan across gaps.",
    basis=_BASIS,
    reach=0.14,
)
GUARDED_GITTINS = Planning(
    "guarded-gittins",
    "Guarded Gittins",
    "Planning Gittins, but it never gives up a plan that is sure to pay clearly more. This makes "
    "it hold with many arms.",
    basis=Basis("planning index, among arms not ruled out", "index"),
    parameters=(
        Parameter("margin", "margin", "Share of the sure value at risk", 0.02, 0, 1, (0, 0.1)),
    ),
    reach=0.14,
)
