"""The optimal policy and the FH-Gittins policies."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from trendbandits.backends.base import Backend
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels import blocks
from trendbandits.kernels.cuts import Cuts, cut_by_runs, cut_by_scores
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.run_lengths import optimal_chances
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import Cost, Player, Policy, RowRule, Rule
from trendbandits.runtime import cache, memory
from trendbandits.runtime.control import Control
from trendbandits.solver import cost, index, solution


class Optimal(Policy):
    by_rows = True

    def cost(self, bandit: Bandit) -> Cost:
        needs = cost.solving(bandit, keep_policy=True)
        memory.require(needs.bytes, solution.JOB)
        return Cost(needs.seconds, needs.bytes, 2e-8 * bandit.arms, 7e-9 * bandit.arms)

    def player(self, bandit: Bandit, backend: Backend, control: Control) -> Player:
        policy = cache.shared(
            ("optimal", bandit.key),
            lambda: solution.solve_on(backend, bandit, True, control)[1],
            control,
        )
        kinds = backend.put(np.array(bandit.kinds))

        def rule_of(round_: int) -> Rule:
            stage, runs = blocks.stage(bandit.kinds, round_ - 1), policy.rounds[round_ - 1]
            if isinstance(backend, Gpu):
                return backend.optimal_rule(stage, runs, kinds)
            return RowRule(
                lambda states: optimal_chances(stage, runs, kinds, *states[1:]),
                partial(cut_by_runs, stage, runs, kinds),
            )

        return rule_of


@dataclass(frozen=True)
class Gittins(Policy):
    blind: bool = False
    by_rows = True

    def assumed(self, bandit: Bandit) -> Bandit:
        return Bandit(np.ones_like(bandit.payouts), bandit.priors) if self.blind else bandit

    def cost(self, bandit: Bandit) -> Cost:
        assumed = self.assumed(bandit)
        each = 5e-9 * bandit.arms
        return Cost(index.table_seconds(assumed), index.table_bytes(assumed), each, each)

    def player(self, bandit: Bandit, backend: Backend, control: Control) -> Player:
        assumed = self.assumed(bandit)
        brackets = index.brackets(assumed, backend, control)
        kinds = backend.put(np.array(assumed.kinds))

        def rule_of(round_: int) -> Rule:
            table = index.slice_of(assumed, brackets, bandit.horizon - round_ + 1, backend.xp)

            def cut(rows: Stretches) -> Cuts:
                bounds = table.brackets[:, table.start : table.start + table.exact.shape[1]]
                return cut_by_scores(*np.moveaxis(bounds, 2, 0).astype(float, "C"), kinds, rows)

            return RowRule(partial(backend.choose_by_index, table, kinds), cut)

        return rule_of


OPTIMAL = Optimal(
    "optimal",
    "Bayes-optimal",
    "Plans through every possible future. No policy earns more on average over the priors, "
    "though another may on particular means.",
)
FH_GITTINS = Gittins(
    "fh-gittins",
    "FH-Gittins",
    "Prices each arm alone by the best reward per pull that it can promise in the rounds left, "
    "and pulls the dearest.",
)
BLIND_GITTINS = Gittins(
    "blind-gittins",
    "Trend-blind Gittins",
    "FH-Gittins that believes every trend is flat. The gap between the two is what knowing the "
    "trend buys.",
    blind=True,
)
