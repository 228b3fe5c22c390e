"""Beyond the solver's reach."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Boredom
from trendbandits.scenario.model import Scenario

MANY_ARMS = Scenario(
    name="Twelve arms, 10,000 rounds",
    note=(
        "No solver reaches this size, yet the bound shows how little is left to gain. No policy "
        "can lose less than about 19, and the Planner loses about 26. Thompson sampling ignores "
        "the boredom, and loses 1,600."
    ),
    problem=Problem((Arm(Boredom(1, 0.3, 2500)),) * 12, horizon=10_000),
    policies=("planner", "thompson", "modified-ucb", "a-ucb"),
    runs=100,
)
