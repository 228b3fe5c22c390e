"""Policies for changing arms that see only the rewards. They show what knowing the trend buys."""

import math

import numpy as np

from trendbandits.kernels import formulas, simulation
from trendbandits.kernels.formulas import Formula
from trendbandits.model.bandit import Bandit
from trendbandits.policies.base import (
    Basis,
    Cost,
    Explanation,
    Parameter,
    Policy,
    Position,
)
from trendbandits.policies.simulated import SimulatedPolicy
from trendbandits.runtime import limits
from trendbandits.runtime.control import Control

_SIGMA = Parameter("sigma", "σ", "Noise of a reward", 0.5, 0, limits.MAX_PAYOUT, (0.05, 1))


class _WithMemory(SimulatedPolicy):
    remembers = True

    def cost(self, bandit: Bandit) -> Cost:
        searched = self.formula(bandit).code == formulas.RAW
        windows = 1 + 3 * math.sqrt(bandit.horizon / bandit.arms) * searched
        return Cost(per_choice=1.2e-8 * bandit.arms * windows)

    def why_not_exact(self, bandit: Bandit) -> str:
        return f"{self.title} chooses by the order of the rewards, not by counts"

    def explain(self, bandit: Bandit, position: Position, control: Control) -> Explanation:
        run = simulation.run_at(0, np.zeros(bandit.arms), *position, bandit.horizon)
        return Explanation.highest(self.scorer(bandit, run, 0)(position.states.round))


def _sliding(policy: Policy, bandit: Bandit) -> Formula:
    usual = max(1, math.floor(4 * math.sqrt(bandit.horizon * math.log(bandit.horizon))))
    window = policy.setting("window") or usual
    return Formula(formulas.WINDOW, width=policy.setting("c"), length=window)


def _noise(policy: Policy) -> float:
    """σ²·α, for the confidence level t^−α."""
    return policy.setting("sigma") ** 2 * policy.setting("confidence")


def _confidence(value: float) -> Parameter:
    return Parameter("confidence", "α", "Confidence: α in 1 − t^−α", value, 0, 1000, (0.1, 5))


TREND_BLIND = (
    _WithMemory(
        "sliding-window-ucb",
        "Sliding-window UCB",
        "UCB on the rewards of the last rounds only, so that it follows any change late. It does "
        "not know the trend.",
        basis=Basis("recent mean reward + bonus", "bound"),
        parameters=(
            Parameter(
                "window",
                "window",
                "Rounds kept (0: the usual)",
                0,
                0,
                limits.MAX_HORIZON,
                (5, 100),
                True,
            ),
            Parameter("c", "c", "Factor of ln t in the bound", 0.6, 0, 1000, (0.1, 3)),
        ),
        define=_sliding,
    ),
    _WithMemory(
        "raw-ucb",
        "RAW-UCB",
        "For arms that only get worse: takes the tightest upper bound from any window of an arm's "
        "last rewards. It does not know the trend.",
        basis=Basis("least upper bound over recent windows", "bound"),
        parameters=(_SIGMA, _confidence(1.0)),
        define=lambda policy, _: Formula(formulas.RAW, width=2 * _noise(policy)),
    ),
    _WithMemory(
        "r-ed-ucb",
        "R-ed-UCB",
        "For arms that only get better: carries a line through an arm's recent rewards forwards, "
        "and adds a bonus. It does not know the trend.",
        basis=Basis("projected reward + bonus", "bound"),
        parameters=(
            _SIGMA,
            _confidence(4.0),
            Parameter(
                "share", "share", "Share of pulls in a window", 0.25, 0.001, 0.5, (0.05, 0.5)
            ),
        ),
        define=lambda policy, _: Formula(
            formulas.RISING, width=10 * _noise(policy), length=policy.setting("share")
        ),
    ),
)
