"""A game and its moves. Its draws are those of run 0 of a simulation with the same seed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Self

import numpy as np

from trendbandits.data.log import write_log
from trendbandits.kernels import outcomes
from trendbandits.kernels.draws import run_keys
from trendbandits.model.bandit import Bandit
from trendbandits.model.environment import Environment
from trendbandits.model.problem import Problem, require_single_pulls, require_successes
from trendbandits.model.trend import Trend
from trendbandits.policies.base import Position


@dataclass(frozen=True, eq=False)
class Game:
    assumed: Bandit  # what the players are told
    paying: Bandit
    means: np.ndarray
    seed: int
    moves: tuple[int, ...] = ()  # the arm pulled in each round so far

    @classmethod
    def deal(
        cls,
        problem: Problem,
        seed: int,
        means: Sequence[float] | None = None,
        true_trends: Sequence[Trend] | None = None,
    ) -> Self:
        """The seed draws the means from the priors, or shuffles `means` among like arms."""
        require_single_pulls(problem, "a game goes")
        require_successes(problem, "a game needs")
        environment = Environment.of(problem, means, true_trends)
        hidden = environment.means_of_runs(runs=1, seed=seed)[0].copy()
        if means is not None:
            kinds = np.array(replace(environment, means=None).kinds)
            generator = np.random.default_rng(seed)
            for kind in np.unique(kinds):
                hidden[kinds == kind] = generator.permutation(hidden[kinds == kind])
        return cls(environment.assumed, environment.paying, hidden, seed)

    def with_moves(self, moves: Iterable[int]) -> Self:
        """The same draws, played this way from the start."""
        moves = tuple(moves)
        horizon = self.assumed.horizon
        if len(moves) > horizon:
            raise ValueError(f"moves: {len(moves):,} pulls do not fit in {horizon:,} rounds")
        if strays := [arm for arm in moves if not 0 <= arm < self.assumed.arms]:
            raise ValueError(f"moves: there is no arm {strays[0] + 1}")
        return replace(self, moves=moves)

    @cached_property
    def key(self) -> bytes:
        """Equal for equal games, and small, since a cache keeps one for each position."""
        position = repr((self.seed, self.moves)).encode()
        design = self.assumed.key + self.paying.key + self.means.tobytes()
        return sha256(design + position).digest()

    @property
    def remaining(self) -> int:
        return self.assumed.horizon - len(self.moves)

    @cached_property
    def pulls(self) -> np.ndarray:
        """[rounds played, arm], from before the first round."""
        return self._tally(1)

    @cached_property
    def successes(self) -> np.ndarray:
        """[rounds played, arm], from before the first round."""
        return self._tally(self.outcomes)

    @cached_property
    def outcomes(self) -> np.ndarray:
        """[round]. An arm's n-th pull has one outcome, whoever makes it and whenever."""
        drawn, _ = self._drawn
        return drawn.astype(bool)

    @property
    def paid(self) -> np.ndarray:
        """[round]."""
        _, paid = self._drawn
        return paid

    @property
    def position(self) -> Position:
        return Position(self.pulls[-1], self.successes[-1], moves=self._arms, rewards=self.paid)

    @property
    def score(self) -> float:
        return float(self.paid.sum())

    @property
    def reward(self) -> float:
        """The sum of μ·f over the pulls: the score without the luck of the outcomes."""
        return float(self.means[self._arms] @ self.paying.trends[self._arms, self._earlier])

    @cached_property
    def ahead(self) -> Bandit:
        """What is left, as the players see it. Its priors are their posteriors."""
        return self.assumed.after(self.pulls[-1], totals=self.successes[-1])

    def log(self) -> str:
        return write_log(zip(self.moves, self.outcomes.tolist(), strict=True), self.paid.tolist())

    @cached_property
    def _arms(self) -> np.ndarray:
        """[round]: the moves."""
        return np.array(self.moves, dtype=int)

    @cached_property
    def _earlier(self) -> np.ndarray:
        """[round]: how often that round's arm had been pulled before."""
        return self.pulls[np.arange(len(self.moves)), self._arms].astype(int)

    @cached_property
    def _drawn(self) -> tuple[np.ndarray, np.ndarray]:
        (key,) = run_keys(self.seed, 0, 1)
        truth = outcomes.known(self.paying, self.means.tolist())
        return outcomes.of_pulls(truth, key, self._arms, self._earlier)

    def _tally(self, amounts: np.ndarray | int) -> np.ndarray:
        """[rounds played, arm]: running sums of each round's amount, by the arm pulled."""
        steps = np.zeros((len(self.moves) + 1, self.assumed.arms), np.int32)
        steps[np.arange(1, len(steps)), self._arms] = amounts
        return steps.cumsum(axis=0, dtype=np.int32)
