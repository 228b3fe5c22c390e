"""How the policies that need no planning split a batch."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trendbandits.choosers import BySplits, Splitter
from trendbandits.kernels import batch_outcomes, scores, splits
from trendbandits.kernels.batch_runs import Turn
from trendbandits.kernels.scores import Score
from trendbandits.kernels.ties import split_ties
from trendbandits.model.bandit import Bandit
from trendbandits.model.schedule import Schedule
from trendbandits.runtime import rates
from trendbandits.runtime.work import Work


class Pace(NamedTuple):
    """How often a policy whose plans are dear plans again."""

    growth: int  # once the rounds seen have grown by one part in so many
    fewest_plans: int  # and at least so often in all

    def rounds_held(self, schedule: Schedule, round_: int) -> int:
        """The rounds that a plan made in this one is for."""
        rounds = len(schedule.rounds)
        seen = max(round_ - 1 - schedule.delay, 0)
        return min(1 + seen // self.growth, 1 + rounds // self.fewest_plans, rounds - round_ + 1)


def stateless(bandit: Bandit, splitter: Splitter, one_split: Work) -> BySplits:
    return BySplits(bandit=bandit, start=lambda _rng: splitter, one_split=one_split)


def by_shares(bandit: Bandit, shares: Callable[[Turn], np.ndarray], one_split: Work) -> BySplits:
    """In proportion to `shares` [run, arm], rounded at random."""
    return stateless(bandit, lambda turn: splits.by_shares(turn, shares(turn)), one_split)


def held(chooser: BySplits, pace: Pace) -> BySplits:
    """It splits the pulls of several rounds at once, and each of those gets the same shares."""
    schedule = chooser.bandit.schedule
    arms = chooser.bandit.arms
    spans = {}  # by the round of each plan: the rounds that it is for
    round_ = 1
    while round_ in schedule.rounds:
        spans[round_] = range(round_, round_ + pace.rounds_held(schedule, round_))
        round_ = spans[round_].stop

    def start(rng: np.random.Generator) -> Splitter:
        splitter = chooser.start(rng)
        shares = np.ones((1, arms))

        def split(turn: Turn) -> np.ndarray:
            nonlocal shares
            if turn.round in spans:
                free = sum(schedule.free(each, arms) for each in spans[turn.round])
                planned = splitter(turn._replace(free=free))
                shares = planned.astype(float)
                if free == turn.free:
                    return planned
            return splits.by_shares(turn, shares)

        return split

    one_split = chooser.one_split * (len(spans) / len(schedule.rounds))
    return replace(chooser, start=start, one_split=one_split)


def part_count(bandit: Bandit) -> int:
    return splits.part_count.py_func(bandit.schedule.batch, bandit.arms)


def by_score(bandit: Bandit, score: Score, one_score: Work) -> BySplits:
    if score.code == scores.IN_TURN:
        return stateless(bandit, _in_turn, one_split=rates.BATCH_SCORE * bandit.arms)
    if score.code == scores.COMMIT:
        return BySplits(
            bandit=bandit,
            start=lambda _rng: _committing(score.trial_pulls),
            one_split=rates.BATCH_SCORE * bandit.arms,
        )
    assumed = batch_outcomes.of(bandit)
    plain = score._replace(weight=scores.UNWEIGHTED)
    return stateless(
        bandit,
        splitter=lambda turn: splits.by_score(turn, plain, score.weight, assumed),
        one_split=(rates.BATCH_SCORE + one_score) * (bandit.arms * part_count(bandit)),
    )


def _in_turn(turn: Turn) -> np.ndarray:
    """The even split. Pulls that do not go round start where the last batch's ended."""
    arms = turn.made.shape[1]
    made = turn.made.sum(axis=1, keepdims=True)
    waiting = (np.arange(arms) - made) % arms
    return (turn.free - waiting + arms - 1) // arms


def _committing(trial_pulls: float) -> Splitter:
    """The even split until every arm's trial has been seen, and then the winner for good."""
    winners: np.ndarray | None = None

    def split(turn: Turn) -> np.ndarray:
        nonlocal winners
        if winners is None:
            if turn.seen.min() < trial_pulls:  # which is alike in all runs
                return _in_turn(turn)
            winners = splits.by_shares(turn._replace(free=1), split_ties(turn.totals / turn.seen))
        return turn.free * winners

    return split
