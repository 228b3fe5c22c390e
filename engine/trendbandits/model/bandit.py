"""A problem as the arrays that the kernels read."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from trendbandits.model.problem import Problem
from trendbandits.model.validation import Count, checked

Kinds = tuple[int, ...]


def kinds_of(traits: Iterable[Hashable]) -> Kinds:
    """Numbers 0, 1, … in order of first appearance, equal for equal traits."""
    numbers: dict[Hashable, int] = {}
    return tuple(numbers.setdefault(trait, len(numbers)) for trait in traits)


@dataclass(frozen=True, eq=False)
class Bandit:
    payouts: np.ndarray  # [arm, n]: f(n + 1), for n below the horizon
    priors: np.ndarray  # [arm, 2]: α and β

    @classmethod
    def of(cls, problem: Problem) -> Self:
        if not isinstance(problem, Problem):
            raise ValueError("problem: should be a Problem, such as Problem([Arm(), Arm()], 50)")
        return cls(
            np.array([arm.trend.payouts(problem.horizon) for arm in problem.arms]),
            np.array([arm.prior for arm in problem.arms]),
        )

    @property
    def arms(self) -> int:
        return self.payouts.shape[0]

    @property
    def horizon(self) -> int:
        return self.payouts.shape[1]

    @cached_property
    def key(self) -> tuple[bytes, bytes]:
        return self.payouts.tobytes(), self.priors.tobytes()

    @cached_property
    def kinds(self) -> Kinds:
        """Arms of one kind have equal payouts and priors, and so are exchangeable."""
        return kinds_of(row.tobytes() for row in np.hstack([self.payouts, self.priors]))

    @cached_property
    def one_of_each_kind(self) -> "Bandit":
        first = np.unique(self.kinds, return_index=True)[1]
        return Bandit(self.payouts[first], self.priors[first])

    @cached_property
    def cumulative(self) -> np.ndarray:
        """[arm, n]: F(n), from n = 0."""
        return np.cumulative_sum(self.payouts, axis=1, include_initial=True)

    @cached_property
    def cumulative_error(self) -> np.ndarray:
        """What rounding took from `cumulative`, which matters in its small differences."""
        lost = self.payouts - np.diff(self.cumulative)
        return np.cumulative_sum(lost, axis=1, include_initial=True)

    def after(self, successes: np.ndarray, failures: np.ndarray) -> "Bandit":
        """What is left to play after these outcomes, as a bandit that starts afresh."""
        pulls = successes + failures
        ahead = pulls[:, None] + np.arange(self.horizon - pulls.sum())
        return Bandit(
            np.take_along_axis(self.payouts, ahead, axis=1),
            self.priors + np.column_stack([successes, failures]),
        )


class States(NamedTuple):
    """Many states of one round. The arrays lie where the back end computes."""

    round: int  # from 1; each state has round - 1 pulls behind it
    pulls: Any  # [state, arm], int32
    successes: Any  # [state, arm], int32


def one_state(bandit: Bandit, successes: Sequence[int], failures: Sequence[int]) -> States:
    """A user's counts, checked, as a state with at least one round left."""
    counts = []
    for name, values in (("successes", successes), ("failures", failures)):
        counts.append(checked(name, tuple[Count, ...], values))
        if len(counts[-1]) != bandit.arms:
            raise ValueError(f"{name}: give one count for each of the {bandit.arms} arms")
    played = sum(counts[0]) + sum(counts[1])
    if played >= bandit.horizon:
        raise ValueError(
            f"successes and failures: {played} pulls leave no round of the horizon "
            f"{bandit.horizon}; raise the horizon"
        )
    won, lost = np.array(counts, dtype=np.int32)[:, None]
    return States(played + 1, won + lost, won)
