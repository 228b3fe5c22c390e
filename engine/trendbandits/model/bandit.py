"""A problem as the arrays that the kernels read."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import NamedTuple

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
    on_chance: bool = False  # whether f scales the chance of success, and a success pays 1
    # [arm, triangle]: the posterior means, where they do not follow from the priors alone
    posteriors: np.ndarray | None = None

    @staticmethod
    def of(problem: Problem) -> "Bandit":
        if not isinstance(problem, Problem):
            raise ValueError("problem: should be a Problem, such as Problem([Arm(), Arm()], 50)")
        return _tabulated(problem)

    @property
    def arms(self) -> int:
        return self.payouts.shape[0]

    @property
    def horizon(self) -> int:
        return self.payouts.shape[1]

    @cached_property
    def key(self) -> bytes:
        """Equal for bandits that play alike, and small, since caches keep it."""
        return sha256(b"".join([bytes([self.on_chance]), *self._arm_keys])).digest()

    @cached_property
    def kinds(self) -> Kinds:
        """Arms of one kind have equal payouts and priors, and so are exchangeable."""
        return kinds_of(self._arm_keys)

    @cached_property
    def _arm_keys(self) -> list[bytes]:
        tables = [
            self.payouts,
            self.priors,
            *([] if self.posteriors is None else [self.posteriors]),
        ]
        return [sha256(row.tobytes()).digest() for row in np.hstack(tables)]

    @cached_property
    def one_of_each_kind(self) -> "Bandit":
        first = np.unique(self.kinds, return_index=True)[1]
        posteriors = None if self.posteriors is None else self.posteriors[first]
        return Bandit(self.payouts[first], self.priors[first], self.on_chance, posteriors)

    @cached_property
    def counts_suffice(self) -> bool:
        """Whether pulls and successes hold all that the outcomes say, so that plans are optimal.

        On the chance of success it also matters which pulls failed, unless all that could succeed
        were alike.
        """
        return not self.on_chance or all(np.unique(f[f > 0]).size < 2 for f in self.payouts)

    @cached_property
    def most_successes(self) -> np.ndarray:
        """[arm, n]: how many of the first n pulls can succeed."""
        live = (self.payouts > 0) | (not self.on_chance)
        return np.cumulative_sum(live, axis=1, dtype=np.int32, include_initial=True)

    @cached_property
    def cumulative(self) -> np.ndarray:
        """[arm, n]: F(n), from n = 0."""
        return np.cumulative_sum(self.payouts, axis=1, include_initial=True)

    @cached_property
    def cumulative_error(self) -> np.ndarray:
        """What rounding took from `cumulative`, which matters in its small differences."""
        lost = self.payouts - np.diff(self.cumulative)
        return np.cumulative_sum(lost, axis=1, include_initial=True)

    def missed(self, arm: np.ndarray, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
        """The failures that tell of the mean. On the chance of success, n pulls count as F(n)."""
        return np.maximum((self.cumulative[arm, pulls] if self.on_chance else pulls) - successes, 0)

    def beliefs(self, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
        """[..., arm, 2]: Beta posteriors, which only approximate where f is between 0 and 1."""
        missed = self.missed(np.arange(self.arms), pulls, successes)
        return self.priors + np.stack([successes, missed], axis=-1)

    def after(self, successes: np.ndarray, failures: np.ndarray) -> "Bandit":
        """What is left to play after these outcomes, as a bandit that starts from `beliefs`."""
        pulls = successes + failures
        ahead = pulls[:, None] + np.arange(self.horizon - pulls.sum())
        payouts = np.take_along_axis(self.payouts, ahead, axis=1)
        return Bandit(payouts, self.beliefs(pulls, successes), self.on_chance)


@lru_cache(maxsize=3)  # each of a scenario's policies asks, and for its pin
def _tabulated(problem: Problem) -> Bandit:
    payouts = {trend: problem.values_of(trend) for trend in {arm.trend for arm in problem.arms}}
    return Bandit(
        np.array([payouts[arm.trend] for arm in problem.arms]),
        np.array([arm.prior for arm in problem.arms]),
        problem.on_chance,
    )


class States(NamedTuple):
    """Many states of one round."""

    round: int  # from 1; each state has round - 1 pulls behind it
    pulls: np.ndarray  # [state, arm], int32
    successes: np.ndarray  # [state, arm], int32


def counts_by_arm(
    arms: int, successes: Sequence[int], failures: Sequence[int], horizon: float = math.inf
) -> np.ndarray:
    """[successes or failures, arm]: a user's counts, checked to leave a round of the horizon."""
    counts = []
    for name, values in (("successes", successes), ("failures", failures)):
        counts.append(checked(name, tuple[Count, ...], values))
        if len(counts[-1]) != arms:
            raise ValueError(f"{name}: give one count for each of the {arms} arms")
    if (played := sum(counts[0]) + sum(counts[1])) >= horizon:
        raise ValueError(
            f"successes and failures: {played} pulls leave no round of the horizon {horizon}; "
            "raise the horizon"
        )
    return np.array(counts)


def one_state(bandit: Bandit, successes: Sequence[int], failures: Sequence[int]) -> States:
    """A user's counts as a state that can occur."""
    won, lost = counts_by_arm(bandit.arms, successes, failures, bandit.horizon).astype(np.int32)[
        :, None
    ]
    for arm, most in enumerate(bandit.most_successes[np.arange(bandit.arms), (won + lost)[0]]):
        if won[0, arm] > most:
            raise ValueError(
                f"successes: arm {arm + 1} has {won[0, arm]:,}, but its trend lets only {most:,} "
                "of its pulls succeed; check the counts and the trend"
            )
    return States(int(won.sum() + lost.sum()) + 1, won + lost, won)
