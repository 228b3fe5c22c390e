"""The scenario that the dashboard opens on."""

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trends import Gear
from trendbandits.scenario.model import Scenario

DEFAULT = Scenario(
    name="Crossing the gap",
    note=(
        "Each arm pays for 20 pulls, pays nothing for the next 20, then pays again. Regret is what "
        "a policy has earned less than an oracle that knows the better arm. Drag a point of the "
        "trend and see who copes."
    ),
    problem=Problem((Arm(Gear(on=20, off=20)),) * 2, horizon=60),
    means=(0.6, 0.45),
    policies=("optimal", "fh-gittins", "kl-ucb", "a-ucb"),
)
