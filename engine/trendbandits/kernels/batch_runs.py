"""Simulated runs in batches. In a round each run makes its split's pulls, and sees older ones."""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import batch_amounts, batch_outcomes, greedy
from trendbandits.kernels.batch_amounts import Weights
from trendbandits.kernels.batch_outcomes import Luck, SpacedTables
from trendbandits.kernels.jit import inline, kernel, signed
from trendbandits.kernels.runs import GREEDY_GAIN, REGRET, REWARD, Moments, RunStates


class Turn(NamedTuple):
    """All that a policy is told when it splits a batch. Arrays are [run, arm] or [run]."""

    round: int
    free: int  # the pulls to give out, beside those that the floor has given
    remaining: int  # those, and the pulls of all later rounds
    keys: np.ndarray  # for the policy's own draws
    made: np.ndarray  # int64: the pulls so far, with the floor's of this round
    seen: np.ndarray  # int64: the first so many of those have shown their outcomes
    totals: np.ndarray  # of those outcomes
    weighted: np.ndarray  # their weighted totals
    received: np.ndarray  # what they paid


class Arrivals(NamedTuple):
    """Outcomes by [slot, run, arm]. A round's are seen when it ends, and its slot is used anew."""

    pulls: np.ndarray  # int64
    totals: np.ndarray
    received: np.ndarray
    # As in `RunStates`: unless the outcomes `are_amounts`, both are the very array `totals`.
    weighted: np.ndarray
    truly_weighted: np.ndarray
    are_amounts: bool


def new_arrivals(slots: int, runs: int, arms: int, are_amounts: bool) -> Arrivals:
    shape = (slots, runs, arms)
    totals = np.zeros(shape)
    return Arrivals(
        pulls=np.zeros(shape, np.int64),
        totals=totals,
        received=np.zeros(shape),
        weighted=np.zeros(shape) if are_amounts else totals,
        truly_weighted=np.zeros(shape) if are_amounts else totals,
        are_amounts=are_amounts,
    )


@kernel
def send(
    truth: SpacedTables,
    assumed: Weights,
    runs: RunStates,
    splits: np.ndarray,
    luck: int,
    due: Arrivals,
    slot: int,
) -> None:
    """Make the pulls [run, arm], and put their outcomes in a slot. `luck` numbers the draws."""
    for run, arm in np.ndindex(splits.shape):
        count = splits[run, arm]
        if count == 0:
            continue
        n = signed(runs.pulls[arm, run])
        mean = runs.means[arm, run]
        whose = Luck(runs.keys[run], arm, luck)
        if due.are_amounts:
            amounts = batch_amounts.draw(truth, assumed, whose, mean, n, count)
            total = paid = amounts.total
            runs.weighted[arm, run] += amounts.weighted
            runs.truly_weighted[arm, run] += amounts.truly_weighted
            due.weighted[slot, run, arm] += amounts.weighted
            due.truly_weighted[slot, run, arm] += amounts.truly_weighted
        else:
            total, paid = batch_outcomes.draw(truth, whose, mean, n, count)
        before = batch_outcomes.trend_sum(truth, arm, n)
        runs.reward[run] += mean * (batch_outcomes.trend_sum(truth, arm, n + count) - before)
        runs.pulls[arm, run] += count
        runs.totals[arm, run] += total
        if runs.received.size:
            runs.received[run] += paid
        due.pulls[slot, run, arm] += count
        due.totals[slot, run, arm] += total
        due.received[slot, run, arm] += paid


@kernel
def deliver(due: Arrivals, slot: int, known: Arrivals) -> None:
    """Empty a slot into the only slot of `known`."""
    for run, arm in np.ndindex(due.pulls[slot].shape):
        known.pulls[0, run, arm] += due.pulls[slot, run, arm]
        known.totals[0, run, arm] += due.totals[slot, run, arm]
        known.received[0, run, arm] += due.received[slot, run, arm]
        due.pulls[slot, run, arm] = 0
        due.totals[slot, run, arm] = 0
        due.received[slot, run, arm] = 0
        if due.are_amounts:
            known.weighted[0, run, arm] += due.weighted[slot, run, arm]
            known.truly_weighted[0, run, arm] += due.truly_weighted[slot, run, arm]
            due.weighted[slot, run, arm] = 0
            due.truly_weighted[slot, run, arm] = 0


@kernel
def measure(
    truth: SpacedTables,
    runs: RunStates,
    known: Arrivals,
    oracle: np.ndarray,
    moments: Moments,
    row: int,
) -> None:
    """Add up how the runs stand after a round. `oracle` is its reward, by run or for all."""
    for run in range(runs.keys.size):
        best = greedy.NO_ARM_YET
        means = 0.0
        tied = 0.0
        for arm in range(len(runs.means)):
            evidence = batch_outcomes.evidence(truth, arm, known.pulls[0, run, arm])
            rate = greedy.observed_rate(known.truly_weighted[0, run, arm], evidence)
            best, means, tied = greedy.compare(best, means, tied, rate, runs.means[arm, run])
        reward = runs.reward[run]
        _add(moments, row, signed(GREEDY_GAIN), run, means / tied)
        _add(moments, row, signed(REWARD), run, reward)
        _add(moments, row, signed(REGRET), run, oracle[min(run, oracle.size - 1)] - reward)


@inline
def _add(moments: Moments, row: int, column: int, run: int, sample: float) -> None:
    if run == 0:
        moments.origins[row, column] = sample
    away = sample - moments.origins[row, column]
    moments.sums[row, column] += away
    moments.squares[row, column] += away * away
