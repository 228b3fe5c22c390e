"""The conditions that a policy is judged under, and the curves that result."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from trendbandits.kernels import arms
from trendbandits.model.bandit import Bandit, Kinds, kinds_of
from trendbandits.model.problem import Problem
from trendbandits.model.trend import AnyTrend, Trend
from trendbandits.model.validation import Mean, checked
from trendbandits.policies.base import Policy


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
        assumed = paying = Bandit.of(problem)
        if isinstance(true_trends, Trend):
            true_trends = [true_trends] * assumed.arms
        fixed = checked("means", tuple[Mean, ...] | None, means)
        trends = checked("true_trends", tuple[AnyTrend, ...] | None, true_trends)
        for name, values in (("means", fixed), ("true_trends", trends)):
            if values is not None and len(values) != assumed.arms:
                raise ValueError(f"{name}: give one for each of the {assumed.arms} arms")
        if trends is not None:
            arms_ = [
                replace(arm, trend=trend) for arm, trend in zip(problem.arms, trends, strict=True)
            ]
            paying = Bandit.of(replace(problem, arms=tuple(arms_)))
        return cls(assumed, paying, fixed)

    @cached_property
    def exact_truth(self) -> arms.ArmTables:
        """For a walk, in which drawn means are their expectations in each state."""
        return arms.known(self.paying, self.means) if self.means else arms.believed(self.paying)

    @cached_property
    def kinds(self) -> Kinds:
        """Equal for arms that are alike both in what is assumed and in truth."""
        means = self.means or [None] * self.assumed.arms
        return kinds_of(zip(self.assumed.kinds, self.paying.kinds, means, strict=True))

    def kinds_under(self, policy: Policy) -> Kinds:
        return self.kinds if policy.symmetric else tuple(range(self.assumed.arms))

    def draw_means(self, seed: int, runs: int) -> np.ndarray:
        """[run, arm]. A run's means do not depend on how many runs follow it."""
        shape = (runs, self.assumed.arms)
        if self.means is not None:
            return np.broadcast_to(self.means, shape)
        alpha, beta = self.paying.priors.T
        return np.random.default_rng(seed).beta(alpha, beta, size=shape)


@dataclass(frozen=True)
class Curves:
    """One policy's results by round."""

    oracle: str  # how the oracle term was found
    values: dict[str, np.ndarray]
    standard_errors: dict[str, np.ndarray] = field(default_factory=dict)


def even_out(by_arm: np.ndarray, kinds: Kinds) -> np.ndarray:
    """Average the last axis over exchangeable arms."""
    alike = np.equal.outer(kinds, kinds)
    return np.stack([by_arm[..., group].mean(axis=-1) for group in alike], axis=-1)
