"""Index policies: a score for each arm from its own counts, and the highest is pulled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trendbandits.backends.choosers import CardRule
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels import arms, formulas
from trendbandits.kernels.cuts import Cuts, cut_by_scores
from trendbandits.kernels.formulas import Formula
from trendbandits.kernels.rows import Stretches
from trendbandits.kernels.scores import look_up, split_ties
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import Cost, Explanation, Policy, Position, Rule, Rules
from trendbandits.runtime.control import Control
from trendbandits.solver import index


@dataclass(frozen=True, kw_only=True)
class IndexPolicy(Policy):
    reach: float = 0.3
    seconds_a_score: float = 1.5e-8
    by_rows = True

    def scores(self, bandit: Bandit, states: States) -> np.ndarray:
        """[state, arm]."""
        raise NotImplementedError

    def table(self, bandit: Bandit, round_: int, chosen: np.ndarray) -> np.ndarray:
        """[place in `chosen`, triangle]: the score of every state that those arms can be in."""
        raise NotImplementedError

    def exploration(self, bandit: Bandit, round_: int) -> float:
        return 0.0

    def cost(self, bandit: Bandit) -> Cost:
        each, entries = self.seconds_a_score * bandit.arms, index.table_entries(bandit)
        return Cost(per_choice=each, per_state=each, all_scores=self.seconds_a_score * entries)

    def rules(self, bandit: Bandit, control: Control) -> Rules:
        kinds = np.array(bandit.kinds if self.symmetric else range(bandit.arms))
        first = np.unique(kinds, return_index=True)[1]

        def rule_of(round_: int) -> Rule:
            table, epsilon = None, self.exploration(bandit, round_)

            def choose(states: States) -> np.ndarray:
                chances = split_ties(
                    self.scores(bandit, states)
                    if table is None
                    else look_up(table, kinds, states.pulls, states.successes)
                )
                return (1 - epsilon) * chances + epsilon / bandit.arms if epsilon else chances

            def cut(rows: Stretches) -> Cuts:
                nonlocal table
                table = self.table(bandit, round_, first) if table is None else table
                return cut_by_scores(table, table, kinds, rows)

            # With one arm, a table of scores would outnumber the states.
            return Rule(choose, cut if bandit.arms > 1 else None)

        return rule_of

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        chances = super().explain(bandit, position, control).chances
        return Explanation(chances, self.scores(bandit, position.states)[0])


@dataclass(frozen=True, kw_only=True)
class FormulaPolicy(IndexPolicy):
    """One whose score the kernels know."""

    define: Callable[[Policy, Bandit], Formula]

    def formula(self, bandit: Bandit) -> Formula:
        return formulas.typed(self.define(self, bandit))

    def scores(self, bandit: Bandit, states: States) -> np.ndarray:
        return formulas.score_states(self.formula(bandit), arms.known(bandit), *states)

    def table(self, bandit: Bandit, round_: int, chosen: np.ndarray) -> np.ndarray:
        return formulas.score_table(self.formula(bandit), arms.known(bandit), round_, chosen)

    def exploration(self, bandit: Bandit, round_: int) -> float:
        return formulas.exploration.py_func(self.formula(bandit), round_, bandit.arms)

    def runs_on_card(self, method: str) -> bool:
        return True

    def on_card(self, bandit: Bandit, card: Gpu, control: Control) -> CardRule:
        return self.formula(bandit)
