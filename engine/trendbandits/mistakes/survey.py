"""A policy's errors in every round and block.

An error is a pull whose Q is below V by more than the tie tolerance. The value lost is the sum over
states of the chance of a visit times V − Q.
"""

from dataclasses import dataclass, replace
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits.backends import induction
from trendbandits.backends.base import Examiner
from trendbandits.kernels import blocks, shortfalls
from trendbandits.mistakes import checkpoints, plan
from trendbandits.mistakes.block import Block, block_of, checkpoints_key
from trendbandits.model.bandit import Bandit, Kinds
from trendbandits.model.problem import Problem
from trendbandits.policies import AnyPolicy
from trendbandits.policies.bayesian import OPTIMAL
from trendbandits.runtime.control import Control, Progress

if TYPE_CHECKING:
    import xarray as xr

_SHARE_TALLYING = 0.9  # of the progress, where the costliest error is opened too


class Mistake(NamedTuple):
    value_lost: float  # the chance of a visit times `shortfall`
    shortfall: float  # V − Q of the policy's pick
    pulls: tuple[int, ...]
    successes: tuple[int, ...]
    block: Block


class RoundErrors(NamedTuple):
    """By stored block. Each figure is for one order of the arms; `images` orders share it."""

    counts: np.ndarray  # [block, arm], descending among exchangeable arms
    images: np.ndarray
    states: np.ndarray  # that can occur
    wrong_states: np.ndarray  # weighted by the chance of erring in each
    wrong_visits: np.ndarray  # the chance of being in the block and erring
    value_lost: np.ndarray
    most_lost: np.ndarray  # in one state
    most_shortfall: np.ndarray


@dataclass(frozen=True)
class Survey:
    bandit: Bandit
    value: float  # the Bayes value if `bandit.counts_suffice`, and else the plan's own estimate
    rounds: list[RoundErrors]
    costliest: Mistake | None
    device: str = ""
    device_note: str = ""

    def by_round(self, figure: str) -> np.ndarray:
        return np.array([(errors.images * getattr(errors, figure)).sum() for errors in self.rounds])


def gittins_errors(
    problem: Problem,
    policy: AnyPolicy = "fh-gittins",
    *,
    backend: str = "auto",
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> "xr.Dataset":
    """How often, and at what cost, a `policy` pulls an arm that is not optimal on a `problem`.

    The policy is a name or a score function, as for `evaluate`. Every state is visited, so this
    reaches smaller problems than `solve` does. `backend` is "cpu", "gpu", or "auto" to let the size
    of the job decide. `progress` is called with the share done, from any thread. `cancel` is a
    `threading.Event`, and setting it raises `Cancelled`.

    The result is an `xarray.Dataset` of exact averages over the priors:

    - `visited_error_rate`, by round, is the chance that the policy errs in play.
    - `error_rate`, by round, is the share of all states in which it errs, visited or not.
    - `value_lost_by_round` is the expected reward that the errors of each round give up, and
      `value_lost` is their sum.
    - `bayes_value` is the optimal policy's expected reward, and `share_lost` is the share of it
      that is lost. Where the solution is only near the optimum, `planned_value` stands in its
      place, and the attribute `caveat` says so.

    The attributes `device` and `device_note` say what ran it, and why the GPU did not.

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(tb.trends.Gear(on=2, off=2))] * 2, horizon=6)
    >>> errors = tb.gittins_errors(problem, "ucb1")
    >>> round(errors["share_lost"].item(), 2)
    0.08
    """
    import xarray as xr

    found = survey(problem, policy, Control(progress, cancel), backend, locate=False)
    lost = found.by_round("value_lost")
    value_name = "bayes_value" if found.bandit.counts_suffice else "planned_value"
    variables = {
        "error_rate": ("round", found.by_round("wrong_states") / found.by_round("states")),
        "visited_error_rate": ("round", found.by_round("wrong_visits")),
        "value_lost_by_round": ("round", lost),
        "value_lost": lost.sum(),
        value_name: found.value,
        "share_lost": lost.sum() / found.value if found.value else 0.0,
    }
    labels = {
        "device": found.device,
        "device_note": found.device_note,
        "caveat": OPTIMAL.caveat(found.bandit),
    }
    return xr.Dataset(variables, {"round": np.array(found.bandit.schedule.rounds)}, attrs=labels)


def survey(
    problem: Problem,
    policy: AnyPolicy,
    control: Control,
    backend: str = "cpu",
    *,
    locate: bool = True,
) -> Survey:
    """With `locate` it also opens the costliest error, and leaves checkpoints for `open_block`."""

    def task(examiner: Examiner, control: Control) -> Survey:
        bandit = examiner.bandit
        tallying, locating = control.split(_SHARE_TALLYING if locate else 1)
        kept = checkpoints.tally(examiner, tallying)
        rounds = [_errors(bandit, pulls, tally) for pulls, tally in enumerate(examiner.tallies())]
        value = induction.first_value(examiner.device, kept.values[0])
        costliest = None
        if locate:
            if isinstance(policy, str):
                examiner.device.cache.put(checkpoints_key(bandit, policy), kept)
            if pulls := _costliest_block(rounds):
                costliest = _worst_in(block_of(examiner, kept, pulls, locating), pulls)
        return Survey(bandit, value, rounds, costliest)

    found, device, note = plan.examine(problem, policy, backend, control, task)
    return replace(found, device=device, device_note=note)


def _errors(bandit: Bandit, pulls: int, tally: np.ndarray) -> RoundErrors:
    counts = blocks.stage(bandit.kinds, pulls).counts
    images = _mirror_images(counts, bandit.kinds)
    most_successes = bandit.most_successes[np.arange(bandit.arms), counts]
    return RoundErrors(
        counts=counts,
        images=images,
        states=(most_successes + 1).prod(axis=1, dtype=int),
        wrong_states=tally[:, shortfalls.WRONG_STATES].copy(),
        wrong_visits=tally[:, shortfalls.WRONG_VISITS] / images,
        value_lost=tally[:, shortfalls.VALUE_LOST] / images,
        most_lost=tally[:, shortfalls.MOST_LOST] / images,
        most_shortfall=tally[:, shortfalls.MOST_SHORTFALL].copy(),
    )


def _mirror_images(counts: np.ndarray, kinds: Kinds) -> np.ndarray:
    """[block]: how many blocks it stands for, with the arms told apart."""
    images = np.ones(len(counts))
    for arm, kind in enumerate(kinds):
        # The arm can take the place of any of its kind so far, but equal counts look the same.
        alike = [other for other in range(arm + 1) if kinds[other] == kind]
        equal_counts = (counts[:, alike] == counts[:, [arm]]).sum(axis=1)
        images *= len(alike) / equal_counts
    return images


def _costliest_block(rounds: list[RoundErrors]) -> tuple[int, ...]:
    """The pulls of the block with the costliest error. Empty if the policy never errs.

    If it never reaches a state where it errs, the largest shortfall counts as costliest.
    """
    lost = np.concatenate([errors.most_lost for errors in rounds])
    shortfall = np.concatenate([errors.most_shortfall for errors in rounds])
    counts = np.concatenate([errors.counts for errors in rounds])
    if not shortfall.any():
        return ()
    measure = lost if lost.any() else shortfall
    # Of mirror images and other ties take the last, whatever the rounding.
    tied = np.flatnonzero(measure >= (1 - 1e-9) * measure.max())
    return tuple(counts[tied[-1]].tolist())


def _worst_in(block: Block, pulls: tuple[int, ...]) -> Mistake:
    lost = block.visits * block.shortfall
    measure = lost if lost.any() else block.shortfall
    state = np.unravel_index(measure.argmax(), measure.shape)
    return Mistake(
        value_lost=float(lost[state]),
        shortfall=float(block.shortfall[state]),
        pulls=pulls,
        successes=tuple(int(count) for count in state),
        block=block,
    )
