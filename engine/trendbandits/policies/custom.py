"""Users' own policies: a function that scores arms, or an object with a memory."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Protocol, runtime_checkable

import numpy as np

from trendbandits.backends.choosers import CardRule
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels.scores import split_ties
from trendbandits.kernels.simulation import RunStates
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import Agent, Agents, Cost, Policy
from trendbandits.policies.scoring import IndexPolicy
from trendbandits.runtime.control import Control

_PROBED_ROUNDS, _PROBED_STATES = 8, 4096
_ROUNDS_A_TRIANGLE = 64


class _NeedsDraws(BaseException):
    """A function asked for `rng` where there is none. Its own handlers must not catch this."""


class ArmStates:
    """What a user's policy sees: many states of single arms, as arrays of one shape."""

    def __init__(
        self,
        bandit: Bandit,
        round_: int,
        arm: np.ndarray,
        pulls: np.ndarray,
        successes: np.ndarray,
        rng: np.random.Generator | None = None,
    ) -> None:
        self._bandit, self._arm, self._rng = bandit, arm, rng
        self.round = round_
        self.arm_count, horizon = bandit.payouts.shape
        self.remaining = horizon - round_ + 1
        self.pulls = pulls.astype(np.int64)
        self.successes = successes.astype(np.int64)

    @property
    def rng(self) -> np.random.Generator:
        if self._rng is None:
            raise _NeedsDraws
        return self._rng

    @cached_property
    def failures(self) -> np.ndarray:
        return self.pulls - self.successes

    @cached_property
    def alpha(self) -> np.ndarray:
        return self._bandit.priors[self._arm, 0] + self.successes

    @cached_property
    def beta(self) -> np.ndarray:
        missed = self._bandit.missed(self._arm, self.pulls, self.successes)
        return self._bandit.priors[self._arm, 1] + missed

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


@runtime_checkable
class Learner(Protocol):
    """Each batch of runs gets a copy of its own. Arrays are [run, arm] or [run]."""

    def start(self, arms: ArmStates) -> None: ...

    def score(self, arms: ArmStates) -> Any: ...

    def observe(self, pulled: np.ndarray, rewards: np.ndarray) -> None: ...


def _checked(name: str, score: ScoreFunction, arms: ArmStates) -> np.ndarray:
    """NaN, as from s/n, puts an untried arm first."""
    shape = arms.pulls.shape
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.asarray(score(arms), dtype=float)
    if scores.shape not in ((), shape):
        raise ValueError(f"policies: {name} must return one score for each of arms.pulls")
    undefined = np.broadcast_to(np.isnan(scores), shape)
    if (undefined & (arms.pulls > 0)).any():
        raise ValueError(f"policies: {name} scores a tried arm NaN in round {arms.round}")
    return np.ascontiguousarray(np.where(undefined, np.inf, scores))


def _by_run(bandit: Bandit, runs: RunStates) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    pulls, successes = runs.pulls.T.copy(), runs.successes.T.copy()
    return np.broadcast_to(np.arange(bandit.arms), pulls.shape), pulls, successes


@lru_cache(maxsize=2)
def _triangle(rounds: int) -> np.ndarray:
    return np.array(np.tril_indices(rounds))


@dataclass(frozen=True, kw_only=True)
class FunctionPolicy(IndexPolicy):
    score: ScoreFunction

    def why_not_exact(self, bandit: Bandit) -> str:
        generator = np.random.default_rng(0)
        rounds = np.geomspace(1, bandit.horizon, _PROBED_ROUNDS).round().astype(int)
        for round_ in np.unique(rounds).tolist():
            pulls = generator.integers(round_, size=_PROBED_STATES)
            arm = generator.integers(bandit.arms, size=_PROBED_STATES)
            if self._repeated(bandit, round_, arm, pulls, generator.integers(pulls + 1)) is None:
                return f"{self.name} draws random numbers"
        return ""

    def scores(self, bandit: Bandit, states: States) -> np.ndarray:
        arm = np.broadcast_to(np.arange(bandit.arms), states.pulls.shape)
        flat = (array.ravel() for array in (arm, states.pulls, states.successes))
        return self._certain(bandit, states.round, *flat).reshape(arm.shape)

    def table(self, bandit: Bandit, round_: int, chosen: np.ndarray) -> np.ndarray:
        size = round_ * (round_ + 1) // 2
        counts = _triangle(min(bandit.horizon, round_ + -round_ % _ROUNDS_A_TRIANGLE))[:, :size]
        given = chosen.repeat(size), *np.tile(counts, chosen.size)
        return self._certain(bandit, round_, *given).reshape(chosen.size, size)

    def agents(self, bandit: Bandit, control: Control, seed: int) -> Agents:
        """Every run is scored by itself, so any draws are its own."""

        def agent(runs: RunStates, first: int) -> Agent:
            rng = np.random.default_rng((seed, first))

            def chances(round_: int) -> np.ndarray:
                arm, pulls, successes = map(np.ravel, _by_run(bandit, runs))
                arms = ArmStates(bandit, round_, arm, pulls, successes, rng)
                return split_ties(_checked(self.name, self.score, arms).reshape(-1, bandit.arms))

            return chances

        return agent

    def runs_on_card(self, method: str) -> bool:
        return method == "exact"

    def on_card(self, bandit: Bandit, card: Gpu, control: Control) -> CardRule:
        first = np.unique(bandit.kinds, return_index=True)[1]
        return lambda round_: self.table(bandit, round_, first)[list(bandit.kinds)]

    def _repeated(self, bandit: Bandit, round_: int, *counts: np.ndarray) -> np.ndarray | None:
        """The scores, if asking twice gives the same."""
        try:
            once, again = (
                _checked(self.name, self.score, ArmStates(bandit, round_, *counts))  # type: ignore[arg-type]
                for _ in range(2)
            )
        except _NeedsDraws:
            return None
        return once if np.array_equal(once, again) else None

    def _certain(self, bandit: Bandit, round_: int, *counts: np.ndarray) -> np.ndarray:
        if (scores := self._repeated(bandit, round_, *counts)) is None:
            raise ValueError(
                f"method: {self.name} draws random numbers in round {round_}; choose 'simulate'"
            )
        return scores


@dataclass(frozen=True, kw_only=True)
class LearnerPolicy(Policy):
    learner: Learner

    def cost(self, bandit: Bandit) -> Cost:
        return Cost(per_choice=4e-8 * bandit.arms)

    def why_not_exact(self, bandit: Bandit) -> str:
        return f"{self.name} keeps a memory"

    def agents(self, bandit: Bandit, control: Control, seed: int) -> Agents:
        def agent(runs: RunStates, first: int) -> Agent:
            learner, rng = deepcopy(self.learner), np.random.default_rng((seed, first))

            def chances(round_: int) -> np.ndarray:
                arms = ArmStates(bandit, round_, *_by_run(bandit, runs), rng)
                if round_ == 1:
                    learner.start(arms)
                else:
                    learner.observe(runs.pulled.astype(np.int64), runs.paid.copy())
                return split_ties(_checked(self.name, learner.score, arms))

            return chances

        return agent
