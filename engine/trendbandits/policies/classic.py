"""The policies that need no planning: the UCB family, the greedy family and the baselines."""

import math

from trendbandits.kernels import scores
from trendbandits.kernels.scores import Score
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import Basis, Parameter, Policy
from trendbandits.policies.scoring import CountsPolicy, DefineScore
from trendbandits.runtime import limits, rates

_RATE_UNLESS = Basis("success rate, unless it explores", "rate")
_UCB_FACTOR = Parameter(
    "c",
    symbol="c",
    label="Factor of ln t in the bound",
    value=2.0,
    low=0,
    high=1000,
    usual=(0.1, 3.0),
)
_KL_FACTOR = _UCB_FACTOR._replace(value=1.0, usual=(0.1, 2.0))
_EPSILON = Parameter(
    "epsilon", symbol="ε", label="Share of random pulls", value=0.1, low=0, high=1, usual=(0, 0.5)
)
_DECAY = Parameter(
    "decay", symbol="d", label="Factor of arms / t in ε", value=2.0, low=0, high=1e6, usual=(0, 8)
)
_TRIAL = Parameter(
    "trial",
    symbol="trial",
    label="Pulls an arm (0: the usual)",
    value=0,
    low=0,
    high=limits.MAX_HORIZON,
    usual=(1, 25),
    whole=True,
)


def _bound(code: int, weight: int = scores.UNWEIGHTED) -> DefineScore:
    def define(policy: Policy, bandit: Bandit) -> Score:
        width = policy.setting("c")
        if code == scores.KL and not bandit.outcome.has_states:
            # Between normal laws kl(p, q) is (p − q)² / 2σ², so the bound has UCB's form.
            return Score(scores.UCB, weight=weight, width=width / 2)
        return Score(code, weight=weight, width=width)

    return define


def _commit(policy: Policy, bandit: Bandit) -> Score:
    usual = math.ceil((bandit.horizon / bandit.arms) ** (2 / 3) - 1e-9)
    return Score(scores.COMMIT, trial_pulls=policy.setting("trial") or float(usual))


CLASSIC = (
    CountsPolicy(
        "ucb1",
        "UCB1",
        "Adds a bonus for uncertainty to each arm's success rate. It ignores the trend.",
        basis=Basis("success rate + bonus", "bound"),
        parameters=(_UCB_FACTOR,),
        define=_bound(scores.UCB),
    ),
    CountsPolicy(
        "kl-ucb",
        "KL-UCB",
        "Like UCB1, with a tighter bonus made for the outcomes' law. It ignores the trend.",
        basis=Basis("upper bound on the mean", "bound"),
        parameters=(_KL_FACTOR,),
        define=_bound(scores.KL),
    ),
    CountsPolicy(
        "a-ucb",
        "A-UCB",
        "UCB1 times the trend at the arm's next pull. It sees the trend one step ahead only.",
        basis=Basis("UCB1 × the next payout", "bound × f"),
        parameters=(_UCB_FACTOR,),
        define=_bound(scores.UCB, weight=scores.NEXT_PAYOUT),
    ),
    CountsPolicy(
        "modified-ucb",
        "Modified UCB",
        "UCB1 times all that the arm would pay if it got every remaining round.",
        basis=Basis("UCB1 × all payouts ahead", "bound × Σf"),
        parameters=(_UCB_FACTOR,),
        define=_bound(scores.UCB, weight=scores.PAYOUT_AHEAD),
    ),
    CountsPolicy(
        "modified-kl-ucb",
        "Modified KL-UCB",
        "KL-UCB times all that the arm would pay if it got every remaining round.",
        basis=Basis("KL-UCB × all payouts ahead", "bound × Σf"),
        parameters=(_KL_FACTOR,),
        define=_bound(scores.KL, weight=scores.PAYOUT_AHEAD),
    ),
    CountsPolicy(
        "greedy",
        "Greedy",
        "Tries each arm once, then always pulls the best success rate so far. It can lock in on "
        "a poor arm.",
        basis=Basis("success rate so far", "rate"),
        define=lambda _policy, _bandit: Score(scores.RATE),
        reach=rates.REACH_GREEDY,
    ),
    CountsPolicy(
        "random",
        "Random",
        "Pulls any arm with the same chance. It learns the most evenly and uses none of it.",
        define=lambda _policy, _bandit: Score(scores.EQUAL),
        reach=rates.REACH_RANDOM,
        shows_scores=False,
    ),
    CountsPolicy(
        "epsilon-greedy",
        "ε-greedy",
        "Greedy, but a share ε of the pulls (one in ten unless set) goes to a random arm.",
        basis=_RATE_UNLESS,
        parameters=(_EPSILON,),
        define=lambda policy, _: Score(scores.RATE, epsilon=policy.setting("epsilon")),
        reach=rates.REACH_RANDOM,
    ),
    CountsPolicy(
        "epsilon-decreasing",
        "ε-decreasing",
        "Greedy, but in round t a pull goes to a random arm with the chance d × arms / t, where "
        "d is 2 unless set.",
        basis=_RATE_UNLESS,
        parameters=(_DECAY,),
        define=lambda policy, _: Score(scores.RATE, decay=policy.setting("decay")),
        reach=rates.REACH_RANDOM,
    ),
    CountsPolicy(
        "round-robin",
        "Round-robin",
        "Pulls the arms in turn, whatever happens.",
        define=lambda _policy, _bandit: Score(scores.IN_TURN),
        reach=rates.REACH_IN_TURNS,
        symmetric=False,
        shows_scores=False,
    ),
    CountsPolicy(
        "explore-then-commit",
        "Explore, then commit",
        "An A/B test: gives each arm a trial of (horizon / arms)^⅔ pulls, unless that is set, then "
        "keeps the winner for good.",
        parameters=(_TRIAL,),
        define=_commit,
        reach=rates.REACH_COMMITTING,
        shows_scores=False,
    ),
)
