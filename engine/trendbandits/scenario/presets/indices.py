"""Lessons on what an index is."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Gear
from trendbandits.scenario.index import IndexView
from trendbandits.scenario.model import Scenario

TEXTBOOK = Scenario(
    name="What an arm is worth",
    note=(
        "An untried arm succeeds half of the time, yet at a discount of 0.9 it beats any safe "
        "payout below 0.7029: you can keep it if it is good, and leave it if it is not."
    ),
    problem=Problem((Arm(),) * 2, horizon=30),
    policies=("optimal", "fh-gittins", "discounted-gittins"),
    tab="index",
    index=IndexView(discounted=True, discount=0.9, safe_payout=0.6),
)

THROUGH_THE_GAP = Scenario(
    name="Kept through the gap",
    note=(
        "The next 10 pulls pay nothing, but an arm that has won 8 of 10 makes up for them "
        "afterwards. Lengthen the gap, or shorten the game, until it no longer does."
    ),
    problem=Problem((Arm(Gear(on=10, off=10)),) * 2, horizon=50),
    policies=("optimal", "fh-gittins", "discounted-gittins"),
    tab="index",
    index=IndexView(successes=8, failures=2, safe_payout=0.45),
)

PRESETS = (TEXTBOOK, THROUGH_THE_GAP)
