"""The policies that need no planning: the UCB family, the greedy family and the baselines."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from trendbandits import backends
from trendbandits.backends.base import Backend
from trendbandits.kernels.scores import kl_bounds
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import Player, Policy
from trendbandits.policies.scoring import ArmStates, IndexPolicy
from trendbandits.runtime.control import Control


def _rate(arms: ArmStates) -> np.ndarray:
    return arms.successes / arms.pulls


def _ucb1(arms: ArmStates) -> np.ndarray:
    return _rate(arms) + np.sqrt(2 * math.log(arms.round) / arms.pulls)


def _kl_ucb(arms: ArmStates) -> np.ndarray:
    if isinstance(arms.pulls, np.ndarray):
        return kl_bounds(arms.pulls, arms.successes, math.log(arms.round))
    card = backends.open_gpu()
    return card.kl_bounds(arms.pulls, arms.successes, math.log(arms.round), arms.arm_count)


def _explore_then_commit(arms: ArmStates) -> np.ndarray:
    horizon = arms.round + arms.remaining - 1
    trial = math.ceil((horizon / arms.arm_count) ** (2 / 3) - 1e-9)
    # An arm with more pulls than the trial is the one committed to.
    after_trial = np.where(arms.pulls > trial, 2.0, _rate(arms))
    return np.where(arms.pulls < trial, 2 + trial - arms.pulls, after_trial)


@dataclass(frozen=True)
class _BuiltIn(IndexPolicy):
    portable = True


class _RoundRobin(Policy):
    reach = 0.01
    symmetric = False

    def player(self, bandit: Bandit, backend: Backend, control: Control) -> Player:
        def rule(states: States) -> Any:
            chances = backend.xp.zeros(states.pulls.shape)
            chances[:, (states.round - 1) % bandit.arms] = 1
            return chances

        return lambda _: rule


CLASSIC = (
    _BuiltIn(
        "ucb1",
        "UCB1",
        "Adds a bonus for uncertainty to each arm's success rate. It ignores the trend.",
        _ucb1,
    ),
    _BuiltIn(
        "kl-ucb",
        "KL-UCB",
        "Like UCB1, with a tighter bonus made for yes-or-no outcomes. It ignores the trend.",
        _kl_ucb,
        seconds_a_score=1.3e-7,
    ),
    _BuiltIn(
        "a-ucb",
        "A-UCB",
        "UCB1 times what the arm's next pull pays. It sees the trend one step ahead only.",
        lambda arms: _ucb1(arms) * arms.next_payout,
    ),
    _BuiltIn(
        "modified-ucb",
        "Modified UCB",
        "UCB1 times all that the arm would pay if it got every remaining round.",
        lambda arms: _ucb1(arms) * arms.payout_ahead,
        seconds_a_score=4e-8,
    ),
    _BuiltIn(
        "modified-kl-ucb",
        "Modified KL-UCB",
        "KL-UCB times all that the arm would pay if it got every remaining round.",
        lambda arms: _kl_ucb(arms) * arms.payout_ahead,
        seconds_a_score=1.3e-7,
    ),
    _BuiltIn(
        "greedy",
        "Greedy",
        "Tries each arm once, then always pulls the best success rate so far. It can lock in on "
        "a poor arm.",
        _rate,
        reach=0.45,
    ),
    _BuiltIn(
        "random",
        "Random",
        "Pulls any arm with the same chance. It learns the most evenly and uses none of it.",
        lambda arms: 0.0,
        reach=0.8,
    ),
    _BuiltIn(
        "epsilon-greedy",
        "ε-greedy",
        "Greedy, but one pull in ten goes to a random arm.",
        _rate,
        exploration=lambda round_, arms: 0.1,
        reach=0.8,
    ),
    _BuiltIn(
        "epsilon-decreasing",
        "ε-decreasing",
        "Greedy, but in round t a pull goes to a random arm with the chance 2 × arms / t.",
        _rate,
        exploration=lambda round_, arms: min(1.0, 2 * arms / round_),
        reach=0.8,
    ),
    _RoundRobin("round-robin", "Round-robin", "Pulls the arms in turn, whatever happens."),
    _BuiltIn(
        "explore-then-commit",
        "Explore, then commit",
        "An A/B test: gives each arm (horizon / arms)^⅔ pulls, then keeps the winner for good.",
        _explore_then_commit,
        reach=0.02,
    ),
)
