"""How simulated runs are cut into cohorts, on any device.

The runs of a cohort share one table of their oracles' rewards, and one sequence of Thompson
sampling's draws. So seeds keep their numbers only while these cuts stay as they are.
"""

import math
from itertools import pairwise

from trendbandits.backends.jobs import Simulating
from trendbandits.kernels import histories

_CELLS_FOR_TWO = 2000  # runs × arms
_MOST_CELLS = 1 << 17  # runs × arms
_MOST_ORACLE_CELLS = 1 << 23  # runs × rounds


def cohorts(job: Simulating) -> list[range]:
    rounds = len(job.bandit.schedule.rounds)
    cells = job.runs * job.bandit.arms
    number = max(2 if cells >= _CELLS_FOR_TWO else 1, math.ceil(cells / _MOST_CELLS))
    if job.environment.means_are_drawn:
        number = max(number, math.ceil(job.runs * rounds / _MOST_ORACLE_CELLS))
    return split(range(job.runs), number)


def split(runs: range, number: int) -> list[range]:
    """At most so many ranges of about equal length. None is empty."""
    cuts = {runs.start + len(runs) * part // number for part in range(number + 1)}
    return [range(start, stop) for start, stop in pairwise(sorted(cuts))]


def history_bytes(job: Simulating) -> float:
    """The memory of one run's history, or in batches of the outcomes that are on their way."""
    schedule = job.bandit.schedule
    if schedule.in_batches:
        one_arm = 24.0 if job.bandit.outcome.has_states else 40.0
        return one_arm * job.bandit.arms * (2 + min(schedule.delay, len(schedule.rounds)))
    if not job.chooser.remembers:
        return 0.0
    return histories.bytes_a_run(job.bandit.arms, job.bandit.horizon)


def means_bytes(job: Simulating) -> float:
    """The memory of all runs' means. Fixed ones are stored once."""
    return 8.0 * job.runs * job.bandit.arms if job.environment.means_are_drawn else 0.0
