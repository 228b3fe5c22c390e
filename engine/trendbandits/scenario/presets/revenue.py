"""Amounts of money."""

from trendbandits.model.problem import GaussianArm, Problem
from trendbandits.model.trends import Boredom
from trendbandits.scenario.model import Scenario

_OFFERS = ("Discount", "Bundle", "Free shipping")

PER_MAIL = Scenario(
    name="Revenue per mail",
    note=(
        "Three offers bring in 1.10, 0.85 and 0.60 a mail, with a noise of 8, and each tires as it "
        "is sent. Over 30 days of 10,000 mails an even split loses 15,000, Thompson sampling "
        "1,700, and the Planner, which knows the fatigue, 290."
    ),
    problem=Problem(
        tuple(GaussianArm(Boredom(1, 0.4, 120_000), (0.8, 0.3), 8, name) for name in _OFFERS),
        horizon=300_000,
        batch=10_000,
        delay=1,
    ),
    means=(1.1, 0.85, 0.6),
    policies=("planner", "thompson", "greedy", "round-robin"),
    runs=100,
)
