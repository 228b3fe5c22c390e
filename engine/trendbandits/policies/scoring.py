"""Index policies: one vectorised score for each arm, which serves every way of evaluating."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trendbandits.backends.base import Backend
from trendbandits.control import Control
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import Cost, Player, Policy, Rule


class ArmStates:
    """What a score function sees: many states of single arms, as flat arrays of one length."""

    def __init__(
        self, bandit: Bandit, round_: int, arm: np.ndarray, pulls: np.ndarray, successes: np.ndarray
    ) -> None:
        self._bandit, self._arm = bandit, arm
        self.round = round_
        self.remaining = bandit.horizon - round_ + 1
        self.arm_count = bandit.arms
        self.pulls = pulls.astype(np.int64)
        self.successes = successes.astype(np.int64)

    @cached_property
    def failures(self) -> np.ndarray:
        return self.pulls - self.successes

    @cached_property
    def alpha(self) -> np.ndarray:
        return self._bandit.priors[self._arm, 0] + self.successes

    @cached_property
    def beta(self) -> np.ndarray:
        return self._bandit.priors[self._arm, 1] + self.failures

    @cached_property
    def posterior_mean(self) -> np.ndarray:
        return self.alpha / (self.alpha + self.beta)

    @cached_property
    def next_payout(self) -> np.ndarray:
        """f(n + 1)."""
        return self._bandit.payouts[self._arm, self.pulls]

    @cached_property
    def payout_ahead(self) -> np.ndarray:
        """F(n + remaining) − F(n)."""
        now, end = (self._arm, self.pulls), (self._arm, self.pulls + self.remaining)
        sums, errors = self._bandit.cumulative, self._bandit.cumulative_error
        return np.maximum(0, (sums[end] - sums[now]) + (errors[end] - errors[now]))


Score = Callable[[ArmStates], Any]


@dataclass(frozen=True)
class IndexPolicy(Policy):
    """Pulls the arm with the highest score. NaN, as from s/n, puts an untried arm first."""

    score: Score
    exploration: Callable[[int, int], float] | None = None  # ε, from the round and the arms
    reach: float = Policy.reach
    seconds_a_score: float = 1e-8
    tabulated = True

    def cost(self, bandit: Bandit) -> Cost:
        return Cost(per_choice=self.seconds_a_score * bandit.arms)

    def scores(self, bandit: Bandit, states: States) -> np.ndarray:
        """[state, arm], for states on the host."""
        arm = np.broadcast_to(np.arange(bandit.arms), states.pulls.shape)
        arms = ArmStates(bandit, states.round, *map(np.ravel, (arm, *states[1:])))
        return self._checked(arms).reshape(arm.shape)

    def _table(self, bandit: Bandit, round_: int) -> np.ndarray:
        """[kind, triangle]: the score of every state that one arm can be in."""
        first = np.unique(bandit.kinds, return_index=True)[1]
        pulls = np.repeat(np.arange(round_), np.arange(1, round_ + 1))
        successes = np.arange(pulls.size) - pulls * (pulls + 1) // 2
        each = (first.repeat(pulls.size), *(np.tile(n, first.size) for n in (pulls, successes)))
        return self._checked(ArmStates(bandit, round_, *each)).reshape(first.size, -1)

    def _checked(self, arms: ArmStates) -> np.ndarray:
        tried = arms.pulls > 0
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.asarray(self.score(arms), dtype=float)
        if scores.shape not in ((), tried.shape):
            raise ValueError(f"policies: {self.name} must return one score for each of arms.pulls")
        undefined = np.broadcast_to(np.isnan(scores), tried.shape)
        if (undefined & tried).any():
            raise ValueError(f"policies: {self.name} scores a tried arm NaN in round {arms.round}")
        return np.where(undefined, np.inf, scores)

    def player(self, bandit: Bandit, backend: Backend, control: Control) -> Player:
        kinds = backend.put(np.array(bandit.kinds))

        def rule_of(round_: int) -> Rule:
            table, asked = None, 0
            entries = bandit.one_of_each_kind.arms * round_ * (round_ + 1) // 2
            epsilon = self.exploration(round_, bandit.arms) if self.exploration else 0

            def rule(states: States) -> Any:
                nonlocal table, asked
                asked += states.pulls.size
                # A table pays once more states have been asked about than it holds.
                if table is None and asked >= entries:
                    table = backend.put(self._table(bandit, round_))
                if table is None:
                    on_host = States(round_, *map(backend.get, states[1:]))
                    scores = backend.put(self.scores(bandit, on_host))
                else:
                    scores = backend.look_up(table, kinds, states)
                chances = backend.split_ties(scores)
                return (1 - epsilon) * chances + epsilon / bandit.arms if epsilon else chances

            return rule

        return rule_of
