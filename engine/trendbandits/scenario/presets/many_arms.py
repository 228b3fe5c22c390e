"""Beyond the solver's reach."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Boredom
from trendbandits.scenario.model import Scenario

MANY_ARMS = Scenario(
    name="Twelve arms, 10,000 rounds",
    note=(
        "No solver reaches this size, yet the bound shows how little is left to gain. No policy "
        "can lose less than about 19, and the Planner loses about 26. Modified UCB knows "
        "the boredom too, but explores too long, and loses 220."
    ),
    problem=Problem((Arm(Boredom(1, 0.3, 2500)),) * 12, horizon=10_000),
    policies=("planner", "modified-kl-ucb", "modified-ucb"),
    runs=100,
)
