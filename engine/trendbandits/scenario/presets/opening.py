"""The scenario that the dashboard opens on."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Gear
from trendbandits.scenario.model import Scenario

DEFAULT = Scenario(
    name="Crossing the gap",
    note=(
        "Two arms pay, dry up, then pay again, as the trend on the left shows. Each curve is what "
        "a policy loses against an oracle that knows which arm is better. Drag a point of the "
        "trend and see who copes."
    ),
    problem=Problem((Arm(Gear(on=15, off=20)),) * 2, horizon=60),
    means=(0.7, 0.45),
    policies=("optimal", "fh-gittins", "ucb1", "a-ucb"),
)
