"""The figures of the trends paper."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trend import Trend
from trendbandits.model.trends import Gear, Hump, Learning
from trendbandits.scenario.errors import ErrorView
from trendbandits.scenario.model import Scenario

_CLASSICAL = ("optimal", "fh-gittins", "ucb1", "kl-ucb")


def _figure_1(arms: int, horizon: int, note: str) -> Scenario:
    return Scenario(
        name=f"Figure 1: {arms} arms, {horizon} rounds",
        note=note,
        problem=Problem((Arm(),) * arms, horizon),
        policies=_CLASSICAL,
    )


def _figure_2(name: str, trend: Trend, note: str) -> Scenario:
    return Scenario(
        name=f"Figure 2, reconstructed: {name}",
        note=note,
        problem=Problem((Arm(trend),) * 2, horizon=100),
        means=(0.45, 0.6),
        policies=(*_CLASSICAL, "a-ucb", "modified-ucb", "modified-kl-ucb"),
    )


FIGURE_1 = (
    _figure_1(
        2,
        200,
        "This is the classical bandit, averaged over all means. FH-Gittins lies on top of the "
        "optimal policy, at a regret of 2.2. KL-UCB ends at 3.4, and UCB1 at 8.6.",
    ),
    _figure_1(
        3,
        100,
        "Three arms cost more regret in 100 rounds than two do in 200. FH-Gittins still lies on "
        "the optimal policy's curve, at 3.0, while KL-UCB ends at 4.4 and UCB1 at 10.3.",
    ),
    _figure_1(
        4,
        50,
        "With four arms and few rounds, UCB1's regret of 8.6 is nearly three times the optimal "
        "policy's 3.0. FH-Gittins prices each arm alone and still loses only 0.02% of the value.",
    ),
)

FIGURE_1E = Scenario(
    name="Figure 1e: how often FH-Gittins errs",
    note=(
        "FH-Gittins errs in 0.78% of the states of round 20, not the paper's 0.05%, and in none of "
        "the last round. All of its errors together cost only 0.0066% of the value."
    ),
    problem=FIGURE_1[0].problem,
    policies=_CLASSICAL,
    tab="errors",
    errors=ErrorView(measure="all-states"),
)

FIGURE_2 = {
    "learning curve": _figure_2(
        "learning curve",
        Learning(),
        "Each arm improves with practice, so every pull of the worse one is also practice lost. "
        "UCB1 ignores that and ends with a regret of 9.80. FH-Gittins and the optimal policy both "
        "end at 4.73.",
    ),
    "hump": _figure_2(
        "hump",
        Hump(peak=25),
        "Past its peak the better arm fades, so the oracle gives the worse one 43 pulls and early "
        "exploration is repaid. The modified UCBs end below 0.2, ahead of the optimal policy, "
        "which is best only on average over all means.",
    ),
    "gear": _figure_2(
        "gear",
        Gear(on=25, off=25),
        "A-UCB looks one pull ahead, so it drags both arms through the gap and ends with a regret "
        "of 15.8. The optimal policy falls 8.4 behind by round 50 to get one arm across, and ends "
        "at 2.7.",
    ),
}

NO_ANYTIME_POLICY = Scenario(
    name="The gear: no policy is best at all times",
    note=(
        "For 40 rounds the oracle gives each arm 20 pulls, but for 60 it gives them all to the "
        "better arm. No policy can do both. A-UCB has no regret in round 40 and ends worst, while "
        "the optimal policy is 7.6 behind in round 40 and ends best."
    ),
    problem=Problem((Arm(Gear(on=20, off=20)),) * 2, horizon=60),
    means=(0.6, 0.45),
    policies=("optimal", "fh-gittins", "a-ucb"),
)

PRESETS = (*FIGURE_1, FIGURE_1E, *FIGURE_2.values(), NO_ANYTIME_POLICY)
