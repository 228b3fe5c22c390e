"""A problem as the arrays that the kernels read."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from trendbandits.model import cells
from trendbandits.model.outcomes import ON_CHANCE, ON_PAYOUT, OutcomeModel
from trendbandits.model.problem import Problem, law_of, outcome_of, schedule_of
from trendbandits.model.schedule import Schedule
from trendbandits.model.trend import Trend
from trendbandits.model.validation import Count, checked

Kinds = tuple[int, ...]  # by arm; arms with equal numbers are exchangeable


def kinds_of(traits: Iterable[Hashable]) -> Kinds:
    """Numbers 0, 1, … in order of first appearance, equal for equal traits."""
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(trait, len(numbers)) for trait in traits)


def first_of_each_kind(kinds: Kinds) -> np.ndarray:
    """[kind]: the first arm of that kind."""
    _, first_arms = np.unique(kinds, return_index=True)
    return first_arms


def even_out(by_arm: np.ndarray, kinds: Kinds) -> np.ndarray:
    """Average the last axis over exchangeable arms."""
    alike = np.equal.outer(kinds, kinds)
    return np.stack([by_arm[..., group].mean(axis=-1) for group in alike], axis=-1)


@dataclass(frozen=True, eq=False)
class Bandit:
    trends: np.ndarray  # [arm, n]: f(n + 1), for n below the horizon
    priors: np.ndarray  # [arm, parameter]
    outcome: OutcomeModel = field(default=ON_PAYOUT, kw_only=True)
    # [arm, triangle]: the posterior means, where they do not follow from the priors alone
    posteriors: np.ndarray | None = field(default=None, kw_only=True)
    batches: Schedule | None = field(default=None, kw_only=True)  # None for one pull at a time
    # Over a long horizon in batches the tables have a place for each cell of so many pulls, and
    # hold means over the cells: of f in `trends`, and of f² in `squares`.
    spacing: int = field(default=1, kw_only=True)
    squares: np.ndarray | None = field(default=None, kw_only=True)
    # By arm, for a policy that looks past the horizon. Only a whole problem's bandit has them.
    endless_trends: tuple[Trend, ...] = field(default=(), kw_only=True)

    @staticmethod
    def of(problem: Problem) -> "Bandit":
        return _tabulated(checked_problem(problem))

    @staticmethod
    def ahead(
        problem: Problem, schedule: Schedule, places: Sequence[int], priors: np.ndarray
    ) -> "Bandit":
        """The problem's arms from these places on their trends, with new priors and schedule."""
        outcome = outcome_of(problem)
        reach = schedule.horizon + max(schedule.pending, default=0)
        starts = list(zip((arm.trend for arm in problem.arms), places, strict=True))
        found = {start: cells.of(outcome, start[0], reach, start[1]) for start in set(starts)}
        spacing = cells.spacing_for(reach)
        return Bandit(
            trends=np.array([found[start].means for start in starts]),
            priors=priors,
            outcome=outcome,
            batches=schedule if schedule.in_batches else None,
            spacing=spacing,
            squares=np.array([found[start].squares for start in starts]) if spacing > 1 else None,
        )

    @property
    def arms(self) -> int:
        return self.trends.shape[0]

    @property
    def horizon(self) -> int:
        return self.batches.horizon if self.batches else self.trends.shape[1]

    @property
    def on_chance(self) -> bool:
        return self.outcome.name == ON_CHANCE.name

    @cached_property
    def schedule(self) -> Schedule:
        return self.batches or Schedule(self.horizon)

    @cached_property
    def key(self) -> bytes:
        """Equal for bandits that play alike, and small, since caches keep it."""
        rules = repr((self.outcome.name, self.schedule)).encode()
        return sha256(rules + b"".join(self._arm_keys)).digest()

    @cached_property
    def kinds(self) -> Kinds:
        """Arms of one kind have equal trends and priors, and so are exchangeable."""
        return kinds_of(self._arm_keys)

    @cached_property
    def _arm_keys(self) -> list[bytes]:
        tables = [self.trends, self.priors]
        if self.posteriors is not None:
            tables.append(self.posteriors)
        return [sha256(row.tobytes()).digest() for row in np.hstack(tables)]

    @cached_property
    def one_of_each_kind(self) -> "Bandit":
        arms = first_of_each_kind(self.kinds)
        posteriors = None if self.posteriors is None else self.posteriors[arms]
        return Bandit(
            self.trends[arms], self.priors[arms], outcome=self.outcome, posteriors=posteriors
        )

    @cached_property
    def without_trends(self) -> "Bandit":
        """The same priors, on arms that never change."""
        return Bandit(np.ones_like(self.trends), self.priors)

    @cached_property
    def counts_suffice(self) -> bool:
        """Whether pulls and totals hold all that the outcomes say, so that plans are optimal."""
        return self.outcome.counts_suffice(self.trends)

    @cached_property
    def most_successes(self) -> np.ndarray:
        """[arm, n]: how many of the first n pulls can succeed."""
        can_succeed = self.outcome.can_succeed(self.trends)
        return np.cumulative_sum(can_succeed, axis=1, dtype=np.int32, include_initial=True)

    @cached_property
    def cumulative(self) -> np.ndarray:
        """[arm, n]: F(n), from n = 0."""
        return np.cumulative_sum(self.trends * self.spacing, axis=1, include_initial=True)

    @cached_property
    def cumulative_squares(self) -> np.ndarray:
        """The same for f²."""
        return np.cumulative_sum(self._mean_squares * self.spacing, axis=1, include_initial=True)

    @cached_property
    def _mean_squares(self) -> np.ndarray:
        return self.trends**2 if self.squares is None else self.squares

    @cached_property
    def cumulative_evidence(self) -> np.ndarray:
        """The same for the evidence. Empty where that is the number of pulls."""
        if self.outcome.evidence_power == 0:
            return np.empty((0, 0))
        return self.cumulative if self.outcome.evidence_power == 1 else self.cumulative_squares

    @cached_property
    def cumulative_error(self) -> np.ndarray:
        """What rounding took from `cumulative`, which matters in its small differences."""
        lost = self.trends * self.spacing - np.diff(self.cumulative)
        return np.cumulative_sum(lost, axis=1, include_initial=True)

    def trend_sums(self, pulls: np.ndarray) -> np.ndarray:
        """[..., arm]: each arm's F(n), for pulls [..., arm]."""
        return self.trend_sums_of(np.arange(self.arms), pulls)

    def trend_sums_of(self, arms: np.ndarray, pulls: np.ndarray) -> np.ndarray:
        """F(n) for each pair of an arm and a number of pulls. Within a cell, F is straight."""
        return self._sums_at(self.cumulative, self.trends, arms, pulls)

    def _sums_at(
        self, sums: np.ndarray, slopes: np.ndarray, arms: np.ndarray, pulls: np.ndarray
    ) -> np.ndarray:
        if self.spacing == 1 and pulls.dtype.kind != "f":
            return sums[arms, pulls]
        cell = np.minimum(pulls // self.spacing, self.trends.shape[1] - 1).astype(int)
        return sums[arms, cell] + (pulls - cell * self.spacing) * slopes[arms, cell]

    def evidence(self, pulls: np.ndarray) -> np.ndarray:
        """[..., arm]: how much these pulls tell of each mean."""
        return self.evidence_of(np.arange(self.arms), pulls)

    def evidence_of(self, arms: np.ndarray, pulls: np.ndarray) -> np.ndarray:
        """The same for each pair of an arm and a number of pulls."""
        if self.outcome.evidence_power == 0:
            return pulls
        slopes = self.trends if self.outcome.evidence_power == 1 else self._mean_squares
        return self._sums_at(self.cumulative_evidence, slopes, arms, pulls)

    def beliefs(self, pulls: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """[..., arm, parameter]: the posteriors after these pulls, with these weighted totals."""
        return self.outcome.beliefs(self.priors, self.evidence(pulls), totals)

    def after(self, pulls: np.ndarray, totals: np.ndarray) -> "Bandit":
        """What is left to play, as a bandit that starts from the `beliefs`."""
        ahead = pulls[:, None] + np.arange(self.schedule.rest_after(pulls).horizon)
        trends = np.take_along_axis(self.trends, ahead, axis=1)
        return Bandit(trends, self.beliefs(pulls, totals), outcome=self.outcome)


def checked_problem(problem: Problem) -> Problem:
    if not isinstance(problem, Problem):
        raise ValueError("problem: should be a Problem, such as Problem([Arm(), Arm()], 50)")
    return problem


@lru_cache(maxsize=3)  # a scenario's assumed trends, its true ones, and those of its pin
def _tabulated(problem: Problem) -> Bandit:
    priors = np.array([law_of(arm) for arm in problem.arms])
    whole = Bandit.ahead(problem, schedule_of(problem), places=[0] * len(priors), priors=priors)
    return replace(whole, endless_trends=tuple(arm.trend for arm in problem.arms))


class States(NamedTuple):
    """Many of the exact solver's states, all in one round."""

    round: int
    pulls: np.ndarray  # [state, arm], int32
    successes: np.ndarray  # [state, arm], int32


def counts_by_arm(
    arms: int, successes: Sequence[int], failures: Sequence[int], horizon: float = math.inf
) -> np.ndarray:
    """[successes or failures, arm]: a user's counts, checked to leave a round of the horizon."""
    won = _one_count_an_arm("successes", successes, arms)
    lost = _one_count_an_arm("failures", failures, arms)
    played = sum(won) + sum(lost)
    if played >= horizon:
        raise ValueError(
            f"successes and failures: {played} pulls leave no round of the horizon {horizon}; "
            "raise the horizon"
        )
    return np.array([won, lost])


def _one_count_an_arm(name: str, values: Sequence[int], arms: int) -> tuple[int, ...]:
    counts = checked(name, tuple[Count, ...], values)
    if len(counts) != arms:
        raise ValueError(f"{name}: give one count for each of the {arms} arms")
    return counts


def one_state(bandit: Bandit, successes: Sequence[int], failures: Sequence[int]) -> States:
    """A user's counts as a state. Raises ValueError if it cannot occur."""
    won, lost = counts_by_arm(bandit.arms, successes, failures, bandit.horizon).astype(np.int32)
    pulls = won + lost
    for arm in range(bandit.arms):
        most = bandit.most_successes[arm, pulls[arm]]
        if won[arm] > most:
            raise ValueError(
                f"successes: arm {arm + 1} has {won[arm]:,}, but its trend lets only {most:,} "
                "of its pulls succeed; check the counts and the trend"
            )
    return States(bandit.schedule.round_after(pulls), pulls[None], won[None])
