# TEMPORARY
"""The whole file holds old names of `solver.estimate` and `solver.q_values`."""

from trendbandits.backends.jobs import Solving
from trendbandits.model.bandit import Bandit
from trendbandits.solver import q_values
from trendbandits.solver.estimate import Estimate, estimate

__all__ = ["Estimate", "by_stages", "estimate"]


def by_stages(bandit: Bandit, keep_policy: bool) -> Estimate:
    needs = q_values.needs(bandit)
    return Estimate(Solving(bandit, keep_policy).states, needs.bytes, needs.work.seconds())
