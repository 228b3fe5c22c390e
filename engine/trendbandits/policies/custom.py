"""Users' own policies: a function that scores arms, or an object with a memory."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from trendbandits.choosers import Agent, ByAgents, ByArmScores, BySplits, Chooser, Splitter
from trendbandits.kernels import splits
from trendbandits.kernels.batch_runs import Turn
from trendbandits.kernels.jit import triangle_size
from trendbandits.kernels.runs import RunStates
from trendbandits.kernels.ties import split_ties
from trendbandits.model.bandit import Bandit, States
from trendbandits.model.outcomes import NOISE
from trendbandits.policies import splitting
from trendbandits.policies.base import Policy
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work

_PROBED_ROUNDS = 8
_PROBED_STATES = 4096
_ROUNDS_A_TRIANGLE = 64  # so many rounds share one list of an arm's states


class _NeedsDraws(BaseException):
    """A function asked for `rng` where there is none. Its own handlers must not catch this."""


class _Pasts(NamedTuple):
    """Many states of single arms, as arrays of one shape."""

    arm: np.ndarray
    pulls: np.ndarray
    totals: np.ndarray
    weighted: np.ndarray

    @classmethod
    def by_arm(cls, pulls: np.ndarray, totals: np.ndarray, weighted: np.ndarray) -> "_Pasts":
        """From arrays [state, arm]."""
        arm = np.broadcast_to(np.arange(pulls.shape[1]), pulls.shape)
        return cls(arm, pulls, totals, weighted)

    @classmethod
    def of_runs(cls, runs: RunStates) -> "_Pasts":
        return cls.by_arm(runs.pulls.T.copy(), runs.totals.T.copy(), runs.weighted.T)

    def flat(self) -> "_Pasts":
        return _Pasts._make(field.ravel() for field in self)


class ArmStates:
    """What a user's policy sees: many states of single arms, as arrays of one shape.

    `totals` adds up the outcomes. Gaussian arms lack `successes`, `failures`, `alpha` and `beta`.
    """

    def __init__(
        self, bandit: Bandit, round_: int, pasts: _Pasts, rng: np.random.Generator | None = None
    ) -> None:
        self._bandit = bandit
        self._arm = pasts.arm
        self._seen = pasts
        self._rng = rng
        self.round = round_
        self.arm_count = bandit.arms
        self.remaining = bandit.schedule.remaining(round_)
        self.pulls = pasts.pulls.astype(np.int64)
        self.totals = pasts.totals.astype(np.int64 if bandit.outcome.has_states else float)

    @property
    def rng(self) -> np.random.Generator:
        if self._rng is None:
            raise _NeedsDraws
        return self._rng

    def _require_successes(self, name: str) -> None:
        if not self._bandit.outcome.has_states:
            raise ValueError(
                f"policies: Gaussian arms have no {name}; use totals, posterior_mean, "
                "posterior_sd and noise"
            )

    @cached_property
    def successes(self) -> np.ndarray:
        self._require_successes("successes")
        return self.totals

    @cached_property
    def noise(self) -> np.ndarray:
        """The standard deviation of an outcome. For successes it is ½, the most that it can be."""
        if self._bandit.outcome.has_states:
            return np.full(self._arm.shape, 0.5)
        return self._bandit.priors[self._arm, NOISE]

    @cached_property
    def failures(self) -> np.ndarray:
        return self.pulls - self.successes

    @cached_property
    def pending(self) -> np.ndarray:
        """The pulls whose outcomes are still to come. Only batches have any."""
        return self.pulls - self._seen.pulls

    @cached_property
    def _beliefs(self) -> np.ndarray:
        bandit = self._bandit
        arm, pulls, _, weighted = self._seen
        return bandit.outcome.beliefs(bandit.priors[arm], bandit.evidence_of(arm, pulls), weighted)

    @cached_property
    def alpha(self) -> np.ndarray:
        self._require_successes("alpha")
        return self._beliefs[..., 0].copy()

    @cached_property
    def beta(self) -> np.ndarray:
        self._require_successes("beta")
        return self._beliefs[..., 1].copy()

    @cached_property
    def posterior_mean(self) -> np.ndarray:
        return self._bandit.outcome.means_of(self._beliefs)

    @cached_property
    def posterior_sd(self) -> np.ndarray:
        return self._bandit.outcome.deviations_of(self._beliefs)

    @cached_property
    def next_payout(self) -> np.ndarray:
        """f(n + 1)."""
        return self._bandit.trends[self._arm, self.pulls // self._bandit.spacing]

    @cached_property
    def payout_ahead(self) -> np.ndarray:
        """F(n + remaining) − F(n)."""
        now = (self._arm, self.pulls)
        end = (self._arm, self.pulls + self.remaining)
        sums = self._bandit.cumulative
        errors = self._bandit.cumulative_error
        return np.maximum(0, (sums[end] - sums[now]) + (errors[end] - errors[now]))


class _ArmStatesInBatches(ArmStates):
    """The pulls count those made, and the totals are scaled up to them at the rate seen.

    So a bound narrows as an arm gets parts of a batch. The beliefs rest on what was seen alone.
    """

    def __init__(
        self, bandit: Bandit, turn: Turn, given: np.ndarray, rng: np.random.Generator, *, flat: bool
    ) -> None:
        seen = _Pasts.by_arm(turn.seen.copy(), turn.totals.copy(), turn.weighted.copy())
        super().__init__(bandit, turn.round, seen.flat() if flat else seen, rng)
        made = turn.made + given
        pooled = turn.totals.sum(axis=1) / np.maximum(turn.seen.sum(axis=1), 1)
        rates = np.where(turn.seen > 0, turn.totals / np.maximum(turn.seen, 1), pooled[:, None])
        self.round = int(made[0].sum()) + 1
        self.remaining = turn.remaining - int(given[0].sum())
        self.pulls = made.reshape(self._arm.shape)
        self.totals = (rates * made).reshape(self._arm.shape)

    @cached_property
    def payout_ahead(self) -> np.ndarray:
        sums = partial(self._bandit.trend_sums_of, self._arm)
        return np.maximum(0, sums(self.pulls + self.remaining) - sums(self.pulls))


ScoreFunction = Callable[[ArmStates], Any]


@runtime_checkable
class Learner(Protocol):
    """Each cohort of runs gets a copy of its own. Arrays are [run, arm] or [run].

    To play in batches it also needs `observe_batch(pulls, rewards)`, which is told before each
    split of the pulls [run, arm] whose outcomes have just come, and of what those paid in all.
    """

    def start(self, arms: ArmStates) -> None: ...

    def score(self, arms: ArmStates) -> Any: ...

    def observe(self, pulled: np.ndarray, rewards: np.ndarray) -> None: ...


def _checked(name: str, score: ScoreFunction, arms: ArmStates) -> np.ndarray:
    """A user's scores. NaN, as from s/n, puts an untried arm first."""
    shape = arms.pulls.shape
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.asarray(score(arms), dtype=float)
    if scores.shape not in ((), shape):
        raise ValueError(f"policies: {name} must return one score for each of arms.pulls")
    undefined = np.broadcast_to(np.isnan(scores), shape)
    if (undefined & (arms.pulls > 0)).any():
        raise ValueError(f"policies: {name} scores a tried arm NaN in round {arms.round}")
    return np.ascontiguousarray(np.where(undefined, np.inf, scores))


def _in_parts(
    name: str, score: ScoreFunction, turn: Turn, states: Callable[[np.ndarray], ArmStates]
) -> np.ndarray:
    """[run, arm]: each part of a batch goes to the highest score, after the pulls given so far."""
    given = np.zeros_like(turn.made)
    for part in range(splits.part_count.py_func(turn.free, given.shape[1])):
        scores = _checked(name, score, states(given)).reshape(given.shape)
        splits.give_part(turn, part, split_ties(scores), given)
    return given


def _one_split(bandit: Bandit) -> Work:
    return rates.LEARNER_SCORE * (bandit.arms * splitting.part_count(bandit))


def _own_draws(runs: RunStates) -> np.random.Generator:
    return np.random.default_rng((runs.seed, runs.first))


@dataclass(frozen=True, kw_only=True)
class FunctionPolicy(Policy):
    score: ScoreFunction

    def why_not_by_state(self, bandit: Bandit) -> str:
        """Tries the function on random states, to see whether it draws."""
        generator = np.random.default_rng(0)
        rounds = np.geomspace(1, bandit.horizon, _PROBED_ROUNDS).round().astype(int)
        for round_ in np.unique(rounds).tolist():
            pulls = generator.integers(round_, size=_PROBED_STATES)
            arm = generator.integers(bandit.arms, size=_PROBED_STATES)
            totals = generator.integers(pulls + 1)
            pasts = _Pasts(arm, pulls, totals, weighted=totals)
            if self.repeatable_scores(bandit, round_, pasts) is None:
                return f"{self.name} draws random numbers"
        return ""

    def by_state(self, bandit: Bandit) -> Chooser:
        return _ByFunction(bandit=bandit, policy=self, reach=rates.REACH_BOUNDS)

    def in_runs(self, bandit: Bandit) -> Chooser:
        """Every run is scored by itself, so any draws are its own."""

        def start(runs: RunStates, _control: Control) -> Agent:
            rng = _own_draws(runs)

            def chances(round_: int) -> np.ndarray:
                arms = ArmStates(bandit, round_, _Pasts.of_runs(runs).flat(), rng)
                return split_ties(_checked(self.name, self.score, arms).reshape(-1, bandit.arms))

            return chances

        return ByAgents(bandit=bandit, start=start, one_choice=rates.PLAIN_SCORE * bandit.arms)

    def in_batches(self, bandit: Bandit) -> Chooser:
        def split(rng: np.random.Generator, turn: Turn) -> np.ndarray:
            states = partial(_ArmStatesInBatches, bandit, turn, rng=rng, flat=True)
            return _in_parts(self.name, self.score, turn, states)

        return BySplits(
            bandit=bandit, start=lambda rng: partial(split, rng), one_split=_one_split(bandit)
        )

    def repeatable_scores(self, bandit: Bandit, round_: int, pasts: _Pasts) -> np.ndarray | None:
        """The scores, if asking twice gives the same."""
        try:
            once = _checked(self.name, self.score, ArmStates(bandit, round_, pasts))
            again = _checked(self.name, self.score, ArmStates(bandit, round_, pasts))
        except _NeedsDraws:
            return None
        return once if np.array_equal(once, again) else None


@dataclass(frozen=True, kw_only=True)
class _ByFunction(ByArmScores):
    policy: FunctionPolicy

    def scores(self, states: States) -> np.ndarray:
        pasts = _Pasts.by_arm(states.pulls, states.successes, states.successes).flat()
        return self._certain(states.round, pasts).reshape(states.pulls.shape)

    def table(self, round_: int, arms: np.ndarray) -> np.ndarray:
        size = triangle_size(round_)
        listed_rounds = _ROUNDS_A_TRIANGLE * math.ceil(round_ / _ROUNDS_A_TRIANGLE)
        counts = _triangle(min(self.bandit.horizon, listed_rounds))[:, :size]
        pulls, totals = np.tile(counts, arms.size)
        pasts = _Pasts(arms.repeat(size), pulls, totals, weighted=totals)
        return self._certain(round_, pasts).reshape(arms.size, size)

    def _certain(self, round_: int, pasts: _Pasts) -> np.ndarray:
        scores = self.policy.repeatable_scores(self.bandit, round_, pasts)
        if scores is None:
            raise ValueError(
                f"method: {self.policy.name} draws random numbers in round {round_}; "
                "choose 'simulate'"
            )
        return scores


@lru_cache(maxsize=2)
def _triangle(rounds: int) -> np.ndarray:
    """[pulls or successes, triangle]."""
    return np.array(np.tril_indices(rounds))


@dataclass(frozen=True, kw_only=True)
class LearnerPolicy(Policy):
    learner: Learner

    def why_not_by_state(self, bandit: Bandit) -> str:
        return f"{self.name} keeps a memory"

    def in_runs(self, bandit: Bandit) -> Chooser:
        def start(runs: RunStates, _control: Control) -> Agent:
            learner = deepcopy(self.learner)
            rng = _own_draws(runs)

            def chances(round_: int) -> np.ndarray:
                arms = ArmStates(bandit, round_, _Pasts.of_runs(runs), rng)
                if round_ == 1:
                    learner.start(arms)
                else:
                    learner.observe(runs.pulled.astype(np.int64), runs.paid.copy())
                return split_ties(_checked(self.name, learner.score, arms))

            return chances

        return ByAgents(bandit=bandit, start=start, one_choice=rates.LEARNER_SCORE * bandit.arms)

    def why_not_in_batches(self, bandit: Bandit) -> str:
        if hasattr(self.learner, "observe_batch"):
            return ""
        return f"{self.name} observes one pull at a time, and has no method observe_batch"

    def in_batches(self, bandit: Bandit) -> Chooser:
        def start(rng: np.random.Generator) -> Splitter:
            learner: Any = deepcopy(self.learner)
            told: tuple[np.ndarray, np.ndarray] | None = None  # the pulls so far, and their pay

            def split(turn: Turn) -> np.ndarray:
                nonlocal told
                states = partial(_ArmStatesInBatches, bandit, turn, rng=rng, flat=False)
                if told is None:
                    learner.start(states(np.zeros_like(turn.made)))
                    told = np.zeros_like(turn.seen), np.zeros_like(turn.received)
                if (turn.seen > told[0]).any():
                    learner.observe_batch(turn.seen - told[0], turn.received - told[1])
                    told = turn.seen.copy(), turn.received.copy()
                return _in_parts(self.name, learner.score, turn, states)

            return split

        return BySplits(bandit=bandit, start=start, one_split=_one_split(bandit))
