"""How a policy's runs end: every ending with its chance, by the exact walk or from simulation."""

from collections.abc import Callable, Iterator, Sequence
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits.backends.cpu import CPU, rows_of
from trendbandits.evaluation import exact, simulation
from trendbandits.evaluation.environment import Environment
from trendbandits.evaluation.oracle import Oracle, oracle
from trendbandits.evaluation.plan import plan_in
from trendbandits.evaluation.walkers import CpuWalker
from trendbandits.kernels import arms, blocks, counting, cuts
from trendbandits.kernels.simulation import RunStates
from trendbandits.kernels.tolerances import NEGLIGIBLE
from trendbandits.model.bandit import Kinds
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.model.validation import RunCount, Seed, checked
from trendbandits.policies import AnyPolicy, find
from trendbandits.policies.base import Policy
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control, Progress

if TYPE_CHECKING:
    import pandas as pd

JOB = "the table of endings"
_COPIES = 5  # of the table, while equal endings are merged


class Endings(NamedTuple):
    probability: np.ndarray  # [ending]
    regret: np.ndarray  # [ending]
    pulls: np.ndarray  # [ending, arm]
    successes: np.ndarray
    means: np.ndarray  # the true ones, or in a walk under the priors their expectations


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
    """A row for each way that a policy can end: probability, regret, pulls_0, successes_0, ….

    The arguments are those of `evaluate`, and `attrs["method"]` says which ran. With drawn means
    an ending does not fix the regret, and only that column's weighted mean is a run's.
    """
    import pandas as pd

    environment, chosen = Environment.of(problem, means, true_trends), find(policy)
    runs, seed = checked("runs", RunCount, runs), checked("seed", Seed, seed)
    plan, control = plan_in(environment, chosen, method, runs), Control(progress, cancel)
    best = oracle(environment, control.silent())
    parts = control.part(0, plan.preparing), control.part(plan.preparing, 1)
    if plan.method == "exact":
        kinds, bandit = environment.kinds_under(chosen), environment.assumed
        walker = CpuWalker(environment.exact_truth, chosen.rules(bandit, parts[0]), parts[1])
        with CPU.reserve(counting.two_stages_bytes(kinds, bandit.horizon), exact.JOB, control):
            mass = exact.walk(walker, CPU, kinds, bandit.horizon, parts[1])
            _require(int((mass > NEGLIGIBLE).sum()), bandit.arms)
            table = _told_apart(_table(walked(environment, kinds, mass, best)), kinds)
    else:
        _require(runs, environment.assumed.arms)
        table = _merged(_table(simulated(environment, chosen, runs, seed, best, *parts)))
    frame = pd.DataFrame(table.counts.reshape(len(table.counts), -1), dtype=np.int64)
    arm_numbers = range(environment.assumed.arms)
    frame.columns = [f"{name}_{arm}" for arm in arm_numbers for name in ("pulls", "successes")]
    frame.insert(0, "probability", table.probability)
    frame.insert(1, "regret", table.regret)
    frame.attrs["method"] = plan.method
    return frame


def walked(
    environment: Environment, kinds: Kinds, mass: np.ndarray, best: Oracle
) -> Iterator[Endings]:
    """The last stage of a walk, in batches. Each stands for its mirror images too."""
    paying = environment.paying
    for rows in rows_of(blocks.stage(kinds, paying.horizon), mass):
        states = cuts.split(rows, cuts.cut_by_states(rows, mass))
        means = arms.means_in(environment.exact_truth, states.pulls, states.successes)
        earned = (means * paying.cumulative[np.arange(paying.arms), states.pulls]).sum(axis=1)
        regret = best.reward[-1] - earned
        regret = regret if environment.means is None else np.maximum(regret, 0)
        yield Endings(mass[states.starts], regret, states.pulls, states.successes, means)


def simulated(
    environment: Environment,
    policy: Policy,
    runs: int,
    seed: int,
    best: Oracle,
    preparing: Control,
    control: Control,
    marks: Sequence[int] = (),
    watch: Callable[[range, int, np.ndarray, RunStates], None] = lambda *_: None,
) -> Iterator[Endings]:
    """Every run, in batches. `watch` also sees the runs' regrets after the rounds in `marks`."""
    regrets, horizon, first = np.empty(runs), environment.assumed.horizon, 0

    def note(own: range, round_: int, regret: np.ndarray, states: RunStates) -> None:
        regrets[own.start : own.stop] = np.maximum(regret, 0)
        watch(own, round_, regrets[own.start : own.stop], states)

    watching = simulation.Watch(sorted({*marks, horizon}), note)
    given = environment, policy, runs, seed, best, preparing, control, watching
    for states, _ in simulation.played(*given):
        size = states.keys.size
        own, first = regrets[first : first + size], first + size
        yield Endings(
            np.full(size, 1 / runs), own, states.pulls.T, states.successes.T, states.means.T
        )


class _Table(NamedTuple):
    probability: np.ndarray
    regret: np.ndarray
    counts: np.ndarray  # [ending, arm, pulls or successes]


def _require(endings: int, arm_count: int) -> None:
    memory.require(_COPIES * endings * (16 + 8 * arm_count), JOB)


def _table(batches: Iterator[Endings]) -> _Table:
    parts = [(e.probability, e.regret, np.stack([e.pulls, e.successes], axis=-1)) for e in batches]
    return _Table(*map(np.concatenate, zip(*parts, strict=True)))


def _merged(table: _Table) -> _Table:
    """One row for each ending, in order."""
    keys = table.counts.reshape(len(table.counts), -1)
    order = np.lexsort(keys.T[::-1])
    firsts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-1).any(axis=1))
    probability, weighted = (
        np.add.reduceat(values[order], firsts)
        for values in (table.probability, table.probability * table.regret)
    )
    return _Table(probability, weighted / probability, table.counts[order[firsts]])


def _told_apart(table: _Table, kinds: Kinds) -> _Table:
    """Each ending's chance is shared among its mirror images, one arm at a time."""
    for arm, kind in enumerate(kinds):
        orders = np.tile(np.arange(len(kinds)), (arm + 1, 1))
        orders[:, arm], orders[range(arm + 1), range(arm + 1)] = range(arm + 1), arm
        orders = orders[np.equal(kinds[: arm + 1], kind)]
        if len(orders) > 1 or arm == len(kinds) - 1:
            _require(len(orders) * len(table.counts), len(kinds))
            shared = (
                np.tile(v, len(orders)) for v in (table.probability / len(orders), table.regret)
            )
            table = _merged(_Table(*shared, np.concatenate([table.counts[:, o] for o in orders])))  # type: ignore[call-arg]
    return table
