"""The exact walk on any device: probability is pushed through the states, round by round."""

from itertools import chain
from typing import Any

import numpy as np

from trendbandits.backends.base import Device, Walker
from trendbandits.backends.jobs import Walking
from trendbandits.kernels import blocks, counting
from trendbandits.runtime.control import Control

_STATES_A_REPORT = 50_000  # a report takes as long as a small stage does
_LARGEST_STEP = 0.125


def walk(job: Walking, walker: Walker, device: Device, control: Control) -> Any:
    """Go through every round with two stages at a time, and return the masses after the last."""
    horizon = job.bandit.horizon
    lengths = counting.stage_lengths(job.kinds, horizon)
    shares_done = (np.cumsum(lengths) / lengths.sum()).tolist()
    least_step = min(_STATES_A_REPORT / lengths.sum(), _LARGEST_STEP)
    reported = 0.0
    length = int(lengths[-1])
    mass = device.xp.zeros(walker.policy_count * length)
    next_mass = device.xp.zeros(walker.policy_count * length)
    mass[::length] = 1
    moving = blocks.transitions(job.kinds, range(horizon))
    last = blocks.dead_end(job.kinds, horizon)
    for pulls, transition in enumerate(device.ahead(chain(moving, [last]))):
        if pulls < horizon:
            walker.push(transition, mass, next_mass, clear=True)
            mass, next_mass = next_mass, mass
        else:
            walker.finish(transition, mass)
        if shares_done[pulls] - reported >= least_step or pulls == horizon:
            reported = shares_done[pulls]
            control.report(min(1.0, reported))
    return mass
