"""`discounted-gittins`: the classical index policy, which discounts a future without end."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from trendbandits.choosers import ByRules, Chooser, Effort, Rule, Rules
from trendbandits.kernels.jit import triangle, triangle_size
from trendbandits.kernels.ties import split_ties
from trendbandits.model.bandit import Bandit, States, kinds_of
from trendbandits.model.problem import Arm
from trendbandits.policies.base import Basis, BuiltIn, Explanation, Parameter, Position
from trendbandits.runtime import cache, limits, rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import NO_WORK, Work
from trendbandits.solver.lookahead import ACCURACY, Lookahead


class _KnownIndices(NamedTuple):
    by_state: np.ndarray  # [triangle], NaN until found
    nbytes: int


class Discounted(BuiltIn):
    needs_states = True

    def out_of_reach(self, bandit: Bandit) -> str:
        if bandit.horizon > limits.MAX_GITTINS_HORIZON:
            return f"{self.title} reaches {limits.MAX_GITTINS_HORIZON:,} rounds"
        if any(ahead.error() > ACCURACY for ahead in self._lookaheads(bandit)):
            return f"{self.title} cannot look far enough past so many rounds at this discount"
        return ""

    def by_state(self, bandit: Bandit) -> Chooser:
        by_arm = self._lookaheads(bandit)
        distinct = dict.fromkeys(by_arm)
        one_choice = sum((ahead.one_index for ahead in by_arm), NO_WORK)
        one_of_each = sum((ahead.one_index for ahead in distinct), NO_WORK)
        all_indices = one_of_each * triangle_size(bandit.horizon)
        # Arms that are alike within the horizon can differ beyond it, and this policy sees that.
        futures = kinds_of(ahead.trend.tobytes() for ahead in by_arm)
        return ByRules(
            bandit=bandit,
            prepare=partial(_rules, by_arm),
            preparing=sum((ahead.preparing for ahead in distinct), NO_WORK),
            choosing=Effort(one_choice, in_a_walk=one_choice, all_scores=all_indices),
            reach=rates.REACH_BAYESIAN,
            symmetric=kinds_of(zip(bandit.kinds, futures, strict=True)) == bandit.kinds,
        )

    def in_runs(self, bandit: Bandit) -> Chooser:
        return self.by_state(bandit)

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        indices = [
            ahead.index(int(position.pulls[arm]), int(position.totals[arm]), control.silent())
            for arm, ahead in enumerate(self._lookaheads(bandit))
        ]
        return Explanation.highest(np.array(indices))

    def explaining_work(self, bandit: Bandit, position: Position) -> Work:
        by_arm = self._lookaheads(bandit)
        if any(ahead.error() > ACCURACY for ahead in by_arm):
            raise ValueError(self.out_of_reach(bandit))
        preparing = sum((ahead.preparing for ahead in set(by_arm)), NO_WORK)
        return sum((ahead.one_index for ahead in by_arm), preparing)

    def _lookaheads(self, bandit: Bandit) -> list[Lookahead]:
        """By arm. Equal arms share one, and with it its tables."""
        arms = [
            Arm(trend, tuple(prior))
            for trend, prior in zip(bandit.endless_trends, bandit.priors.tolist(), strict=True)
        ]
        distinct = {
            arm: Lookahead(
                arm,
                most_pulls=bandit.horizon - 1,
                discount=self.setting("discount"),
                trend_scales="chance" if bandit.on_chance else "payout",
            )
            for arm in arms
        }
        return [distinct[arm] for arm in arms]


def _rules(by_arm: list[Lookahead], control: Control) -> Rules:
    """One rule for all rounds. It finds an index when play first comes to its state."""
    known = {ahead: _known_indices(ahead, control) for ahead in by_arm}
    tables = [known[ahead] for ahead in by_arm]

    def indices(arm: int, pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
        table = tables[arm]
        places = triangle.py_func(pulls, successes)
        unknown = np.flatnonzero(np.isnan(table[places]))
        if unknown.size:
            new_places, first = np.unique(places[unknown], return_index=True)
            new = unknown[first]
            table[new_places] = by_arm[arm].indices(pulls[new], successes[new], control.silent())
        return table[places]

    def choose(states: States) -> np.ndarray:
        scores = np.empty(states.pulls.shape)
        for arm in range(len(by_arm)):
            scores[:, arm] = indices(arm, states.pulls[:, arm], states.successes[:, arm])
        return split_ties(scores)

    return lambda _round: Rule(choose)


def _known_indices(ahead: Lookahead, control: Control) -> np.ndarray:
    """Jobs share this table. Two that fill in one place at once write the same number."""

    def none_found() -> _KnownIndices:
        table = np.full(triangle_size(ahead.most_pulls + 1), np.nan)
        return _KnownIndices(table, table.nbytes)

    # The key is a copy, so that the cache does not keep the arrays that the original has made.
    return cache.shared(("discounted indices", replace(ahead)), none_found, control).by_state


DISCOUNTED_GITTINS = Discounted(
    "discounted-gittins",
    "Discounted Gittins",
    "The textbook's index: each pull counts for γ times the one before, and the game never ends. "
    "It follows the trend, but does not know when the rounds run out.",
    basis=Basis("index: best discounted reward per pull", "index"),
    parameters=(
        Parameter(
            "discount",
            symbol="γ",
            label="Discount",
            value=0.9,
            low=0.01,
            high=0.995,
            usual=(0.5, 0.98),
        ),
    ),
)
