"""`planner`: the guarded planning rule, with hope for one rival at a time, at any size.

A small problem is planned over each arm's true states, anew in every round, so that its choices
follow from the counts. A larger one, or one with Gaussian arms, is planned on the trees of
`kernels/tree.py`, and the chosen arm is played for a stint before the next plan.
"""

import numpy as np

from trendbandits.choosers import ByPlans, BySplits, Chooser
from trendbandits.kernels import tree_choice, tree_runs, tree_splits
from trendbandits.kernels.batch_runs import Turn
from trendbandits.kernels.tree import Curves
from trendbandits.kernels.tree_choice import Verdict
from trendbandits.kernels.tree_runs import Knowledge
from trendbandits.model.bandit import Bandit
from trendbandits.model.outcomes import NOISE
from trendbandits.policies import splitting
from trendbandits.policies.base import Basis, Explanation, Position
from trendbandits.policies.planning import MARGIN, Planning, appraising_work
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work

MOST_CELLS_BY_COUNTS = 400  # arms × rounds
_PACE_IN_BATCHES = splitting.Pace(growth=16, fewest_plans=100)
_NO_TABLE = np.empty((0, 0))


class Planner(Planning):
    one_rival = True
    needs_states = False

    def out_of_reach(self, bandit: Bandit) -> str:
        return ""

    def why_not_by_state(self, bandit: Bandit) -> str:
        if _has_few_states(bandit):
            return ""
        return (
            f"{self.title} keeps to a plan for several pulls, and so needs whole runs, where arms "
            f"× rounds is over {MOST_CELLS_BY_COUNTS}"
        )

    def in_runs(self, bandit: Bandit) -> Chooser:
        if _has_few_states(bandit):
            return self.by_state(bandit)
        plans = tree_runs.plans_a_run(bandit.arms, bandit.horizon)
        one_run = rates.PLANNED_ARM * (bandit.arms * plans)
        return ByPlans(bandit=bandit, knowledge=self._knowledge(bandit), one_run=one_run)

    def in_batches(self, bandit: Bandit, pace: splitting.Pace = _PACE_IN_BATCHES) -> BySplits:
        knowledge = self._knowledge(bandit)

        def split(turn: Turn) -> np.ndarray:
            return tree_splits.split(turn, knowledge, bandit.schedule.teaches(turn.round))

        one_split = rates.PLANNED_ARM * (bandit.arms * splitting.part_count(bandit))
        return splitting.held(splitting.stateless(bandit, split, one_split), pace)

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        if _has_few_states(bandit):
            return super().explain(bandit, position, control)
        found = self._weigh_trees(bandit, position.pulls, position.totals)
        return Explanation(found.chances, found.indices)

    def explaining_work(self, bandit: Bandit, position: Position) -> Work:
        return weighing_work(bandit.arms, bandit.horizon)

    def weigh(self, bandit: Bandit, control: Control) -> Verdict:
        """Each arm's merits for the first pull."""
        if _has_few_states(bandit):
            found = self.appraise(bandit, control)
            return Verdict(found.chances, found.indices, found.shortfalls)
        untried = np.zeros(bandit.arms)
        return self._weigh_trees(bandit, pulls=untried, totals=untried)

    def _weigh_trees(self, bandit: Bandit, pulls: np.ndarray, totals: np.ndarray) -> Verdict:
        knowledge = self._knowledge(bandit)
        now = tree_runs.standing(knowledge, pulls.astype(np.int32), totals.astype(float))
        remaining = float(bandit.horizon - pulls.sum())
        return tree_choice.weigh(knowledge.curves, now, remaining, self.margin, in_full=True)

    def _knowledge(self, bandit: Bandit) -> Knowledge:
        squares = bandit.cumulative_squares if bandit.on_chance else _NO_TABLE
        curves = Curves(
            sums=bandit.cumulative,
            evidence=bandit.cumulative_evidence,
            spacing=float(bandit.spacing),
            noises=bandit.priors[:, NOISE:].ravel() ** 2,
        )
        return Knowledge(curves, squares=squares, priors=bandit.priors, margin=self.margin)


def weighing_work(arms: int, rounds: int) -> Work:
    """The work of `Planner.weigh`."""
    if _goes_by_counts(arms, rounds):
        return appraising_work(arms, rounds)
    return rates.PLANNED_ARM * (arms * rates.INDEX_PASSES) + rates.PLAIN_SCORE * (arms * rounds)


def _has_few_states(bandit: Bandit) -> bool:
    return bandit.outcome.has_states and _goes_by_counts(bandit.arms, bandit.horizon)


def _goes_by_counts(arms: int, rounds: int) -> bool:
    return arms * rounds <= MOST_CELLS_BY_COUNTS


PLANNER = Planner(
    "planner",
    "Planner",
    "The policy to use when the optimal one is out of reach. It weighs what an arm may earn and "
    "teach against what the other arms would earn with the same pulls.",
    basis=Basis("planning index, among arms not ruled out", "index"),
    parameters=(MARGIN._replace(value=0.015),),
)
