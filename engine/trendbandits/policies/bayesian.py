"""The optimal policy and the FH-Gittins policies."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from trendbandits.backends import rates
from trendbandits.backends.choosers import CardRule, IndexBrackets
from trendbandits.backends.cpu import CPU
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels import arms, blocks, counting, gittins, posteriors
from trendbandits.kernels.cuts import Cuts, cut_by_runs, cut_by_scores
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.run_lengths import optimal_chances
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import Basis, Cost, Explanation, Policy, Position, Rule, Rules
from trendbandits.runtime import cache
from trendbandits.runtime.control import Control
from trendbandits.solver import cost, index, induction, q_values, solution

NEAR_OPTIMAL = (
    "With this trend on the chance of success it matters which pulls failed, and the plan knows "
    "only how many did. It is near the optimum, and its value is its own estimate."
)


class Optimal(Policy):
    by_rows = True

    def suited_to(self, bandit: Bandit) -> Policy:
        if bandit.counts_suffice:
            return self
        help_ = f"Plans through every possible count. {NEAR_OPTIMAL}"
        return replace(self, title="Near-optimal", help=help_)

    def caveat(self, bandit: Bandit) -> str:
        return "" if bandit.counts_suffice else NEAR_OPTIMAL

    def cost(self, bandit: Bandit) -> Cost:
        needs, stages = cost.solving(bandit, keep_policy=True), bandit.horizon - 1
        return Cost(
            needs.seconds,
            needs.bytes,
            induction.JOB,
            per_choice=2e-8 * bandit.arms,
            per_state=7e-9 * bandit.arms,
            on_card=rates.solving(bandit.horizon, needs.states * bandit.arms),
            card_bytes=cost.mask_bytes(bandit) + counting.two_stages_bytes(bandit.kinds, stages),
        )

    def rules(self, bandit: Bandit, control: Control) -> Rules:
        policy = cache.shared(
            ("optimal", bandit.key),
            lambda: solution.solve_on(CPU, bandit, True, control)[1],
            control,
        )
        kinds = np.array(bandit.kinds)

        def rule_of(round_: int) -> Rule:
            stage, runs = blocks.stage(bandit.kinds, round_ - 1), policy.rounds[round_ - 1]
            return Rule(
                lambda states: optimal_chances(stage, runs, kinds, states.pulls, states.successes),
                partial(cut_by_runs, stage, runs, kinds),
            )

        return rule_of

    def runs_on_card(self, method: str) -> bool:
        return True

    def on_card(self, bandit: Bandit, card: Gpu, control: Control) -> CardRule:
        return induction.best_arms(bandit, card, control)

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        now = position.states
        if _whole_is_cheaper(bandit, position):
            return Explanation.highest(q_values.along(bandit, now.pulls, now.successes, control)[0])
        rest = posteriors.after(bandit, position.pulls, position.successes)
        return Explanation.highest(q_values.at_start(rest, control))

    def explaining_seconds(self, bandit: Bandit, position: Position) -> float:
        posteriors.seconds(bandit)
        return q_values.seconds(
            bandit if _whole_is_cheaper(bandit, position) else _rest(bandit, position)
        )


def _rest(bandit: Bandit, position: Position) -> Bandit:
    return bandit.after(position.successes, position.pulls - position.successes)


def _whole_is_cheaper(bandit: Bandit, position: Position) -> bool:
    """What is left has fewer rounds, but early on the arms' lost symmetry outweighs that."""
    whole, rest = (cost.solving(each, False).seconds for each in (bandit, _rest(bandit, position)))
    return whole < rest


def index_seconds(arm_count: int, rounds: float) -> float:
    """For one pass of `gittins.best_rule` over every arm."""
    return arm_count * (2e-7 + 1.2e-8 * rounds + 3e-10 * rounds**2)


@dataclass(frozen=True, kw_only=True)
class Gittins(Policy):
    blind: bool = False
    by_rows = True

    def assumed(self, bandit: Bandit) -> Bandit:
        return Bandit(np.ones_like(bandit.payouts), bandit.priors) if self.blind else bandit

    def cost(self, bandit: Bandit) -> Cost:
        assumed, each = self.assumed(bandit), 5e-9 * bandit.arms
        size = index.table_bytes(assumed)
        return Cost(
            index.table_seconds(assumed),
            size,
            index.JOB,
            per_choice=each,
            per_state=each,
            on_card=index.table_on_card(assumed),
            card_bytes=size,
        )

    def rules(self, bandit: Bandit, control: Control) -> Rules:
        assumed = self.assumed(bandit)
        brackets, tables = (
            index.brackets(assumed, CPU, control),
            arms.believed(assumed.one_of_each_kind),
        )
        kinds = np.array(assumed.kinds)

        def rule_of(round_: int) -> Rule:
            table = index.slice_of(tables, brackets, bandit.horizon - round_ + 1)
            bounds = None

            def cut(rows: Stretches) -> Cuts:
                nonlocal bounds
                if bounds is None:
                    own = brackets[:, table.start : table.start + table.exact.shape[1]]
                    bounds = np.moveaxis(own, 2, 0).astype(float, "C")
                return cut_by_scores(*bounds, kinds, rows)

            return Rule(lambda states: gittins.choose(table, kinds, *states[1:]), cut)

        return rule_of

    def runs_on_card(self, method: str) -> bool:
        return True

    def on_card(self, bandit: Bandit, card: Gpu, control: Control) -> CardRule:
        assumed = self.assumed(bandit)
        return IndexBrackets(assumed, index.brackets(assumed, card, control))

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        tables, indices = arms.believed(self.assumed(bandit)), np.empty(bandit.arms)
        costs = np.ones(bandit.horizon - position.pulls.sum())
        for arm, counts in enumerate(zip(position.pulls, position.successes, strict=True)):
            control.report(arm / bandit.arms)
            indices[arm] = gittins.best_ratio(tables, arm, *map(int, counts), costs, 0.0)
        return Explanation.highest(indices)

    def explaining_seconds(self, bandit: Bandit, position: Position) -> float:
        left = bandit.horizon - int(position.pulls.sum())
        if left > index.LONGEST_SINGLE:
            raise ValueError(f"an index reaches {index.LONGEST_SINGLE:,} rounds ahead")
        return 3 * index_seconds(bandit.arms, left) + posteriors.seconds(self.assumed(bandit))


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
