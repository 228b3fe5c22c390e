"""A policy's errors in every round and block.

An error is a pull whose Q is below V by more than the tie tolerance. The value lost is the sum over
states of the chance of a visit times V − Q.
"""

from dataclasses import dataclass, replace
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits.kernels import blocks, shortfalls
from trendbandits.mistakes import plan, segments
from trendbandits.mistakes.block import Block, block_of, checkpoints_key
from trendbandits.mistakes.examiners import Examiner
from trendbandits.model.bandit import Bandit, Kinds
from trendbandits.model.problem import Problem
from trendbandits.policies import AnyPolicy
from trendbandits.policies.bayesian import OPTIMAL
from trendbandits.runtime.control import Control, Progress

if TYPE_CHECKING:
    import xarray as xr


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
    """How often, and at what cost, a policy pulls an arm that is not optimal.

    By round: `error_rate` over all states, `visited_error_rate` over those the policy visits under
    the priors, and `value_lost_by_round`. In all: `value_lost`, `bayes_value` and `share_lost`.
    Where the plan is only near the optimum, `planned_value` stands in place of `bayes_value`.
    """
    import xarray as xr

    found = survey(problem, policy, Control(progress, cancel), backend, locate=False)
    lost, value = found.by_round("value_lost"), found.value
    return xr.Dataset(
        {
            "error_rate": ("round", found.by_round("wrong_states") / found.by_round("states")),
            "visited_error_rate": ("round", found.by_round("wrong_visits")),
            "value_lost_by_round": ("round", lost),
            "value_lost": lost.sum(),
            "bayes_value" if found.bandit.counts_suffice else "planned_value": value,
            "share_lost": lost.sum() / value if value else 0.0,
        },
        {"round": np.arange(1, problem.horizon + 1)},
        {
            "device": found.device,
            "device_note": found.device_note,
            "caveat": OPTIMAL.caveat(found.bandit),
        },
    )


def survey(
    problem: Problem,
    policy: AnyPolicy,
    control: Control,
    backend: str = "cpu",
    *,
    locate: bool = True,
) -> Survey:
    """With `locate` it also opens the costliest error, and leaves checkpoints for `open_block`."""

    def job(examiner: Examiner, control: Control) -> Survey:
        bandit, checkpoints = examiner.bandit, segments.Checkpoints()
        tallying, locating = control.side_by_side([10, locate])
        segments.tally(examiner, checkpoints, tallying)
        rounds = [_errors(bandit, *each) for each in enumerate(examiner.tallies())]
        value = float(examiner.backend.get(checkpoints.values[0][:1])[0])
        if not locate:
            return Survey(bandit, value, rounds, None)
        if isinstance(policy, str):
            examiner.backend.cache.put(checkpoints_key(bandit, policy), checkpoints)
        pulls = _costliest_block(rounds)
        mistake = (
            _worst_in(block_of(examiner, checkpoints, pulls, locating), pulls) if pulls else None
        )
        return Survey(bandit, value, rounds, mistake)

    found, device, note = plan.examine(problem, policy, backend, control, job)
    return replace(found, device=device, device_note=note)


def _errors(bandit: Bandit, pulls: int, tally: np.ndarray) -> RoundErrors:
    counts = blocks.stage(bandit.kinds, pulls).counts
    images = _mirror_images(counts, bandit.kinds)
    return RoundErrors(
        counts,
        images,
        states=(bandit.most_successes[np.arange(bandit.arms), counts] + 1).prod(axis=1, dtype=int),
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
        so_far = counts[:, : arm + 1][:, np.equal(kinds[: arm + 1], kind)]
        images *= so_far.shape[1] / (so_far == so_far[:, -1:]).sum(axis=1)
    return images


def _costliest_block(rounds: list[RoundErrors]) -> tuple[int, ...]:
    """If no error is ever reached, that of the largest. Empty if there is none."""
    lost, shortfall, counts = (
        np.concatenate([getattr(errors, name) for errors in rounds])
        for name in ("most_lost", "most_shortfall", "counts")
    )
    if not shortfall.any():
        return ()
    measure = lost if lost.any() else shortfall
    # Of mirror images and other ties the last, whatever the rounding.
    return tuple(counts[np.flatnonzero(measure >= (1 - 1e-9) * measure.max())[-1]].tolist())


def _worst_in(block: Block, pulls: tuple[int, ...]) -> Mistake:
    lost = block.visits * block.shortfall
    at = np.unravel_index((lost if lost.any() else block.shortfall).argmax(), lost.shape)
    return Mistake(float(lost[at]), float(block.shortfall[at]), pulls, tuple(map(int, at)), block)
