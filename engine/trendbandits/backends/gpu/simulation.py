"""Simulation on a card: a thread plays a whole run, with the very draws of the CPU."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from trendbandits.backends import cohorts
from trendbandits.backends.base import OracleRewards
from trendbandits.backends.gpu import choices, needs
from trendbandits.backends.gpu.card import LAUNCH_WORK
from trendbandits.backends.gpu.choices import CardPolicy, RoundTables, RunCounts, TableMaker
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.jobs import Simulating
from trendbandits.choosers import ByScore
from trendbandits.kernels import cuda, draws, histories, outcomes
from trendbandits.kernels.runs import MEASURE_COUNT, Moments, moments_columns
from trendbandits.runtime import memory, rates
from trendbandits.runtime.control import Control

_BYTES_A_SAMPLE = 8 + 8 + 1  # see `RoundSamples`
_BUSY_THREADS = 2000  # fewer runs than this leave a launch no shorter
_RUNS_A_SUMMING_THREAD = 32


class CardRuns(NamedTuple):
    """What a launch needs to go on with the runs, besides their counts."""

    keys: Any  # [run]
    all_means: Any  # [arm, run]
    reward_so_far: Any  # [run]
    history_rows: Any  # these three are the fields of `Histories`
    history_pages: Any
    cursors: Any


class RoundSamples(NamedTuple):
    """What each run did in the rounds that are not summed yet. All are [round, run]."""

    rewards: Any
    gains: Any
    arms_pulled: Any

    def from_row(self, row: int) -> "RoundSamples":
        return RoundSamples._make(array[row:] for array in self)


def play(
    job: Simulating, oracle: OracleRewards, card: CardDevice, control: Control
) -> Iterator[Moments]:
    """Groups of runs, each as large as half of the card's scratch allows."""
    preparing, running = control.split(needs.of(job).preparing_share)
    policy = choices.prepare(job.chooser, card, preparing)
    sent_a_run = rates.BYTES_A_CARD_RUN + rates.BYTES_A_CARD_RUN_CELL * job.bandit.arms
    if job.environment.means_are_drawn:
        sent_a_run += 8 * job.bandit.horizon  # its oracle's rewards
    size = int(card.scratch / 2 / (sent_a_run + cohorts.history_bytes(job)))
    size = max(1, min(job.runs, size))
    on_host = rates.HOST_COPIES_OF_CARD_RUNS * size * sent_a_run + cohorts.means_bytes(job)
    with (
        card.reserve(needs.simulation_bytes(job), job.name, running),
        memory.reserve(on_host, job.name, running),
    ):
        means = job.environment.means_of_runs(job.runs, job.seed)
        for first in range(0, job.runs, size):
            runs = range(first, min(first + size, job.runs))
            oracle_rewards = _oracle_rewards(job, oracle, runs, means)
            own_control = running.part(first / job.runs, runs.stop / job.runs)
            # The group is not named, so that its memory is free before the next is made.
            yield _Group(job, card, policy, runs, means, oracle_rewards).play(own_control)


def _oracle_rewards(
    job: Simulating, oracle: OracleRewards, runs: range, means: np.ndarray
) -> np.ndarray:
    """[round, run], or one column that serves all. `means` are those of all the job's runs."""
    parts = []
    for cohort in cohorts.cohorts(job):
        if cohort.stop <= runs.start or runs.stop <= cohort.start:
            continue
        rewards = oracle(cohort, means[cohort.start : cohort.stop])
        if not job.environment.means_are_drawn:
            return rewards
        parts.append(rewards[:, max(0, runs.start - cohort.start) : runs.stop - cohort.start])
    return np.hstack(parts)


class _Group:
    """The runs that are on the card together."""

    def __init__(
        self,
        job: Simulating,
        card: CardDevice,
        policy: CardPolicy,
        runs: range,
        means: np.ndarray,
        oracle_rewards: np.ndarray,
    ) -> None:
        self._job = job
        self._card = card
        self._size = len(runs)
        self._oracles = oracle_rewards.shape[1]
        self._final_oracle = oracle_rewards[-1].copy()
        also = [
            draws.run_keys(job.seed, runs.start, runs.stop),
            means[runs.start : runs.stop].T,
            cuda.packed(outcomes.known(job.environment.paying)),
            draws.ZIGGURATS,
            oracle_rewards,
        ]
        self._maker = TableMaker(card, job.bandit, [policy], tabulate_scores=False, also=also)
        keys, own_means, self._truth, self._ziggurats, self._oracle = self._maker.also

        arms = job.bandit.arms
        zeros = card.xp.zeros
        cells = self._size * arms
        self._counts = RunCounts(zeros(cells, np.int32), zeros(cells, np.int32), runs=self._size)
        if job.chooser.remembers:
            layout = histories.layout(self._size, arms, job.bandit.horizon)
        else:
            layout = histories.layout(runs=1, arms=arms, horizon=0)
        history = {name: zeros(shape, dtype) for name, (shape, dtype) in layout.items()}
        self._runs = CardRuns(
            keys=keys,
            all_means=own_means,
            reward_so_far=zeros(self._size),
            history_rows=history["rows"],
            history_pages=history["pages"],
            cursors=history["cursors"],
        )

    def play(self, control: Control) -> Moments:
        """Play in stints whose samples fit in the scratch, and which no watchdog would stop."""
        card = self._card
        bandit = self._job.bandit
        scores_a_run = bandit.arms * needs.plain_scores(self._job.chooser)
        work_a_round = max(self._size, _BUSY_THREADS) * scores_a_run
        fitting = card.scratch / 2 / (_BYTES_A_SAMPLE * self._size)
        length = max(1, int(min(fitting, LAUNCH_WORK / work_a_round, bandit.horizon)))
        samples = RoundSamples(
            rewards=card.xp.empty((length, self._size)),
            gains=card.xp.empty((length, self._size)),
            arms_pulled=card.xp.empty((length, self._size), np.uint8),
        )
        sums = card.xp.zeros((bandit.horizon, moments_columns(bandit.arms)))
        all_rounds = bandit.schedule.rounds
        for first in all_rounds[::length]:
            rounds = range(first, min(first + length, all_rounds.stop))
            self._play_stint(rounds, samples, control)
            self._sum_stint(rounds, samples, sums)
            card.keep_up(len(rounds) * work_a_round)
            control.report(rounds[-1] / bandit.horizon)
        cuts = bandit.arms + MEASURE_COUNT * np.arange(3)
        pulled, origins, totals, squares = np.split(card.get(sums), cuts, axis=1)
        regrets = self._final_oracle - card.get(self._runs.reward_so_far)
        return Moments(
            self._size, pulled, origins, sums=totals, squares=squares, final_regrets=regrets
        )

    def _play_stint(self, rounds: range, samples: RoundSamples, control: Control) -> None:
        if isinstance(self._job.chooser, ByScore):
            self._launch(self._maker.as_they_are(rounds.start), rounds.stop, samples)
            return
        for row, round_ in enumerate(rounds):
            tables = self._maker.for_runs(round_, self._counts)
            self._launch(tables, round_ + 1, samples.from_row(row))
            control.check()

    def _launch(self, tables: RoundTables, stop: int, samples: RoundSamples) -> None:
        self._card.launch(
            "play",
            arms=self._job.bandit.arms,
            threads=self._size,
            card_runs=self._runs,
            run_counts=self._counts,
            packed_assumed=self._maker.assumed,
            packed_truth=self._truth,
            ziggurats=self._ziggurats,
            round_tables=tables,
            stop=stop,
            round_samples=samples,
        )

    def _sum_stint(self, rounds: range, samples: RoundSamples, sums: Any) -> None:
        slices = math.ceil(self._size / (cuda.THREADS * _RUNS_A_SUMMING_THREAD))
        first_row = rounds.start - 1
        self._card.launch(
            "sum_runs",
            arms=self._job.bandit.arms,
            threads=len(rounds) * slices * cuda.THREADS,
            rewards=samples.rewards,
            gains=samples.gains,
            arms_pulled=samples.arms_pulled,
            runs=self._size,
            oracle=self._oracle[first_row * self._oracles :],
            oracles=self._oracles,
            slices=slices,
            out=sums[first_row:],
        )
