"""What solving a problem will take. The rates are fitted by `benchmarks/estimates.py`.

Only `estimate` allows for this machine's speed. All other seconds in the engine are nominal.
"""

from dataclasses import dataclass, replace

from trendbandits.kernels import counting, posteriors
from trendbandits.kernels.run_lengths import mask_type
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.runtime import pace, threads
from trendbandits.solver import two_arms

_SECONDS_A_STAGE = 1e-4
_SECONDS_A_STATE_AND_ARM = 0.8e-9
_SECONDS_A_BLOCK_AND_ARM_PAIR = 1.2e-8
_SECONDS_A_STATE_IN_PLACE = 1e-9
_POLICY_SLOWDOWN, _POLICY_SLOWDOWN_IN_PLACE = 2.4, 1.5
_POLICY_COPIES = 3  # at the peak, while two arms' policy is sorted from tiles into stages
_MANY_ARMS_SLOWDOWN = 1.5  # past four arms the loops over them are not unrolled


@dataclass(frozen=True)
class Estimate:
    states: float  # stored, over all rounds
    bytes: float
    seconds: float  # on this machine's CPU threads


def estimate(problem: Problem, keep_policy: bool = True) -> Estimate:
    """The size of `solve`'s work, found in milliseconds."""
    needs = solving(Bandit.of(problem), keep_policy)
    return replace(needs, seconds=needs.seconds * pace.slowness())


def solving(bandit: Bandit, keep_policy: bool) -> Estimate:
    needs = by_stages(bandit, keep_policy)
    if bandit.arms != 2:
        return needs
    each = _SECONDS_A_STATE_IN_PLACE * (_POLICY_SLOWDOWN_IN_PLACE if keep_policy else 1)
    seconds = each * needs.states / speed_up() + _SECONDS_A_STAGE + posteriors.seconds(bandit)
    size = two_arms.value_bytes(bandit) + keep_policy * _POLICY_COPIES * policy_bytes(bandit)
    return Estimate(needs.states, size, seconds)


def speed_up() -> float:
    """Of all the threads over one. Memory bandwidth does not grow with them: 16 gave 4.5."""
    return min(threads.count(), 1.5 * threads.count() ** 0.4)


def by_stages(bandit: Bandit, keep_policy: bool) -> Estimate:
    kinds, arms, last = bandit.kinds, bandit.arms, bandit.horizon - 1
    states = float(counting.states_per_stage(kinds, last).sum())
    blocks = float(counting.blocks_per_stage(kinds, last).sum())
    slowdown = _POLICY_SLOWDOWN if keep_policy else _MANY_ARMS_SLOWDOWN if arms > 4 else 1
    work = _SECONDS_A_STATE_AND_ARM * states * arms * slowdown
    return Estimate(
        states,
        counting.two_stages_bytes(kinds, last) + keep_policy * policy_bytes(bandit),
        _SECONDS_A_STAGE * bandit.horizon
        + _SECONDS_A_BLOCK_AND_ARM_PAIR * blocks * arms**2
        + work / speed_up()
        + posteriors.seconds(bandit),
    )


def mask_bytes(bandit: Bandit) -> float:
    """Of the optimal policy as a card holds it."""
    lengths = counting.stage_lengths(bandit.kinds, bandit.horizon - 1)
    return float(lengths.sum() * mask_type(bandit.arms)().itemsize)


def policy_bytes(bandit: Bandit) -> float:
    """A row of states holds about two runs, and is somewhat longer than the mean count."""
    kinds, arms, last = bandit.kinds, bandit.arms, bandit.horizon - 1
    rows = counting.states_per_stage(kinds, last).sum() / (1 + 1.1 * last / arms)
    run_bytes = 5 if arms <= 8 else 12
    return float(2 * run_bytes * rows + 8 * counting.blocks_per_stage(kinds, last).sum())
