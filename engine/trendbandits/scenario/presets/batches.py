"""Experiments that decide many pulls at a time."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Boredom, Learning
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.sweep import Axis, Sweep

_SUBJECTS = ("Sale", "News", "Tips", "Last chance")

MAIL_CAMPAIGN = Scenario(
    name="A mail campaign with fatigue",
    note=(
        "Four subject lines tire as they are sent, 20,000 mails go out a day for 30 days, and "
        "clicks come a day late. An even split loses 791 clicks, Thompson sampling 135, and the "
        "planner, which knows the fatigue, 5."
    ),
    problem=Problem(
        tuple(Arm(Boredom(1, 0.3, 150_000), prior=(8, 392), name=name) for name in _SUBJECTS),
        horizon=600_000,
        trend_scales="chance",
        batch=20_000,
        delay=1,
    ),
    means=(0.03, 0.022, 0.018, 0.012),
    policies=("planner", "thompson", "greedy", "round-robin", "explore-then-commit"),
    runs=100,
)

TRIAL_IN_BLOCKS = Scenario(
    name="A trial in blocks",
    note=(
        "A trial treats 120 patients in blocks of 20, and a success of the new method counts for "
        "less until the team has practice. The exact optimum gives 4 of the first 20 that method, "
        "and loses 4.7 successes. Deciding patient by patient it would lose 2.1. The Sweep tab "
        "shows what each size of block costs."
    ),
    problem=Problem(
        (Arm(name="Usual care"), Arm(Learning(0.5, 1, 15), name="New method")),
        horizon=120,
        batch=20,
    ),
    policies=("optimal", "planner", "thompson", "round-robin"),
    sweep=Sweep(axes=(Axis(parameter="batch", first=10, last=60, steps=6),)),
)

PRESETS = (MAIL_CAMPAIGN, TRIAL_IN_BLOCKS)
