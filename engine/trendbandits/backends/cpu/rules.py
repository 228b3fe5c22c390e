"""A chooser's rule for each round, on the CPU."""

from functools import partial

import numpy as np

from trendbandits.backends.cpu import indices, solving
from trendbandits.choosers import ByArmScores, ByIndex, ByOptimum, ByRules, Chooser, Rule, Rules
from trendbandits.kernels import blocks, cuts, gittins, outcomes, run_lengths, ties
from trendbandits.kernels.rows import Stretches
from trendbandits.model.bandit import Bandit, States, first_of_each_kind
from trendbandits.runtime.control import Control


def prepare(chooser: Chooser, control: Control) -> Rules:
    """Build the tables that the chooser needs. It must choose by the state."""
    match chooser:
        case ByOptimum():
            return _optimal(chooser.bandit, control)
        case ByIndex():
            return _highest_index(chooser.bandit, control)
        case ByArmScores():
            return _highest_score(chooser)
        case ByRules():
            return chooser.prepare(control)
    raise NotImplementedError(type(chooser).__name__)


def decided(
    rule: Rule, rows: Stretches, mass: np.ndarray, round_: int
) -> tuple[Stretches, np.ndarray]:
    """The rows in stretches of one choice, and the chances [stretch, arm] of those choices."""
    stretches = rule.cut(rows) if rule.cut else cuts.cut_by_states(rows, mass)
    return stretches, rule.choose(States(round_, stretches.pulls, stretches.successes))


def _optimal(bandit: Bandit, control: Control) -> Rules:
    policy = solving.kept(bandit, control).policy
    kinds = np.array(bandit.kinds)

    def rule_of(round_: int) -> Rule:
        pulls = bandit.schedule.pulls_before(round_)
        stage = blocks.stage(bandit.kinds, pulls)

        def choose(states: States) -> np.ndarray:
            return run_lengths.optimal_chances(
                stage, policy[pulls], kinds, states.pulls, states.successes
            )

        return Rule(choose, cut=partial(cuts.cut_by_spans, stage, policy[pulls], kinds))

    return rule_of


def _highest_index(bandit: Bandit, control: Control) -> Rules:
    brackets = indices.brackets(bandit, control)
    tables = outcomes.believed(bandit.one_of_each_kind)
    kinds = np.array(bandit.kinds)

    def rule_of(round_: int) -> Rule:
        remaining = bandit.schedule.remaining(round_)
        entries = gittins.entries_with(bandit.horizon, remaining)
        unsettled = np.full((len(brackets), entries.stop - entries.start), np.nan)
        table = gittins.Slice(remaining, tables, brackets, start=entries.start, exact=unsettled)
        bounds = None  # [side, kind, triangle]; runs never cut, so they never pay for this copy

        def choose(states: States) -> np.ndarray:
            return gittins.choose(table, kinds, states.pulls, states.successes)

        def cut(rows: Stretches) -> Stretches:
            nonlocal bounds
            if bounds is None:
                bounds = brackets[:, entries].transpose(2, 0, 1).astype(float, order="C")
            return cuts.cut_by_scores(bounds[gittins.LOW], bounds[gittins.HIGH], kinds, rows)

        return Rule(choose, cut)

    return rule_of


def _highest_score(chooser: ByArmScores) -> Rules:
    bandit = chooser.bandit
    arm_kinds = bandit.kinds if chooser.symmetric else tuple(range(bandit.arms))
    one_of_each = first_of_each_kind(arm_kinds)
    kinds = np.array(arm_kinds)

    def rule_of(round_: int) -> Rule:
        table = None  # of all scores, once cutting has needed it

        def choose(states: States) -> np.ndarray:
            if table is None:
                scores = chooser.scores(states)
            else:
                scores = ties.look_up(table, kinds, states.pulls, states.successes)
            return chooser.chances(scores, round_)

        def cut(rows: Stretches) -> Stretches:
            nonlocal table
            if table is None:
                table = chooser.table(round_, one_of_each)
            return cuts.cut_by_scores(table, table, kinds, rows)

        # With one arm, a table of scores would outnumber the states.
        return Rule(choose, cut if bandit.arms > 1 else None)

    return rule_of
