"""The optimal policy on the CPU."""

from trendbandits.backends import induction
from trendbandits.backends.base import Optimum
from trendbandits.backends.cpu import needs, two_arms
from trendbandits.backends.cpu.device import HOST
from trendbandits.backends.jobs import Solving
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control


def solve(job: Solving, control: Control) -> Optimum:
    with HOST.reserve(needs.of(job).bytes, job.name, control):
        if job.bandit.arms == 2:
            return two_arms.solve(job, control)
        return induction.solve(job, HOST, control)


def kept(bandit: Bandit, control: Control) -> Optimum:
    """The solution with its policy, which all jobs on this bandit share."""
    job = Solving(bandit, keep_policy=True)
    return HOST.cache.shared(("optimal", bandit.key), lambda: solve(job, control), control)
