"""Simulation in batches on the CPU. The schedule is here: a policy gets only what has arrived."""

from collections.abc import Callable

import numpy as np

from trendbandits.backends.cpu import batch_optimum
from trendbandits.backends.jobs import Simulating
from trendbandits.choosers import ByBestSplits, BySplits, Splitter
from trendbandits.kernels import batch_amounts, batch_outcomes, batch_runs
from trendbandits.kernels.batch_amounts import Weights
from trendbandits.kernels.batch_runs import Turn
from trendbandits.kernels.simulation import Arena
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control


def prepare(job: Simulating, control: Control) -> Callable[[Arena], Callable[[range], None]]:
    """Build the tables that the chooser needs. The result sets it to play rounds in an arena."""
    chooser = job.chooser
    paying = job.environment.paying
    weights = batch_amounts.weights(job.bandit, paying)
    if isinstance(chooser, ByBestSplits):
        optimum = batch_optimum.kept(chooser.bandit, control)
        return lambda arena: _Experiments(paying, weights, arena, optimum.split).play
    assert isinstance(chooser, BySplits)

    def start(arena: Arena) -> Callable[[range], None]:
        splitter = chooser.start(np.random.default_rng((arena.runs.seed, arena.runs.first)))
        return _Experiments(paying, weights, arena, splitter).play

    return start


class _Experiments:
    """The runs of one arena, with the outcomes that they have seen and those on their way."""

    def __init__(self, paying: Bandit, weights: Weights, arena: Arena, splitter: Splitter) -> None:
        self._schedule = paying.schedule
        self._truth = batch_outcomes.of(paying)
        self._weights = weights
        self._arena = arena
        self._splitter = splitter
        self._arms, runs = arena.runs.pulls.shape
        # What is due after the last round needs only one slot, since nothing reads it.
        self._delay = min(self._schedule.delay, len(self._schedule.rounds))
        are_amounts = not paying.outcome.has_states
        self._known = batch_runs.new_arrivals(1, runs, self._arms, are_amounts)
        self._due = batch_runs.new_arrivals(self._delay + 1, runs, self._arms, are_amounts)
        if any(self._schedule.pending):
            self._send_pending(runs)

    def _send_pending(self, runs: int) -> None:
        """They come in equal parts over the first rounds, as those of earlier batches would."""
        pending = np.array(self._schedule.pending)
        parts = max(self._delay, 1)
        for part in range(parts):
            pulls = np.tile(pending * (part + 1) // parts - pending * part // parts, (runs, 1))
            self._send(pulls, luck=len(self._schedule.rounds) + 1 + part, seen_after=1 + part)
        self._arena.runs.reward[:] = 0
        self._arena.runs.received[:] = 0

    def _send(self, pulls: np.ndarray, luck: int, seen_after: int) -> None:
        slot = seen_after % (self._delay + 1)
        batch_runs.send(self._truth, self._weights, self._arena.runs, pulls, luck, self._due, slot)

    def play(self, rounds: range) -> None:
        arena = self._arena
        for round_ in rounds:
            pulls = self._split(round_)
            self._send(pulls, luck=round_, seen_after=round_ + self._delay)
            batch_runs.deliver(self._due, round_ % (self._delay + 1), self._known)
            row = round_ - 1
            arena.moments.pulled[row] = pulls.sum(axis=0)
            batch_runs.measure(
                self._truth, arena.runs, self._known, arena.oracle[row], arena.moments, row
            )

    def _split(self, round_: int) -> np.ndarray:
        """[run, arm]: the floor's pulls and the policy's."""
        runs = self._arena.runs
        least = self._schedule.least(round_, self._arms)
        free = self._schedule.free(round_, self._arms)
        if not free:
            return np.full(self._known.pulls[0].shape, least)
        turn = Turn(
            round=round_,
            free=free,
            remaining=self._schedule.remaining(round_) - least * self._arms,
            keys=runs.keys,
            made=runs.pulls.T.astype(np.int64, order="C") + least,
            seen=self._known.pulls[0],
            totals=self._known.totals[0],
            weighted=self._known.weighted[0],
            received=self._known.received[0],
        )
        return least + self._splitter(turn)
