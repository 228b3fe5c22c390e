"""One policy's results by round, from what a back end returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from trendbandits.backends.base import Sums
from trendbandits.backends.jobs import Simulating, Walking
from trendbandits.evaluation import oracle
from trendbandits.evaluation.oracle import Oracle
from trendbandits.kernels import runs
from trendbandits.kernels.runs import Moments
from trendbandits.model.bandit import even_out

_COLUMNS = {"regret": runs.REGRET, "reward": runs.REWARD, "greedy_gain": runs.GREEDY_GAIN}


@dataclass(frozen=True)
class Curves:
    method: str
    oracle: str  # how the oracle term was found
    values: dict[str, np.ndarray]
    standard_errors: dict[str, np.ndarray] = field(default_factory=dict)
    final_regrets: np.ndarray | None = None  # [run], if it is simulated


def of_walk(job: Walking, sums: Sums, best: Oracle) -> Curves:
    """A round's pull is made in the stage before it, and its μ_g is that of the stage after."""
    reward = sums.reward[:-1].cumsum()
    values = {
        "regret": np.maximum(0, best.reward - reward),
        "reward": reward,
        "greedy_gain": sums.greedy_gain[1:],
        "pulls": even_out(sums.pulled[:-1].cumsum(axis=0), job.kinds),
    }
    return Curves("exact", oracle=best.method, values=values)


def of_runs(job: Simulating, groups: Iterable[Moments], best: Oracle) -> Curves:
    """The groups are merged as they come, by Chan's formula for means and squared deviations."""
    count = 0
    rounds = len(job.bandit.schedule.rounds)
    pulled = np.zeros((rounds, job.bandit.arms))
    mean = np.zeros((rounds, runs.MEASURE_COUNT))
    deviations = np.zeros_like(mean)
    final_regrets = []
    for group in groups:
        final_regrets.append(group.final_regrets)
        away = group.origins + group.sums / group.runs - mean
        deviations += np.maximum(group.squares - group.sums**2 / group.runs, 0)
        deviations += away**2 * (count * group.runs / (count + group.runs))
        count += group.runs
        mean += away * (group.runs / count)
        pulled += group.pulled

    least = job.bandit.outcome.least_mean  # below which only rounding goes
    values = {name: np.maximum(least, mean[:, column]) for name, column in _COLUMNS.items()}
    values["regret"] = np.maximum(0, values["regret"])
    values["pulls"] = np.cumsum(pulled, axis=0, out=pulled)
    values["pulls"] /= count
    errors = np.sqrt(deviations / (count * (count - 1)))
    return Curves(
        "simulate",
        oracle=oracle.method_for_runs(job.environment, best),
        values=values,
        standard_errors={name: errors[:, column] for name, column in _COLUMNS.items()},
        final_regrets=np.concatenate(final_regrets),
    )
