"""Policies for changing arms that see only the rewards. They show what knowing the trend buys."""

import math

from trendbandits.kernels import scores
from trendbandits.kernels.scores import Score
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import Basis, Parameter, Policy
from trendbandits.policies.scoring import HistoryPolicy
from trendbandits.runtime import limits

_WINDOW = Parameter(
    "window",
    symbol="window",
    label="Rounds kept (0: the usual)",
    value=0,
    low=0,
    high=limits.MAX_HORIZON,
    usual=(5, 100),
    whole=True,
)
_FACTOR = Parameter(
    "c",
    symbol="c",
    label="Factor of ln t in the bound",
    value=0.6,
    low=0,
    high=1000,
    usual=(0.1, 3),
)
_SIGMA = Parameter(
    "sigma",
    symbol="σ",
    label="Noise of a reward",
    value=0.5,
    low=0,
    high=limits.MAX_PAYOUT,
    usual=(0.05, 1),
)
_CONFIDENCE = Parameter(
    "confidence",
    symbol="α",
    label="Confidence: α in 1 − t^−α",
    value=1.0,
    low=0,
    high=1000,
    usual=(0.1, 5),
)
_SHARE = Parameter(
    "share",
    symbol="share",
    label="Share of pulls in a window",
    value=0.25,
    low=0.001,
    high=0.5,
    usual=(0.05, 0.5),
)


def _sliding(policy: Policy, bandit: Bandit) -> Score:
    usual = max(1, math.floor(4 * math.sqrt(bandit.horizon * math.log(bandit.horizon))))
    window = policy.setting("window") or float(usual)
    return Score(scores.WINDOW, width=policy.setting("c"), window_rounds=window)


def _noise(policy: Policy) -> float:
    """σ²·α, for the confidence level t^−α."""
    return policy.setting("sigma") ** 2 * policy.setting("confidence")


TREND_BLIND = (
    HistoryPolicy(
        "sliding-window-ucb",
        "Sliding-window UCB",
        "UCB on the rewards of the last rounds only, so that it follows any change late. It does "
        "not know the trend.",
        basis=Basis("recent mean reward + bonus", "bound"),
        parameters=(_WINDOW, _FACTOR),
        define=_sliding,
    ),
    HistoryPolicy(
        "raw-ucb",
        "RAW-UCB",
        "For arms that only get worse: takes the tightest upper bound from any window of an arm's "
        "last rewards. It does not know the trend.",
        basis=Basis("least upper bound over recent windows", "bound"),
        parameters=(_SIGMA, _CONFIDENCE),
        define=lambda policy, _: Score(scores.RAW, width=2 * _noise(policy)),
    ),
    HistoryPolicy(
        "r-ed-ucb",
        "R-ed-UCB",
        "For arms that only get better: carries a line through an arm's recent rewards forwards, "
        "and adds a bonus. It does not know the trend.",
        basis=Basis("projected reward + bonus", "bound"),
        parameters=(_SIGMA, _CONFIDENCE._replace(value=4.0), _SHARE),
        define=lambda policy, _: Score(
            scores.RISING, width=10 * _noise(policy), window_share=policy.setting("share")
        ),
    ),
)
