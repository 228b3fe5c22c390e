"""What the simulation's kernels keep of many runs: where each stands, and sums by round."""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import draws, greedy, histories
from trendbandits.kernels.histories import Histories

REGRET, REWARD, GREEDY_GAIN = range(3)
MEASURE_COUNT = 3


class RunStates(NamedTuple):
    seed: int
    first: int  # the number of the first run
    keys: np.ndarray  # [run], uint64, from `draws.run_keys`
    means: np.ndarray  # [arm, run]
    pulls: np.ndarray  # [arm, run], int32
    totals: np.ndarray  # [arm, run]: the sum of the outcomes seen
    # [arm, run]: the weighted totals, by the trends that the policy assumes and by the true ones.
    # Unless the runs were made `with_weights`, both are the very array `totals`.
    weighted: np.ndarray
    truly_weighted: np.ndarray
    # [arm, run]: that over its evidence, for μ_g. Only single Gaussian pulls keep it.
    estimates: np.ndarray
    reward: np.ndarray  # [run]: the sum of μ·f over the pulls so far
    pulled: np.ndarray  # [run], int32: the arm of the last pull
    paid: np.ndarray  # [run]: what that pull really paid
    received: np.ndarray  # [run]: the sum of that; empty unless someone asks
    histories: Histories  # of no runs, unless the policy needs them


class Moments(NamedTuple):
    """Some runs' results. The measures are summed less `origins`, so that squares do not cancel."""

    runs: int
    pulled: np.ndarray  # [round, arm]: how many runs pulled it
    origins: np.ndarray  # [round, measure]: the first run's
    sums: np.ndarray  # [round, measure]
    squares: np.ndarray  # [round, measure]
    final_regrets: np.ndarray  # [run]; empty until the last round is played


def new_runs(seed: int, first: int, means: np.ndarray, history_rounds: int = 0) -> RunStates:
    """Runs from number `first` on, one for each row of `means`, before their first pull."""
    runs, arms = means.shape
    totals = np.zeros((arms, runs))
    return RunStates(
        seed=seed,
        first=first,
        keys=draws.run_keys(seed, first, first + runs),
        means=np.array(means.T, order="C"),
        pulls=np.zeros((arms, runs), np.int32),
        totals=totals,
        weighted=totals,
        truly_weighted=totals,
        estimates=np.empty((0, 0)),
        reward=np.zeros(runs),
        pulled=np.zeros(runs, np.int32),
        paid=np.zeros(runs),
        received=np.empty(0),
        histories=histories.new(runs if history_rounds else 0, arms, history_rounds),
    )


def with_weights(runs: RunStates) -> RunStates:
    """New runs of Gaussian arms, whose weighted totals differ from the plain ones."""
    shape = runs.totals.shape
    return runs._replace(
        weighted=np.zeros(shape),
        truly_weighted=np.zeros(shape),
        estimates=np.full(shape, greedy.NO_EVIDENCE),
    )


def new_moments(runs: int, arms: int, horizon: int) -> Moments:
    return Moments(
        runs=runs,
        pulled=np.zeros((horizon, arms)),
        origins=np.zeros((horizon, MEASURE_COUNT)),
        sums=np.zeros((horizon, MEASURE_COUNT)),
        squares=np.zeros((horizon, MEASURE_COUNT)),
        final_regrets=np.empty(0),
    )


def moments_columns(arms: int) -> int:
    """How many numbers `Moments` holds for each round."""
    return arms + 3 * MEASURE_COUNT
