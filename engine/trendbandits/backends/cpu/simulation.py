"""Simulation on the CPU, with the same draws for every policy.

A pull is credited with its expected payout μ·f, which has the same mean as the real payout and less
noise. Under the priors each run's regret is taken against that run's own oracle.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trendbandits.backends.base import OracleRewards
from trendbandits.backends.cpu import batches, needs, rules
from trendbandits.backends.cpu.device import HOST
from trendbandits.backends.cpu.pieces import Piece, pieces
from trendbandits.backends.jobs import Simulating
from trendbandits.choosers import Agent, ByAgents, ByPlans, ByScore, Chooser, Rules
from trendbandits.kernels import outcomes, run_scores, simulation, tree_runs
from trendbandits.kernels.runs import RunStates, new_runs, with_weights
from trendbandits.kernels.simulation import Arena
from trendbandits.model.bandit import States
from trendbandits.runtime import rates, threads
from trendbandits.runtime.control import Control

_SECONDS_BETWEEN_CHECKS = 0.05

PlayRounds = Callable[[range], None]  # in every run of one arena


class Watch(NamedTuple):
    """A look at the runs in mid-game."""

    rounds: Sequence[int]  # after which to look
    see: Callable[[int, np.ndarray, RunStates], None]  # a round, and some runs' regrets and states


def prepare(chooser: Chooser, control: Control) -> Callable[[Arena], PlayRounds]:
    """Build the tables that the chooser needs. The result sets it to play an arena."""
    if isinstance(chooser, ByScore):
        return lambda arena: _in_the_kernel(chooser, arena)
    if isinstance(chooser, ByPlans):
        return lambda arena: _in_stints(chooser, arena)
    if isinstance(chooser, ByAgents):
        return lambda arena: _round_by_round(chooser.start(arena.runs, control), arena)
    by_round = rules.prepare(chooser, control)
    return lambda arena: _round_by_round(_following(by_round, arena.runs), arena)


def _in_the_kernel(chooser: ByScore, arena: Arena) -> PlayRounds:
    scorer = run_scores.new_scorer(chooser.score, chooser.tables)
    return lambda rounds: simulation.play(arena, scorer, rounds.start, rounds.stop)


def _in_stints(chooser: ByPlans, arena: Arena) -> PlayRounds:
    stints = tree_runs.new_stints(runs=arena.runs.keys.size, arms=chooser.bandit.arms)
    knowledge = chooser.knowledge
    return lambda rounds: tree_runs.play(arena, knowledge, stints, rounds.start, rounds.stop)


def _round_by_round(agent: Agent, arena: Arena) -> PlayRounds:
    def play_rounds(rounds: range) -> None:
        for round_ in rounds:
            simulation.advance(arena, round_, agent(round_))

    return play_rounds


def _following(by_round: Rules, runs: RunStates) -> Agent:
    def chances(round_: int) -> np.ndarray:
        successes = runs.totals.T.astype(np.int32, order="C")
        return by_round(round_).choose(States(round_, runs.pulls.T.copy(), successes))

    return chances


def play(
    job: Simulating, oracle: OracleRewards, control: Control, watch: Watch | None = None
) -> Iterator[Arena]:
    """Each piece's arena after its last round, in order."""
    preparing, running = control.split(needs.of(job).preparing_share)
    schedule = job.bandit.schedule
    if schedule.in_batches:
        start_playing = batches.prepare(job, preparing)
    else:
        start_playing = prepare(job.chooser, preparing)
    all_pieces = pieces(job)
    watched = frozenset(watch.rounds if watch else ())

    def play_piece(task: tuple[Piece, Control]) -> Arena:
        piece, own_control = task
        arena = _new_arena(job, piece, means, oracle, count_received=watch is not None)
        play_rounds = start_playing(arena)
        for rounds in _legs(job, piece, watched):
            play_rounds(rounds)
            last = rounds[-1]
            if watch and last in watched:
                watch.see(last, arena.oracle[last - 1] - arena.runs.reward, arena.runs)
            own_control.report(last / len(schedule.rounds))
        return arena

    with HOST.reserve(needs.simulation_bytes(job), job.name, running):
        means = job.environment.means_of_runs(job.runs, job.seed)
        at_once = threads.count()
        for first in range(0, len(all_pieces), at_once):
            together = all_pieces[first : first + at_once]
            part = running.part(first / len(all_pieces), (first + len(together)) / len(all_pieces))
            controls = part.side_by_side([1] * len(together))
            yield from threads.parallel(play_piece, list(zip(together, controls, strict=True)))


def _new_arena(
    job: Simulating, piece: Piece, means: np.ndarray, oracle: OracleRewards, *, count_received: bool
) -> Arena:
    """`means` are those of all the job's runs."""
    own, cohort = piece
    rewards = oracle(cohort, means[cohort.start : cohort.stop])
    if job.environment.means_are_drawn and own != cohort:
        rewards = rewards[:, own.start - cohort.start : own.stop - cohort.start].copy()
    history_rounds = job.bandit.horizon if job.chooser.remembers else 0
    runs = new_runs(job.seed, own.start, means[own.start : own.stop], history_rounds)
    if count_received:
        runs = runs._replace(received=np.zeros(len(own)))
    if not job.bandit.outcome.has_states:
        runs = with_weights(runs)
    truth = outcomes.known(job.environment.paying)
    return simulation.new_arena(truth, runs, oracle=rewards, assumed=job.bandit.trends)


def _legs(job: Simulating, piece: Piece, watched: frozenset[int]) -> list[range]:
    """The rounds in ranges, after each of which progress is told and Cancel heard."""
    rounds = job.bandit.schedule.rounds
    length = 1
    if isinstance(job.chooser, ByScore | ByPlans):
        one_pull = rates.STEPPED_CELL * job.bandit.arms + job.chooser.effort.in_a_run
        length += int(_SECONDS_BETWEEN_CHECKS / (one_pull * len(piece.runs)).seconds())
    starts = {*rounds[::length], rounds.stop} | {round_ + 1 for round_ in watched}
    return [range(start, stop) for start, stop in pairwise(sorted(starts))]
