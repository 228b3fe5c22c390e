"""The settings of Metelli, Trovò, Pirola and Restelli, Stochastic Rising Bandits (2022)."""

from trendbandits.model.problem import Arm, GaussianArm, Problem
from trendbandits.model.trends import Formula
from trendbandits.scenario.model import Scenario

_NOISE = 0.1
_HORIZON = 50_000
_POLICIES = ("planner", "modified-ucb", "r-ed-ucb", "sliding-window-ucb", "ucb1")

MeansAndTrends = list[tuple[float, str]]


def _exponential(rate: int, pulls: int) -> str:
    return f"1 - exp(-{rate}*(n-1)/{pulls})"


def _power(size: int, exponent: float, start: int | None = None) -> str:
    return f"max(0, 1 - {size}/(n-1 + {start or size}^(1/{exponent}))^{exponent})"


_TWO: MeansAndTrends = [(0.4, "1 - 500/(n+499)"), (1, "min(1, (n-1)/25000)")]
_FIFTEEN: MeansAndTrends = [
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
    (1, f"min(1, 1.08*{_power(85, 0.8)})"),  # their code cuts it off there too
    (0.84, _power(219, 1)),
    (0.26, _power(124, 0.9)),
]


def _with_noise(arms: MeansAndTrends, note: str) -> Scenario:
    """As in the paper. It has no priors, so ours are about as wide as the means from 0 to 1."""
    noisy = tuple(GaussianArm(Formula(trend), (0.5, 0.3), _NOISE) for _, trend in arms)
    return Scenario(
        name=f"Rising bandits: {len(arms)} Gaussian arms",
        note=note,
        problem=Problem(noisy, _HORIZON),
        means=tuple(mean for mean, _ in arms),
        policies=_POLICIES,
        runs=20,
    )


def _as_clicks(arms: MeansAndTrends, note: str) -> Scenario:
    """With the same means."""
    return Scenario(
        name=f"Rising bandits: {len(arms)} arms",
        note=note,
        problem=Problem(tuple(Arm(Formula(trend)) for _, trend in arms), _HORIZON, "chance"),
        means=tuple(mean for mean, _ in arms),
        policies=_POLICIES,
        runs=20,
    )


TWO = _with_noise(
    _TWO,
    "Arm 1 is soon at 0.4, while arm 2 takes 25,000 pulls to reach 1. UCB1 stays with arm 1 and "
    "loses 18,000. R-ed-UCB sees the rise and loses 6,900. The Planner is told the trend, and "
    "loses 70.",
)
FIFTEEN = _with_noise(
    _FIFTEEN,
    "The best arm is slow to rise. R-ed-UCB is still exploring in round 50,000 and loses 27,000, "
    "while UCB1 settles on a fast riser and loses 13,000. The Planner knows the trends, and "
    "loses 850.",
)
TWO_AS_CLICKS = _as_clicks(
    _TWO,
    "Arm 1 is soon at 0.4, while arm 2 takes 25,000 pulls to reach 1. UCB1 stays with arm 1 and "
    "loses 18,000. R-ed-UCB sees the rise and loses 11,000. Modified UCB is told the trend, and "
    "loses 230.",
)
FIFTEEN_AS_CLICKS = _as_clicks(
    _FIFTEEN,
    "The best arm is slow to rise. R-ed-UCB is still exploring in round 50,000 and "
    "loses 28,000, while UCB1 settles on a fast riser and loses 13,000. The Planner knows "
    "the trends, and loses 1,100.",
)
