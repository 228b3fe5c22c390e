"""Policies whose score the kernels know: by the counts, or by the history of rewards."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trendbandits.choosers import ByScore, BySplits
from trendbandits.kernels import run_scores, simulation
from trendbandits.kernels.scores import Score
from trendbandits.model.bandit import Bandit
from trendbandits.policies import splitting
from trendbandits.policies.base import BuiltIn, Explanation, Policy, Position
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control

DefineScore = Callable[[Policy, Bandit], Score]  # from the policy's settings


@dataclass(frozen=True, kw_only=True)
class CountsPolicy(BuiltIn):
    """Scores each arm by its pulls and the total of their outcomes."""

    define: DefineScore
    reach: float = rates.REACH_BOUNDS
    symmetric: bool = True  # false if the score depends on the arm's number
    shows_scores: bool = True  # false if they only encode an order of play, and explain nothing

    def suited_to(self, bandit: Bandit) -> Self:
        if bandit.outcome.has_states:
            return self
        return replace(self, help=self.help.replace("success rate", "mean reward"))

    def by_state(self, bandit: Bandit) -> ByScore:
        score = self.define(self, bandit)
        return ByScore(bandit=bandit, score=score, reach=self.reach, symmetric=self.symmetric)

    def in_runs(self, bandit: Bandit) -> ByScore:
        return self.by_state(bandit)

    def in_batches(self, bandit: Bandit) -> BySplits:
        singly = self.by_state(bandit)
        return splitting.by_score(bandit, singly.score, singly.one_score)

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        chooser = self.by_state(bandit)
        now = position.as_state(bandit.schedule)
        scores = chooser.scores(now)
        chances = chooser.chances(scores.copy(), now.round)
        return Explanation(chances[0], scores[0] if self.shows_scores else None)


@dataclass(frozen=True, kw_only=True)
class HistoryPolicy(BuiltIn):
    """Scores each arm by its rewards, in their order."""

    define: DefineScore

    def why_not_by_state(self, bandit: Bandit) -> str:
        return f"{self.title} chooses by the order of the rewards, not by counts"

    def in_runs(self, bandit: Bandit) -> ByScore:
        return ByScore(bandit=bandit, score=self.define(self, bandit))

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        chooser = self.in_runs(bandit)
        scorer = run_scores.new_scorer(chooser.score, chooser.tables)
        unknown_means = np.zeros((1, bandit.arms))
        run = position.as_runs(seed=0, means=unknown_means, history_rounds=bandit.horizon)
        scores = simulation.scores_now(scorer, run, bandit.schedule.round_after(position.pulls))
        return Explanation.highest(scores[:, 0])
