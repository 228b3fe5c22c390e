"""Index policies: one vectorised score for each arm, which serves every way of evaluating."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from trendbandits.backends.base import Backend
from trendbandits.backends.cpu import CPU
from trendbandits.kernels.cuts import Cuts, cut_by_scores
from trendbandits.kernels.rows import Stretches
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import Cost, Player, Policy, RowRule, Rule
from trendbandits.runtime.control import Control
from trendbandits.solver import index

_ROUNDS_A_TRIANGLE = 64


class _Tables(NamedTuple):
    """A bandit's arrays, on the device that computes the scores."""

    payouts: Any
    priors: Any
    cumulative: Any
    cumulative_error: Any


class ArmStates:
    """What a score function sees: many states of single arms, as flat arrays of one length."""

    def __init__(
        self, bandit: Bandit | _Tables, round_: int, arm: Any, pulls: Any, successes: Any
    ) -> None:
        self._bandit, self._arm = bandit, arm
        self.round = round_
        self.arm_count, horizon = bandit.payouts.shape
        self.remaining = horizon - round_ + 1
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


ScoreFunction = Callable[[ArmStates], Any]


@dataclass(frozen=True)
class IndexPolicy(Policy):
    """Pulls the arm with the highest score. NaN, as from s/n, puts an untried arm first."""

    score: ScoreFunction
    exploration: Callable[[int, int], float] | None = None  # ε, from the round and the arms
    reach: float = 0.3
    seconds_a_score: float = 1.5e-8
    by_rows = True
    # Whether `score` takes CuPy's arrays too. A user's is promised NumPy's, and runs on the host.
    portable = False

    def cost(self, bandit: Bandit) -> Cost:
        each, entries = self.seconds_a_score * bandit.arms, index.table_entries(bandit)
        return Cost(per_choice=each, per_state=each, all_scores=self.seconds_a_score * entries)

    def scores(self, bandit: Bandit | _Tables, states: States, xp: Any = np) -> np.ndarray:
        """[state, arm], for states in arrays of `xp`."""
        shape = states.pulls.shape
        each = xp.broadcast_to(xp.arange(shape[1]), shape), *states[1:]
        arms = ArmStates(bandit, states.round, *(array.ravel() for array in each))
        return self._checked(arms, xp).reshape(shape)

    def _checked(self, arms: ArmStates, xp: Any) -> np.ndarray:
        shape = arms.pulls.shape
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = xp.asarray(self.score(arms), dtype=float)
        if scores.shape not in ((), shape):
            raise ValueError(f"policies: {self.name} must return one score for each of arms.pulls")
        undefined = xp.broadcast_to(xp.isnan(scores), shape)
        if not self.portable and (undefined & (arms.pulls > 0)).any():
            raise ValueError(f"policies: {self.name} scores a tried arm NaN in round {arms.round}")
        return xp.where(undefined, np.inf, scores)

    def player(self, bandit: Bandit, backend: Backend, control: Control) -> Player:
        scorer: Backend = backend if self.portable else CPU
        kinds, xp = backend.put(np.array(bandit.kinds)), scorer.xp
        first = scorer.put(np.unique(bandit.kinds, return_index=True)[1])
        tables = scorer.put(_Tables(*(getattr(bandit, name) for name in _Tables._fields)))

        @lru_cache(maxsize=2)
        def triangle(rounds: int) -> Any:
            return scorer.put(np.array(np.tril_indices(rounds)))

        def table_of(round_: int, size: int) -> Any:
            """[kind, triangle]: the score of every state that one arm can be in."""
            counts = triangle(min(bandit.horizon, round_ + -round_ % _ROUNDS_A_TRIANGLE))[:, :size]
            arms = ArmStates(tables, round_, first.repeat(size), *xp.tile(counts, first.size))
            return backend.put(self._checked(arms, xp).reshape(first.size, size))

        def rule_of(round_: int) -> Rule:
            table, asked, size = None, 0, round_ * (round_ + 1) // 2
            epsilon = self.exploration(round_, bandit.arms) if self.exploration else 0.0

            def rule(states: States) -> Any:
                nonlocal table, asked
                asked += states.pulls.size
                # A table pays once more states have been asked about than it holds.
                if table is None and asked >= first.size * size:
                    table = table_of(round_, size)
                if table is not None:
                    scores = backend.look_up(table, kinds, states)
                elif scorer is backend:
                    scores = self.scores(tables, states, xp)
                else:
                    on_host = States(round_, *map(backend.get, states[1:]))
                    scores = backend.put(self.scores(bandit, on_host))
                chances = backend.split_ties(scores)
                return (1 - epsilon) * chances + epsilon / bandit.arms if epsilon else chances

            def cut(rows: Stretches) -> Cuts:
                nonlocal table
                table = table_of(round_, size) if table is None else table
                return cut_by_scores(table, table, kinds, rows)

            return RowRule(rule, cut)

        return rule_of
