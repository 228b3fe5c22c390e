"""The trend on the chance of success."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Boredom, Formula
from trendbandits.scenario.model import Scenario

AD_FATIGUE = Scenario(
    name="Ad fatigue",
    note=(
        "Three ads click at 3%, 2% and 1.5%, and each wears down to 0.3 of that. So even the "
        "oracle gives the weakest 1,307 of the 10,000 views. An even split loses 8.0 clicks, and "
        "the Planner, which knows the fatigue, 1.9."
    ),
    problem=Problem((Arm(Boredom(1, 0.3, 2000), prior=(2, 98)),) * 3, 10_000, "chance"),
    means=(0.03, 0.02, 0.015),
    policies=("planner", "thompson", "modified-kl-ucb", "kl-ucb", "round-robin"),
    runs=100,
)

NO_FEEDBACK = Scenario(
    name="Section 1.2: nothing to learn from",
    note=(
        "No pull can succeed before an arm's 20th, and by then it is too late to switch. The best "
        "policy picks an arm blindly and loses 5.25; double the game and that doubles. Let the "
        "trend scale the payout, and idle pulls teach again."
    ),
    problem=Problem((Arm(Formula("n >= 20")),) * 2, 40, "chance"),
    means=(1, 0.5),
    policies=("optimal", "fh-gittins", "modified-ucb", "ucb1"),
)

PRESETS = (AD_FATIGUE, NO_FEEDBACK)
