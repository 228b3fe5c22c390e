"""A game and its moves. Its draws are those of run 0 of a simulation with the same seed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Self

import numpy as np

from trendbandits.data.log import write_log
from trendbandits.evaluation.environment import Environment
from trendbandits.kernels.draws import run_keys, uniforms
from trendbandits.model.bandit import Bandit, kinds_of
from trendbandits.model.problem import Problem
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
        environment = Environment.of(problem, means, true_trends)
        hidden = environment.draw_means(seed, 1)[0].copy()
        if means is not None:
            kinds = np.array(
                kinds_of(zip(environment.assumed.kinds, environment.paying.kinds, strict=True))
            )
            generator = np.random.default_rng(seed)
            for kind in np.unique(kinds):
                hidden[kinds == kind] = generator.permutation(hidden[kinds == kind])
        return cls(environment.assumed, environment.paying, hidden, seed)

    def with_moves(self, moves: Iterable[int]) -> Self:
        """The same draws, played this way from the start."""
        moves, (arms, horizon) = tuple(moves), self.assumed.payouts.shape
        if len(moves) > horizon:
            raise ValueError(f"moves: {len(moves):,} pulls do not fit in {horizon:,} rounds")
        if strays := [arm for arm in moves if not 0 <= arm < arms]:
            raise ValueError(f"moves: there is no arm {strays[0] + 1}")
        return replace(self, moves=moves)

    @cached_property
    def key(self) -> bytes:
        """Equal for equal games, and small, since a cache keeps one for each position."""
        design = self.assumed.key, self.paying.key, self.means.tobytes()
        position = repr((self.assumed.payouts.shape, self.seed, self.moves)).encode()
        return sha256(b"".join([position, *design])).digest()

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
        draws = uniforms(run_keys(self.seed, 0, 1)[0], *self._places)
        scales = self.paying.payouts[self._places] if self.paying.on_chance else 1
        return draws < self.means[self._places[0]] * scales

    @cached_property
    def paid(self) -> np.ndarray:
        """[round]."""
        return self.outcomes * (1.0 if self.paying.on_chance else self.paying.payouts[self._places])

    @property
    def position(self) -> Position:
        return Position(self.pulls[-1], self.successes[-1], self._places[0], self.paid)

    @property
    def score(self) -> float:
        return float(self.paid.sum())

    @property
    def reward(self) -> float:
        """The sum of μ·f over the pulls: the score without the luck of the outcomes."""
        return float(self.means[self._places[0]] @ self.paying.payouts[self._places])

    @cached_property
    def ahead(self) -> Bandit:
        """What is left, as the players see it. Its priors are their posteriors."""
        return self.assumed.after(self.successes[-1], self.pulls[-1] - self.successes[-1])

    def log(self) -> str:
        return write_log(zip(self.moves, self.outcomes.tolist(), strict=True), self.paid.tolist())

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        """For each round, the arm and how often it had been pulled before."""
        arms = np.array(self.moves, dtype=int)
        return arms, self.pulls[np.arange(arms.size), arms].astype(int)

    def _tally(self, amounts: np.ndarray | int) -> np.ndarray:
        steps = np.zeros((len(self.moves) + 1, self.assumed.arms), np.int32)
        steps[np.arange(1, len(steps)), np.array(self.moves, dtype=int)] = amounts
        return steps.cumsum(axis=0, dtype=np.int32)
