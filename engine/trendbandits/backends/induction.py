"""Backward induction on any device, from the last round to the first.

V = max over a of Q_a, with Q_a = p_a·(payout + V(success)) + (1 − p_a)·V(failure), and V = 0 after
the last round. Two stages of values suffice.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from trendbandits.backends.base import Device, Optimum, PlacedTables, ValueStage
from trendbandits.backends.jobs import Solving
from trendbandits.kernels import blocks, counting, outcomes, run_lengths
from trendbandits.kernels.blocks import PADDING
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control


def stages(
    bandit: Bandit,
    device: Device,
    control: Control,
    pulls: range | None = None,
    *,
    above: Any = None,
    room: Mapping[int, Any] | None = None,
    tables: PlacedTables | None = None,
) -> Iterator[ValueStage]:
    """The stages with these `pulls`, from the last down. Solve each before you take the next.

    `above` has the values of the stage after them, unless that is at the horizon. A stage's own
    values go into its `room`, or else last until the stage after the next is taken.
    """
    pulls = pulls or range(bandit.horizon)
    tables = tables or device.place(outcomes.believed(bandit))
    lengths = counting.stage_lengths(bandit.kinds, bandit.horizon)[pulls.start : pulls.stop]
    shares_done = np.cumsum(lengths[::-1]) / lengths.sum()
    next_values = above
    if pulls.stop == bandit.horizon:
        next_values = device.xp.zeros(bandit.horizon + 2 * PADDING)  # one row serves all blocks
    spares: dict[int, Any] = {}  # by the parity of the pulls
    transitions = device.ahead(blocks.transitions(bandit.kinds, pulls[::-1], bandit.horizon))
    for transition, share_done in zip(transitions, shares_done.tolist(), strict=True):
        played = transition.on_host.pulls
        if room is not None:
            values = room[played]
        elif played % 2 in spares:
            values = spares[played % 2]
        else:
            values = device.xp.zeros(int(transition.on_host.offsets[-1]) + PADDING)
            spares[played % 2] = values
        yield ValueStage(transition, tables, next_values=next_values, values=values)
        control.report(min(1.0, share_done))
        next_values = values


def solve(job: Solving, device: Device, control: Control) -> Optimum:
    """Solve stage by stage. The caller holds the memory."""
    policy = []
    unfinished = None
    for stage in stages(job.bandit, device, control):
        if not job.keep_policy:
            device.induct(stage)
            continue
        started = device.induct_and_keep(stage)
        # The policy is taken one stage late, so that a GPU has its next stage queued meanwhile.
        if unfinished is not None:
            policy.append(unfinished())
        unfinished = started
    if unfinished is not None:
        policy.append(unfinished())
    return Optimum(value=first_value(device, stage.values), policy=policy[::-1])


def first_value(device: Device, values: Any) -> float:
    """The Bayes value, from the values of the stage before the first pull."""
    return float(device.get(values[:1])[0])


def stages_bytes(bandit: Bandit) -> float:
    """The memory of the two largest stages of values."""
    return counting.two_stages_bytes(bandit.kinds, bandit.horizon - 1)


def row_count(bandit: Bandit) -> float:
    """About how many rows of states the solver stores."""
    last = bandit.horizon - 1
    row_length = 1 + rates.ROW_LENGTH_BY_MEAN_COUNT * last / bandit.arms
    return counting.states_up_to(bandit.kinds, last) / row_length


def policy_bytes(bandit: Bandit) -> float:
    """About how large the kept policy is: a start and a mask a span, and an index of blocks."""
    span_bytes = 4 + run_lengths.mask_bytes(bandit.arms)
    block_count = counting.blocks_up_to(bandit.kinds, bandit.horizon - 1)
    return rates.SPANS_A_ROW * span_bytes * row_count(bandit) + 8 * block_count
