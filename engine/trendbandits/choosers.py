"""How a policy chooses on one bandit, in terms that name no device.

A policy returns one of these, and a back end turns it into tables and kernels of its own. All but
`ByPlans` and `ByAgents` choose by the state, and so serve exact walks as well as runs; `ByScore`
does if its score goes by the counts.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from trendbandits.kernels import gittins, outcomes, scores
from trendbandits.kernels.batch_runs import Turn
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.runs import RunStates
from trendbandits.kernels.scores import Score
from trendbandits.kernels.ties import split_ties
from trendbandits.kernels.tree_runs import Knowledge
from trendbandits.model.bandit import Bandit, States
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import NO_WORK, Work, lesser


class Rule(NamedTuple):
    """One round's decision rule on the host. It is safe to share among threads."""

    choose: Callable[[States], np.ndarray]  # [state, arm], each row adding up to 1
    cut: Callable[[Stretches], Stretches] | None = None  # rows, wherever the choice may change


Rules = Callable[[int], Rule]  # by round
# Follows some runs, and gives their chances [run, arm] in each round in turn.
Agent = Callable[[int], np.ndarray]
# The same in batches: it gives each round's free pulls [run, arm], as whole numbers.
Splitter = Callable[[Turn], np.ndarray]


class Effort(NamedTuple):
    """The work of a policy's choices on the CPU."""

    in_a_run: Work  # of one choice
    in_a_walk: Work = NO_WORK  # the same in an exact walk, where most states are late ones
    all_scores: Work | None = None  # of every state of single arms, if choices can share those

    def for_states(self, states: float) -> Work:
        """The work of choosing in so many states of an exact walk."""
        return self.or_all_scores(self.in_a_walk * states)

    def or_all_scores(self, work: Work, times: int = 1) -> Work:
        """`work`, unless finding all scores so many times over is less."""
        return work if self.all_scores is None else lesser(work, self.all_scores * times)


@dataclass(frozen=True, kw_only=True)
class Chooser:
    bandit: Bandit  # as the policy sees it
    reach: float = rates.REACH_BAYESIAN  # the rough share of two arms' states that it reaches
    symmetric: bool = True  # whether it treats exchangeable arms alike, so that states can fold

    by_rows: ClassVar[bool] = False  # whether the CPU can cut rows into stretches of one choice

    @property
    def effort(self) -> Effort:
        raise NotImplementedError

    @property
    def remembers(self) -> bool:
        """Whether its runs need their `histories`."""
        return False


@dataclass(frozen=True, kw_only=True)
class ByOptimum(Chooser):
    """Pulls the best arms of the exact solution."""

    by_rows = True

    @property
    def effort(self) -> Effort:
        return Effort(
            in_a_run=rates.BEST_ARMS_LOOK_UP * self.bandit.arms,
            in_a_walk=rates.BEST_ARMS_LOOK_UP_IN_ORDER * self.bandit.arms,
        )


@dataclass(frozen=True, kw_only=True)
class ByIndex(Chooser):
    """Pulls the highest FH-Gittins index."""

    by_rows = True

    @property
    def effort(self) -> Effort:
        one_choice = rates.INDEX_LOOK_UP * self.bandit.arms
        return Effort(in_a_run=one_choice, in_a_walk=one_choice)


@dataclass(frozen=True, kw_only=True)
class ByArmScores(Chooser):
    """Scores each arm by its own past, and pulls the highest."""

    by_rows = True

    def scores(self, states: States) -> np.ndarray:
        """[state, arm]."""
        raise NotImplementedError

    def table(self, round_: int, arms: np.ndarray) -> np.ndarray:
        """[place in `arms`, triangle]: the score of every state that those arms can be in."""
        raise NotImplementedError

    def chances(self, arm_scores: np.ndarray, round_: int) -> np.ndarray:
        """[state, arm]: the chance of each pull. The scores are overwritten."""
        return split_ties(arm_scores)

    @property
    def one_score(self) -> Work:
        return rates.PLAIN_SCORE

    @property
    def effort(self) -> Effort:
        one_choice = self.one_score * self.bandit.arms
        all_scores = self.one_score * arm_states(self.bandit)
        return Effort(in_a_run=one_choice, in_a_walk=one_choice, all_scores=all_scores)


@dataclass(frozen=True, kw_only=True)
class ByScore(ByArmScores):
    """By a score that the kernels know, so that they can play whole runs of it."""

    score: Score

    @property
    def by_counts(self) -> bool:
        return self.score.code not in scores.BY_DRAWS + scores.BY_HISTORY

    @property
    def remembers(self) -> bool:
        return self.score.code in scores.BY_HISTORY

    @cached_property
    def tables(self) -> outcomes.ArmTables:
        return outcomes.known(self.bandit)

    def scores(self, states: States) -> np.ndarray:
        round_, pulls, successes = states
        return scores.in_states(self.score, self.tables, round_, pulls, successes)

    def table(self, round_: int, arms: np.ndarray) -> np.ndarray:
        return scores.table(self.score, self.tables, round_, arms)

    def chances(self, arm_scores: np.ndarray, round_: int) -> np.ndarray:
        exploration = scores.exploration.py_func(self.score, round_, self.bandit.arms)
        chances = split_ties(arm_scores)
        if exploration == 0:
            return chances
        return (1 - exploration) * chances + exploration / self.bandit.arms

    @property
    def one_score(self) -> Work:
        code = self.score.code
        if code in scores.BY_DRAWS:
            return rates.POSTERIOR_DRAW
        if code == scores.RAW:
            pulls = self.bandit.horizon / self.bandit.arms
            return rates.WINDOW * (1 + math.log1p(pulls))  # about as many as its hull has corners
        if code in scores.BY_HISTORY:
            return rates.WINDOW
        if code == scores.KL:
            return rates.KL_SCORE
        if self.score.weight == scores.PAYOUT_AHEAD:
            return rates.SCORE_AHEAD
        return rates.PLAIN_SCORE


@dataclass(frozen=True, kw_only=True)
class ByRules(Chooser):
    """By rules that the policy makes itself, on the host."""

    prepare: Callable[[Control], Rules]
    choosing: Effort
    preparing: Work = NO_WORK

    @property
    def effort(self) -> Effort:
        return self.choosing


@dataclass(frozen=True, kw_only=True)
class ByPlans(Chooser):
    """Gives the arm whose tree promises most a stint of pulls. Whole runs stay in one kernel."""

    knowledge: Knowledge
    one_run: Work  # of all its plans

    @property
    def effort(self) -> Effort:
        return Effort(in_a_run=self.one_run * (1 / self.bandit.horizon))


@dataclass(frozen=True, kw_only=True)
class ByAgents(Chooser):
    """By an agent that follows the runs round by round, and may draw or keep a memory."""

    start: Callable[[RunStates, Control], Agent]
    one_choice: Work

    @property
    def effort(self) -> Effort:
        return Effort(in_a_run=self.one_choice)


@dataclass(frozen=True, kw_only=True)
class BySplits(Chooser):
    """Splits each batch, knowing only what its `Turn` holds."""

    start: Callable[[np.random.Generator], Splitter]  # for some runs, with draws of their own
    one_split: Work

    @property
    def effort(self) -> Effort:
        return Effort(in_a_run=self.one_split)


@dataclass(frozen=True, kw_only=True)
class ByBestSplits(Chooser):
    """Takes the best splits of the exact solution in batches."""

    symmetric: bool = False  # that solution tells all arms apart

    @property
    def effort(self) -> Effort:
        return Effort(in_a_run=rates.BEST_SPLIT_LOOK_UP)


def arm_states(bandit: Bandit) -> int:
    """How many states one arm of each kind can be in, summed over the rounds."""
    return bandit.one_of_each_kind.arms * gittins.entries(bandit.horizon)
