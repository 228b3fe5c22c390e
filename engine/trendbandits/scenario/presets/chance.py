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


def _rising(name: str, arms: list[tuple[float, str]], note: str) -> Scenario:
    """A setting of Metelli, Trovò, Pirola and Restelli, Stochastic Rising Bandits (2022).

    Their rewards have Gaussian noise. Ours are clicks with the same means.
    """
    return Scenario(
        name=f"Rising bandits: {name}",
        note=note,
        problem=Problem(tuple(Arm(Formula(trend)) for _, trend in arms), 50_000, "chance"),
        means=tuple(mean for mean, _ in arms),
        policies=("planner", "modified-ucb", "r-ed-ucb", "sliding-window-ucb", "ucb1"),
        runs=20,
    )


def _exponential(rate: int, pulls: int) -> str:
    return f"1 - exp(-{rate}*(n-1)/{pulls})"


def _power(size: int, exponent: float, start: int | None = None) -> str:
    return f"max(0, 1 - {size}/(n-1 + {start or size}^(1/{exponent}))^{exponent})"


RISING_TWO = _rising(
    "2 arms",
    [(0.4, "1 - 500/(n+499)"), (1, "min(1, (n-1)/25000)")],
    "Arm 1 is soon at 0.4, while arm 2 takes 25,000 pulls to reach 1. UCB1 stays with arm 1 and "
    "loses 18,000. R-ed-UCB sees the rise and loses 11,000. Modified UCB is told the trend, and "
    "loses 230.",
)
RISING_FIFTEEN = _rising(
    "15 arms",
    [
        (1, _power(177, 0.8)),
        (0.91, _power(571, 0.9)),
        (0.73, _exponential(3, 162)),
        (0.16, _exponential(3, 949)),
        (0.48, _power(144, 1)),
        (0.43, _power(195, 0.9, start=199)),
        (0.79, _power(695, 0.9)),
        (0.62, _exponential(1, 271)),
        (0.23, _exponential(1, 849)),
        (0.39, _exponential(5, 457)),
        (0.37, _power(290, 1)),
        (0.17, _power(223, 1)),
        (1, f"min(1, 1.08*{_power(85, 0.8)})"),  # theirs passes 1, which no chance can
        (0.84, _power(219, 1)),
        (0.26, _power(124, 0.9)),
    ],
    "The best arm is slow to rise. R-ed-UCB is still exploring in round 50,000 and "
    "loses 28,000, while UCB1 settles on a fast riser and loses 13,000. The Planner knows "
    "the trends, and loses 1,100.",
)

PRESETS = (AD_FATIGUE, NO_FEEDBACK, RISING_TWO, RISING_FIFTEEN)
