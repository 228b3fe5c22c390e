"""The planning policies' rule for each round. `planning.py` has the definitions."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from trendbandits.choosers import Rule, Rules, arm_states
from trendbandits.kernels import outcomes, pair_indices, planning, stopping
from trendbandits.kernels.jit import triangle_size
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.ties import split_ties
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.planning_guard import Guard
from trendbandits.runtime import cache
from trendbandits.runtime.control import Control

_SECONDS_BETWEEN_CHECKS = 0.1
_KEPT_BYTES = 16e6


class _OptimisticMeans(NamedTuple):
    by_round: dict[int, np.ndarray]  # [kind, triangle], NaN until found
    nbytes: int


def rules(bandit: Bandit, control: Control, *, margin: float, one_rival: bool) -> Rules:
    """With a `margin` of 1 no arm is ruled out."""
    if bandit.arms == 1:
        return lambda _round: Rule(lambda states: np.ones(states.pulls.shape))
    tables = outcomes.believed(bandit)
    kinds = np.array(bandit.kinds)
    # Where beliefs ignore the trend so do optimistic means, which then outlast a redrawn payout.
    learning = bandit.without_trends if bandit.outcome.conjugate else bandit
    learning_kinds = np.array(learning.kinds)
    kept = _kept_optimistic_means(learning, control)
    flat = flat_arm(bandit.horizon, prior=np.ones(2))
    guard = Guard(bandit, margin, control)
    latest = _unknown(bandit, bandit.horizon) if bandit.arms == 2 else None

    def rule_of(round_: int) -> Rule:
        remaining = bandit.schedule.remaining(round_)
        known_means = kept.by_round[round_] if kept else _unknown(learning, round_)
        of_a_pair = None
        if latest is not None:
            of_a_pair = pair_indices.Found(kinds, _unknown(bandit, round_), latest)
        at_once = _states_between_checks(bandit.arms, remaining)

        def indices(pulls: np.ndarray, successes: np.ndarray) -> np.ndarray:
            own_flat = flat._replace(priors=np.ones((1, 2)))  # the kernel overwrites them
            hopes = planning.optimistic_means(
                tables, own_flat, learning_kinds, pulls, successes, remaining, known_means
            )
            allowed = guard.allowed(pulls, successes, remaining)
            if of_a_pair is None:
                return planning.leading_indices(
                    tables, pulls, successes, hopes, remaining, allowed, kinds, one_rival
                )
            return pair_indices.indices(
                tables, pulls, successes, hopes, remaining, allowed, of_a_pair
            )

        def choose(states: States) -> np.ndarray:
            found = np.empty(states.pulls.shape)
            for first in range(0, len(found), at_once):
                control.check()
                part = slice(first, first + at_once)
                found[part] = indices(states.pulls[part], states.successes[part])
            return split_ties(found)

        return Rule(choose)

    return rule_of


@lru_cache(maxsize=1024)
def _states_between_checks(arms: int, remaining: int) -> int:
    return 1 + int(_SECONDS_BETWEEN_CHECKS / stopping.work(arms, remaining).seconds())


def flat_arm(rounds: int, prior: np.ndarray) -> ArmTables:
    """One arm that always pays 1."""
    return outcomes.known(Bandit(trends=np.ones((1, rounds)), priors=np.array([prior], float)))


def _unknown(bandit: Bandit, round_: int) -> np.ndarray:
    """[kind, triangle]: room for a number in each state that one arm can be in."""
    return np.full((bandit.one_of_each_kind.arms, triangle_size(round_)), np.nan)


def _kept_optimistic_means(bandit: Bandit, control: Control) -> _OptimisticMeans | None:
    """Those that earlier jobs have found, unless they would be too many to keep."""
    size = 8 * arm_states(bandit)
    if size > _KEPT_BYTES:
        return None

    def none_found() -> _OptimisticMeans:
        by_round = {round_: _unknown(bandit, round_) for round_ in bandit.schedule.rounds}
        return _OptimisticMeans(by_round, nbytes=size)

    return cache.shared(("optimistic means", bandit.key), none_found, control)
