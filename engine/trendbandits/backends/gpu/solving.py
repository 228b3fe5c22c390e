"""The optimal policy on a card."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from trendbandits.backends import induction, segments
from trendbandits.backends.base import Optimum
from trendbandits.backends.gpu import needs, sliding
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.jobs import Solving
from trendbandits.kernels.blocks import Stage
from trendbandits.kernels.run_lengths import mask_type
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import memory
from trendbandits.runtime.control import Control


class BestArms(NamedTuple):
    """The optimal policy on the card: a mask for each state, and all stages' blocks end to end."""

    kinds: Any
    counts: Any
    strides: Any
    offsets: Any  # into `masks`
    masks: Any
    first_blocks: list[int]  # by stage

    @property
    def nbytes(self) -> int:
        arrays = (self.kinds, self.counts, self.strides, self.offsets, self.masks)
        return sum(array.nbytes for array in arrays)


def solve(job: Solving, card: CardDevice, control: Control) -> Optimum:
    size = needs.of(job).bytes
    if size > card.capacity and job.bandit.arms == 2 and not job.keep_policy:
        return Optimum(sliding.value(job.bandit, card, control), policy=[])
    with card.reserve(size, job.name, control), _room_on_host(job, control):
        return induction.solve(job, card, control)


def _room_on_host(job: Solving, control: Control) -> Any:
    if not job.keep_policy:
        return nullcontext()
    return memory.reserve(induction.policy_bytes(job.bandit), f"keeping {job.name}", control)


def best_arms(bandit: Bandit, card: CardDevice, control: Control) -> BestArms:
    """The optimal policy, left on the card for all jobs on this bandit."""
    key = ("optimal", bandit.key)
    return card.cache.shared(key, lambda: _solve_into_masks(bandit, card, control), control)


def _solve_into_masks(bandit: Bandit, card: CardDevice, control: Control) -> BestArms:
    stages: list[Stage] = []
    with card.reserve(needs.best_arms_bytes(bandit), Solving.name, control):
        lengths = segments.stage_lengths(bandit).astype(np.int64)
        starts = np.cumulative_sum(lengths, include_initial=True).tolist()
        masks = card.lasting(starts[-1], mask_type(bandit.arms))
        for stage in induction.stages(bandit, card, control):
            start = starts[stage.pulls]
            card.induct(stage, masks=masks[start:])
            here = stage.transition.on_host.stage
            stages.append(here._replace(offsets=here.offsets[:-1] + start))
    stages.reverse()
    tables = [
        np.array(bandit.kinds, np.int32),
        np.concatenate([stage.counts for stage in stages]),
        np.concatenate([stage.strides for stage in stages]),
        np.concatenate([stage.offsets for stage in stages]),
    ]
    kinds, counts, strides, offsets = card.put(tables, lasting=True)
    return BestArms(kinds, counts, strides, offsets, masks, segments.first_blocks(bandit))
