"""How a policy's runs end: every ending with its chance, by the exact walk or from simulation."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits.backends.cpu import batch_optimum, simulation, walks
from trendbandits.backends.jobs import Simulating, Walking, WalkingInBatches
from trendbandits.evaluation import oracle
from trendbandits.evaluation.oracle import Oracle
from trendbandits.evaluation.plan import RequestPlanner
from trendbandits.evaluation.request import Request
from trendbandits.model.bandit import Kinds
from trendbandits.model.environment import Environment
from trendbandits.model.problem import Problem, outcome_of
from trendbandits.model.trend import Trend
from trendbandits.policies import AnyPolicy, find
from trendbandits.runtime import memory, rates
from trendbandits.runtime.control import Control, Progress

if TYPE_CHECKING:
    import pandas as pd


class Endings(NamedTuple):
    probability: np.ndarray  # [ending]
    regret: np.ndarray  # [ending]
    pulls: np.ndarray  # [ending, arm]
    totals: np.ndarray  # [ending, arm]: of the outcomes
    weighted: np.ndarray  # the weighted totals, by the true trends
    means: np.ndarray  # the true ones, or in a walk under the priors their expectations


class _Table(NamedTuple):
    probability: np.ndarray
    regret: np.ndarray
    counts: np.ndarray  # [ending, arm, pulls or successes]


def final_states(
    problem: Problem,
    policy: AnyPolicy,
    means: Sequence[float] | None = None,
    method: str = "auto",
    *,
    runs: int = 1000,
    seed: int = 0,
    true_trends: Trend | Sequence[Trend] | None = None,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> "pd.DataFrame":
    """A DataFrame with a row for each way in which a `policy` can end on a `problem`.

    The columns are the ending's `probability`, its `regret`, and `pulls_0`, `successes_0` and so on
    for each arm. Any statistic of the end is then a weighted sum. If the means are drawn from the
    priors, an ending does not fix the regret, so only that column's weighted mean is right. With
    Gaussian arms each row is one run, and `total_0` and so on add up each arm's rewards.

    `means`, `method`, `runs`, `seed`, `true_trends`, `progress` and `cancel` are as for `evaluate`.
    The result's `attrs["method"]` says whether it is exact or counts simulated runs.

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> ends = tb.final_states(problem, "optimal", means=(0.4, 0.6))
    >>> print(ends.probability[ends.pulls_1 > ends.pulls_0].sum().round(2))
    0.62
    """
    import pandas as pd

    request = Request(problem, means, method, runs=runs, seed=seed, true_trends=true_trends)
    control = Control(progress, cancel)
    plan = RequestPlanner(request).one(find(policy))
    job = plan.job
    arms = job.bandit.arms
    outcome = outcome_of(problem)
    best = oracle.oracle(job.environment, control.silent())
    if isinstance(job, WalkingInBatches):
        (last_states,) = deque(batch_optimum.walk(job, control), maxlen=1)
        _require_room(sum(states.probability.size for states in last_states), arms)
        table = _merged(_table(_with_regrets(job.environment, last_states, best)))
    elif isinstance(job, Walking):
        with walks.to_the_end(job, control) as last:
            _require_room(last.state_count(), arms)
            table = _told_apart(_table(walked(last, best)), job.kinds)
    elif not outcome.has_states:  # no two runs end alike
        _require_room(2 * job.runs, arms)
        table = _table(simulated(job, best, control), kind=float)
    else:
        _require_room(job.runs, arms)
        table = _merged(_table(simulated(job, best, control)))

    kinds = {"pulls": np.int64, outcome.terms.total_column: outcome.terms.total_type}
    columns = {f"{name}_{arm}": kind for arm in range(arms) for name, kind in kinds.items()}
    frame = pd.DataFrame(table.counts.reshape(-1, 2 * arms), columns=list(columns)).astype(columns)
    frame.insert(0, "probability", table.probability)
    frame.insert(1, "regret", table.regret)
    frame.attrs["method"] = plan.method
    return frame


def walked(last: walks.LastStage, best: Oracle) -> Iterator[Endings]:
    """The endings of a walk, in bundles. Each stands for its mirror images too."""
    return _with_regrets(last.job.environment, last.states(), best)


def _with_regrets(
    environment: Environment, bundles: Iterable[walks.FinalStates], best: Oracle
) -> Iterator[Endings]:
    for states in bundles:
        earned = (states.means * environment.paying.trend_sums(states.pulls)).sum(axis=1)
        regret = best.reward[-1] - earned
        if not environment.means_are_drawn:
            regret = np.maximum(regret, 0)  # of what rounding leaves
        yield Endings(
            probability=states.probability,
            regret=regret,
            pulls=states.pulls,
            totals=states.successes,
            weighted=states.successes,
            means=states.means,
        )


def simulated(
    job: Simulating, best: Oracle, control: Control, watch: simulation.Watch | None = None
) -> Iterator[Endings]:
    """The ending of every run, piece by piece."""
    for arena in simulation.play(job, oracle.for_runs(job, best, control), control, watch):
        runs = arena.runs
        yield Endings(
            probability=np.full(runs.keys.size, 1 / job.runs),
            regret=np.maximum(arena.oracle[-1] - runs.reward, 0),
            pulls=runs.pulls.T,
            totals=runs.totals.T,
            weighted=runs.truly_weighted.T,
            means=runs.means.T,
        )


def _require_room(endings: int, arms: int) -> None:
    row_bytes = 2 * 8 + 2 * 4 * arms
    memory.require(rates.ENDINGS_COPIES * endings * row_bytes, "the table of endings")


def _table(bundles: Iterable[Endings], kind: type = np.int32) -> _Table:
    probabilities = []
    regrets = []
    counts = []
    for endings in bundles:
        probabilities.append(endings.probability)
        regrets.append(endings.regret)
        counts.append(np.stack([endings.pulls, endings.totals.astype(kind)], axis=-1))
    return _Table(np.concatenate(probabilities), np.concatenate(regrets), np.concatenate(counts))


def _merged(table: _Table) -> _Table:
    """One row for each ending, in order."""
    keys = table.counts.reshape(len(table.counts), -1)
    order = np.lexsort(keys.T[::-1])
    firsts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-1).any(axis=1))
    probability = np.add.reduceat(table.probability[order], firsts)
    weighted = np.add.reduceat((table.probability * table.regret)[order], firsts)
    return _Table(probability, weighted / probability, table.counts[order[firsts]])


def _told_apart(table: _Table, kinds: Kinds) -> _Table:
    """Share each ending's chance among its mirror images.

    Each arm in turn changes places with each arm of its kind up to itself, as in a shuffle.
    """
    arms = len(kinds)
    for arm in range(arms):
        partners = [other for other in range(arm + 1) if kinds[other] == kinds[arm]]
        if len(partners) == 1 and arm < arms - 1:  # the last turn also sorts the table
            continue
        _require_room(len(partners) * len(table.counts), arms)
        images = []
        for other in partners:
            order = list(range(arms))
            order[arm], order[other] = order[other], order[arm]
            images.append(table.counts[:, order])
        shared = _Table(
            probability=np.tile(table.probability / len(partners), len(partners)),
            regret=np.tile(table.regret, len(partners)),
            counts=np.concatenate(images),
        )
        table = _merged(shared)
    return table
