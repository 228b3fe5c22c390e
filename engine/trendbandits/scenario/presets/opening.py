"""The scenario that the dashboard opens on."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Gear
from trendbandits.scenario.model import Scenario

DEFAULT = Scenario(
    name="Crossing the gap",
    note=(
        "Two arms pay, dry up, then pay again. Each curve is what a policy has lost against an "
        "oracle that knows the better arm. The best ones cross the gap early and win in the end. "
        "Drag a point of the trend and see who copes."
    ),
    problem=Problem((Arm(Gear(on=15, off=20)),) * 2, horizon=60),
    means=(0.7, 0.45),
    policies=("optimal", "planner", "fh-gittins", "ucb1", "a-ucb"),
)
