"""The optimal policy and the FH-Gittins policies."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trendbandits.choosers import ByBestSplits, ByIndex, ByOptimum, Chooser
from trendbandits.kernels import batch_counting, outcomes, posteriors, stopping
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import Basis, BuiltIn, Explanation, Position
from trendbandits.runtime import limits, rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work
from trendbandits.solver import estimate, index, q_values

NEAR_OPTIMAL = (
    "With this trend on the chance of success it matters which pulls failed, and the plan knows "
    "only how many did. It is near the optimum, and its value is its own estimate."
)


class Optimal(BuiltIn):
    needs_states = True

    def suited_to(self, bandit: Bandit) -> Self:
        if bandit.counts_suffice:
            return self
        help_ = f"Plans through every possible count. {NEAR_OPTIMAL}"
        return replace(self, title="Near-optimal", help=help_)

    def caveat(self, bandit: Bandit) -> str:
        return "" if bandit.counts_suffice else NEAR_OPTIMAL

    def out_of_reach(self, bandit: Bandit) -> str:
        if bandit.schedule.in_batches:
            return batch_counting.out_of_reach(bandit) or posteriors.out_of_reach(bandit)
        return posteriors.out_of_reach(bandit)

    def why_not_in_batches(self, bandit: Bandit) -> str:
        is_late = bandit.schedule.delay or any(bandit.schedule.pending)
        return batch_counting.NO_DELAY if is_late else ""

    def in_batches(self, bandit: Bandit) -> Chooser:
        return ByBestSplits(bandit=bandit)

    def by_state(self, bandit: Bandit) -> Chooser:
        return ByOptimum(bandit=bandit)

    def in_runs(self, bandit: Bandit) -> Chooser:
        return self.by_state(bandit)

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        if _whole_is_cheaper(bandit, position):
            now = position.as_state(bandit.schedule)
            return Explanation.highest(q_values.along(bandit, now.pulls, now.successes, control)[0])
        rest = posteriors.after(bandit, position.pulls, position.totals)
        return Explanation.highest(q_values.at_start(rest, control))

    def explaining_work(self, bandit: Bandit, position: Position) -> Work:
        if _whole_is_cheaper(bandit, position):
            return q_values.work(bandit)
        return q_values.work(bandit.after(position.pulls, position.totals))


def _whole_is_cheaper(bandit: Bandit, position: Position) -> bool:
    """What is left has fewer rounds, but early on the arms' lost symmetry outweighs that."""
    rest = bandit.after(position.pulls, position.totals)
    return estimate.value_work(bandit).seconds() < estimate.value_work(rest).seconds()


@dataclass(frozen=True, kw_only=True)
class Gittins(BuiltIn):
    needs_states = True
    blind: bool = False  # whether it takes every trend for flat

    def _as_seen(self, bandit: Bandit) -> Bandit:
        return bandit.without_trends if self.blind else bandit

    def out_of_reach(self, bandit: Bandit) -> str:
        return index.out_of_reach(self._as_seen(bandit))

    def by_state(self, bandit: Bandit) -> Chooser:
        return ByIndex(bandit=self._as_seen(bandit))

    def in_runs(self, bandit: Bandit) -> Chooser:
        return self.by_state(bandit)

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        tables = outcomes.believed(self._as_seen(bandit))
        costs = np.ones(bandit.schedule.rest_after(position.pulls).horizon)
        indices = np.empty(bandit.arms)
        for arm in range(bandit.arms):
            control.report(arm / bandit.arms)
            state = stopping.ArmState(arm, int(position.pulls[arm]), int(position.totals[arm]))
            indices[arm] = stopping.best_ratio(tables, state, costs, price=0.0)
        return Explanation.highest(indices)

    def explaining_work(self, bandit: Bandit, position: Position) -> Work:
        left = bandit.schedule.rest_after(position.pulls).horizon
        if left > limits.MAX_INDEX_ROUNDS:
            raise ValueError(f"an index reaches {limits.MAX_INDEX_ROUNDS:,} rounds ahead")
        indices = stopping.work(bandit.arms, left) * rates.INDEX_PASSES
        return indices + posteriors.work(self._as_seen(bandit))


OPTIMAL = Optimal(
    "optimal",
    "Bayes-optimal",
    "Plans through every possible future. No policy earns more on average over the priors, "
    "though another may on particular means.",
    basis=Basis("Q: expected total from here on", "Q value"),
)
FH_GITTINS = Gittins(
    "fh-gittins",
    "FH-Gittins",
    "Prices each arm alone by the best reward per pull that it can promise in the rounds left, "
    "and pulls the dearest.",
    basis=Basis("index: best reward per pull", "index"),
)
BLIND_GITTINS = Gittins(
    "blind-gittins",
    "Trend-blind Gittins",
    "FH-Gittins that believes every trend is flat. The gap between the two is what knowing the "
    "trend buys.",
    basis=Basis("index, as if the trend were flat", "flat index"),
    blind=True,
)
