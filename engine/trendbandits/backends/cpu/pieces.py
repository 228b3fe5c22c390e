"""How the CPU cuts a simulation's cohorts into the pieces that its threads play."""

import math
from typing import NamedTuple

from trendbandits.backends import cohorts
from trendbandits.backends.jobs import Simulating
from trendbandits.choosers import ByPlans, ByScore
from trendbandits.kernels import scores

_HISTORY_BYTES = 64e6  # of the runs that one thread plays
_SCORES_A_PIECE = 4e6  # fewer do not repay a thread
_MOST_PIECES = 16
_SECONDS_A_BATCH = 0.02  # of a piece's splits, after which Cancel is heard
_MOST_CELLS_IN_BATCHES = 1 << 14  # runs × arms, for each of which a policy may hold many draws
_FEWEST_RUNS = 128
_FEWEST_RUNS_WITH_A_MEMO = 8192  # since only a piece's own runs share their KL bounds


class Piece(NamedTuple):
    """The runs that one thread plays."""

    runs: range
    cohort: range


def pieces(job: Simulating) -> list[Piece]:
    """The cuts ignore the number of threads, so that sums round alike on every machine."""
    whole = cohorts.cohorts(job)
    number = _pieces_a_cohort(job, whole)
    return [Piece(runs, cohort) for cohort in whole for runs in cohorts.split(cohort, number)]


def _pieces_a_cohort(job: Simulating, whole: list[range]) -> int:
    chooser = job.chooser
    if job.bandit.schedule.in_batches:
        return _pieces_in_batches(job, runs=len(whole[-1]))
    if isinstance(chooser, ByPlans):  # even one of its runs repays a thread
        return max(1, min(_MOST_PIECES, max(2, job.runs // _FEWEST_RUNS)) // len(whole))
    if not isinstance(chooser, ByScore) or chooser.score.code == scores.SERIAL_DRAW:
        return 1  # the draws of such policies may run through the whole cohort
    runs = len(whole[-1])
    fewest = _FEWEST_RUNS_WITH_A_MEMO if chooser.score.code == scores.KL else _FEWEST_RUNS
    most_in_all = max(2, min(_MOST_PIECES, job.runs // fewest))
    worthwhile = runs * job.bandit.arms * job.bandit.horizon / _SCORES_A_PIECE
    for_speed = int(min(worthwhile, most_in_all / len(whole)))
    for_memory = int(runs * cohorts.history_bytes(job) / _HISTORY_BYTES)
    return max(1, for_speed, for_memory)


def _pieces_in_batches(job: Simulating, runs: int) -> int:
    for_cancel = (job.chooser.effort.in_a_run * runs).seconds() / _SECONDS_A_BATCH
    for_memory = runs * cohorts.history_bytes(job) / _HISTORY_BYTES
    return math.ceil(max(for_cancel, for_memory, runs * job.bandit.arms / _MOST_CELLS_IN_BATCHES))
