"""The policies that need no planning: the UCB family, the greedy family and the baselines."""

import math
from dataclasses import dataclass

from trendbandits.kernels import formulas
from trendbandits.kernels.formulas import KL, NEXT_PAYOUT, PAYOUT_AHEAD, RATE, UCB, Formula
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import Basis, Explanation, Parameter, Policy, Position
from trendbandits.policies.scoring import FormulaPolicy
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control

_RATE_UNLESS = Basis("success rate, unless it explores", "rate")


@dataclass(frozen=True, kw_only=True)
class _Schedule(FormulaPolicy):
    """Its scores only encode a schedule, and would explain nothing."""

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        return Explanation(super().explain(bandit, position, control).chances)


class _RoundRobin(_Schedule):
    symmetric = False


def _bound(
    name: str,
    title: str,
    help_: str,
    basis: Basis,
    code: int,
    weight: int = formulas.UNWEIGHTED,
) -> FormulaPolicy:
    c, usual = (2.0, (0.1, 3.0)) if code == UCB else (1.0, (0.1, 2.0))
    return FormulaPolicy(
        name,
        title,
        help_,
        basis=basis,
        parameters=(Parameter("c", "c", "Factor of ln t in the bound", c, 0, 1000, usual),),
        define=lambda policy, _: Formula(code, weight, width=policy.setting("c")),
        seconds_a_score=1.3e-7 if code == KL else 4e-8 if weight == PAYOUT_AHEAD else 1.5e-8,
    )


def _commit(policy: Policy, bandit: Bandit) -> Formula:
    usual = math.ceil((bandit.horizon / bandit.arms) ** (2 / 3) - 1e-9)
    return Formula(formulas.COMMIT, length=policy.setting("trial") or usual)


CLASSIC = (
    _bound(
        "ucb1",
        "UCB1",
        "Adds a bonus for uncertainty to each arm's success rate. It ignores the trend.",
        Basis("success rate + bonus", "bound"),
        UCB,
    ),
    _bound(
        "kl-ucb",
        "KL-UCB",
        "Like UCB1, with a tighter bonus made for yes-or-no outcomes. It ignores the trend.",
        Basis("upper bound on the mean", "bound"),
        KL,
    ),
    _bound(
        "a-ucb",
        "A-UCB",
        "UCB1 times the trend at the arm's next pull. It sees the trend one step ahead only.",
        Basis("UCB1 × the next payout", "bound × f"),
        UCB,
        NEXT_PAYOUT,
    ),
    _bound(
        "modified-ucb",
        "Modified UCB",
        "UCB1 times all that the arm would pay if it got every remaining round.",
        Basis("UCB1 × all payouts ahead", "bound × Σf"),
        UCB,
        PAYOUT_AHEAD,
    ),
    _bound(
        "modified-kl-ucb",
        "Modified KL-UCB",
        "KL-UCB times all that the arm would pay if it got every remaining round.",
        Basis("KL-UCB × all payouts ahead", "bound × Σf"),
        KL,
        PAYOUT_AHEAD,
    ),
    FormulaPolicy(
        "greedy",
        "Greedy",
        "Tries each arm once, then always pulls the best success rate so far. It can lock in on "
        "a poor arm.",
        basis=Basis("success rate so far", "rate"),
        define=lambda *_: Formula(RATE),
        reach=0.45,
    ),
    _Schedule(
        "random",
        "Random",
        "Pulls any arm with the same chance. It learns the most evenly and uses none of it.",
        define=lambda *_: Formula(formulas.LEVEL),
        reach=0.8,
    ),
    FormulaPolicy(
        "epsilon-greedy",
        "ε-greedy",
        "Greedy, but a share ε of the pulls (one in ten unless set) goes to a random arm.",
        basis=_RATE_UNLESS,
        parameters=(Parameter("epsilon", "ε", "Share of random pulls", 0.1, 0, 1, (0, 0.5)),),
        define=lambda policy, _: Formula(RATE, epsilon=policy.setting("epsilon")),
        reach=0.8,
    ),
    FormulaPolicy(
        "epsilon-decreasing",
        "ε-decreasing",
        "Greedy, but in round t a pull goes to a random arm with the chance d × arms / t, where "
        "d is 2 unless set.",
        basis=_RATE_UNLESS,
        parameters=(Parameter("decay", "d", "Factor of arms / t in ε", 2.0, 0, 1e6, (0, 8)),),
        define=lambda policy, _: Formula(RATE, decay=policy.setting("decay")),
        reach=0.8,
    ),
    _RoundRobin(
        "round-robin",
        "Round-robin",
        "Pulls the arms in turn, whatever happens.",
        define=lambda *_: Formula(formulas.TURN),
        reach=0.01,
        seconds_a_score=0.0,
    ),
    _Schedule(
        "explore-then-commit",
        "Explore, then commit",
        "An A/B test: gives each arm a trial of (horizon / arms)^⅔ pulls, unless that is set, then "
        "keeps the winner for good.",
        parameters=(
            Parameter(
                "trial",
                "trial",
                "Pulls an arm (0: the usual)",
                0,
                0,
                limits.MAX_HORIZON,
                (1, 25),
                True,
            ),
        ),
        define=_commit,
        reach=0.02,
    ),
)
