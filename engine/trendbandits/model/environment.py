"""The conditions that a policy is judged under."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from trendbandits.model.bandit import Bandit, Kinds, kinds_of
from trendbandits.model.problem import Problem, outcome_of
from trendbandits.model.trend import AnyTrend, Trend
from trendbandits.model.validation import checked


@dataclass(frozen=True, eq=False)
class Environment:
    assumed: Bandit  # what the policies are told
    paying: Bandit
    means: tuple[float, ...] | None  # None draws them from the priors

    @classmethod
    def of(
        cls,
        problem: Problem,
        means: Sequence[float] | None = None,
        true_trends: Trend | Sequence[Trend] | None = None,
    ) -> Self:
        assumed = Bandit.of(problem)
        fixed = checked_means(problem, means)
        trends = checked_true_trends(problem, true_trends)
        if trends is None:
            return cls(assumed=assumed, paying=assumed, means=fixed)
        pairs = zip(problem.arms, trends, strict=True)
        true_arms = tuple(replace(arm, trend=trend) for arm, trend in pairs)
        paying = Bandit.of(replace(problem, arms=true_arms))
        return cls(assumed=assumed, paying=paying, means=fixed)

    @property
    def means_are_drawn(self) -> bool:
        return self.means is None

    @cached_property
    def kinds(self) -> Kinds:
        """Equal for arms that are alike both in what is assumed and in truth."""
        means = self.means or [None] * self.assumed.arms
        return kinds_of(zip(self.assumed.kinds, self.paying.kinds, means, strict=True))

    def means_of_runs(self, runs: int, seed: int) -> np.ndarray:
        """[run, arm]. A run's means do not depend on how many runs follow it."""
        if self.means is not None:
            return np.broadcast_to(self.means, (runs, self.assumed.arms))
        return self.paying.outcome.draw_means(self.paying.priors, runs=runs, seed=seed)


def checked_means(problem: Problem, means: Sequence[float] | None) -> tuple[float, ...] | None:
    mean: Any = outcome_of(problem).mean_type
    fixed = checked("means", tuple[mean, ...] | None, means)
    _check_one_an_arm(problem, "means", fixed)
    return fixed


def checked_true_trends(
    problem: Problem, true_trends: Trend | Sequence[Trend] | None
) -> tuple[Trend, ...] | None:
    """One trend for each arm, from one for all or one each."""
    if isinstance(true_trends, Trend):
        true_trends = [true_trends] * len(problem.arms)
    trends = checked("true_trends", tuple[AnyTrend, ...] | None, true_trends)
    _check_one_an_arm(problem, "true_trends", trends)
    return trends


def _check_one_an_arm(problem: Problem, name: str, values: Sequence[object] | None) -> None:
    if values is not None and len(values) != len(problem.arms):
        raise ValueError(f"{name}: give one for each of the {len(problem.arms)} arms")
