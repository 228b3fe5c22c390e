"""What solving a problem will take, as users are told."""

from dataclasses import dataclass

from trendbandits.backends.cpu.backend import CPU
from trendbandits.backends.jobs import Solving, SolvingInBatches
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem, require_successes
from trendbandits.runtime import pace
from trendbandits.runtime.work import Work


@dataclass(frozen=True)
class Estimate:
    """What `solve` would take. Each figure is infinite where it is too large to count.

    `states` is the number of states over all rounds, `bytes` is the memory that the job needs, and
    `seconds` is a rough time on this machine's CPU threads.

    >>> import trendbandits as tb
    >>> needs = tb.estimate(tb.Problem([tb.Arm()] * 4, horizon=100))
    >>> f"{needs.states:.1e}"
    '1.5e+10'
    """

    states: float  # stored, over all rounds
    bytes: float
    seconds: float  # on this machine's CPU threads


def estimate(problem: Problem, keep_policy: bool = True) -> Estimate:
    """The size of `solve`'s work on a `problem`, found in milliseconds.

    `keep_policy` is as for `solve`. The result is an `Estimate`, which has the number of `states`,
    the memory in `bytes`, and the `seconds` on this machine's CPU threads.

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=200)
    >>> tb.estimate(problem, keep_policy=False).bytes < 1e9
    True
    """
    bandit = Bandit.of(problem)
    require_successes(problem, "the exact solution needs")
    kind = SolvingInBatches if bandit.schedule.in_batches else Solving
    job = kind(bandit, keep_policy=bool(keep_policy))
    needs = CPU.needs(job)
    return Estimate(job.states, needs.bytes, seconds=needs.work.seconds() * pace.slowness())


def value_work(bandit: Bandit) -> Work:
    """The CPU's work for the Bayes value alone."""
    return CPU.needs(Solving(bandit, keep_policy=False)).work
