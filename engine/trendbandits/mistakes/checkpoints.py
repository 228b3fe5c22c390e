"""Going through a survey's segments, and finding any stage again from their checkpoints.

`backends/segments.py` says why the rounds are cut into segments.
"""

from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from trendbandits.backends import induction, segments
from trendbandits.backends.base import Examiner, ValueStage
from trendbandits.kernels import blocks
from trendbandits.runtime.control import Control

_PROGRESS_WEIGHTS = [1, 6]  # of the pass that keeps the values, and of the one that tallies


@dataclass
class Checkpoints:
    """Stages by their pulls, on the device."""

    masses: dict[int, Any] = field(default_factory=dict)
    values: dict[int, Any] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for kept in (self.masses, self.values) for array in kept.values())


def tally(examiner: Examiner, control: Control) -> Checkpoints:
    """Show the examiner every stage in full, segment after segment."""
    bandit = examiner.bandit
    parts = segments.segments(bandit)
    lengths = segments.stage_lengths(bandit).astype(np.int64)
    backwards, forwards = control.side_by_side(_PROGRESS_WEIGHTS)
    checkpoints = Checkpoints()
    _keep_values(examiner, checkpoints, [part.start for part in parts[1:]], backwards)

    size = int(segments.largest(bandit))
    mass_room = examiner.device.xp.empty(size)
    value_room = examiner.device.xp.zeros(size)
    for part in parts:
        masses = _divided(mass_room, lengths, part)
        values = _divided(value_room, lengths, part)
        solving = _solved(examiner, checkpoints, part, control.silent(), room=values)
        walking = _walked(examiner, checkpoints, part, masses)
        _tally_segment(examiner, part, solving, walking)
        if part.start == 0:
            checkpoints.values[0] = _copy(examiner, 0, values[0])
        forwards.report(float(lengths[: part.stop].sum() / lengths.sum()))
    return checkpoints


def _divided(room: Any, lengths: np.ndarray, part: range) -> dict[int, Any]:
    """A piece of the array for each stage of the part, and for any stage after it."""
    ends = np.cumulative_sum(lengths[part.start : part.stop + 1], include_initial=True).tolist()
    return {
        pulls: room[start:stop] for pulls, (start, stop) in enumerate(pairwise(ends), part.start)
    }


def _copy(examiner: Examiner, pulls: int, stage: Any) -> Any:
    kept = examiner.device.lasting(int(segments.stage_lengths(examiner.bandit)[pulls]))
    kept[...] = stage[: kept.size]
    return kept


def _tally_segment(
    examiner: Examiner, part: range, solving: Iterator[ValueStage], walking: Iterator[Any]
) -> None:
    """On the CPU the walk has one thread. The others solve, then tally the stages it has left."""
    solved: dict[int, Future[Any]] = {pulls: Future() for pulls in part}
    walked: dict[int, Future[Any]] = {pulls: Future() for pulls in part}

    def tally_stage(pulls: int) -> None:
        examiner.tally(solved[pulls].result(), mass=walked[pulls].result())

    tasks = [
        partial(_deliver, walking, [walked[pulls] for pulls in part]),
        partial(_deliver, solving, [solved[pulls] for pulls in reversed(part)]),
    ]
    tasks += [partial(tally_stage, pulls) for pulls in part]
    examiner.device.run_together(tasks)


def _deliver(stages: Iterator[Any], waiting: list[Future[Any]]) -> None:
    """Hand each stage to its future. After a fault, no one is left waiting."""
    try:
        for stage, future in zip(stages, waiting, strict=True):
            future.set_result(stage)
    except BaseException as fault:
        for future in waiting:
            if not future.done():
                future.set_exception(fault)
        raise


def _solved(
    examiner: Examiner,
    checkpoints: Checkpoints,
    pulls: range,
    control: Control,
    room: dict[int, Any] | None = None,
) -> Iterator[ValueStage]:
    """These stages from the last down, going on from the checkpoint after them."""
    for stage in induction.stages(
        examiner.bandit,
        examiner.device,
        control,
        pulls,
        above=checkpoints.values.get(pulls.stop),
        room=room,
        tables=examiner.tables,
    ):
        examiner.device.induct(stage)
        yield stage


def _keep_values(
    examiner: Examiner, checkpoints: Checkpoints, wanted: list[int], control: Control
) -> None:
    if wanted:
        pulls = range(min(wanted), examiner.bandit.horizon)
        for stage in _solved(examiner, checkpoints, pulls, control):
            if stage.pulls in wanted:
                checkpoints.values[stage.pulls] = _copy(examiner, stage.pulls, stage.values)
    control.report(1)


def _walked(
    examiner: Examiner, checkpoints: Checkpoints, part: range, masses: dict[int, Any]
) -> Iterator[Any]:
    """The masses of the part's stages, each once the walk has left it."""
    masses[part.start][...] = checkpoints.masses.get(part.start, 0)
    if part.start == 0:
        masses[0][:1] = 1
    moving = blocks.transitions(examiner.bandit.kinds, range(part.start, max(masses)))
    for transition in examiner.device.ahead(moving):
        pulls = transition.on_host.pulls
        masses[pulls + 1][...] = 0
        examiner.walker.push(transition, masses[pulls], masses[pulls + 1])
        yield masses[pulls]
    if part.stop in masses:
        checkpoints.masses[part.stop] = _copy(examiner, part.stop, masses[part.stop])
    else:  # the last round's stage, from which the walk need not go on
        yield masses[part.stop - 1]


def masses_at(examiner: Examiner, checkpoints: Checkpoints, pulls: int, control: Control) -> Any:
    """A stage's masses, from the nearest checkpoint or else from the start."""
    lengths = segments.stage_lengths(examiner.bandit)
    mass = examiner.device.xp.zeros(int(lengths[pulls]))
    next_mass = examiner.device.xp.zeros(int(lengths[pulls]))
    start = max((kept for kept in checkpoints.masses if kept <= pulls), default=0)
    if start == 0:
        mass[:1] = 1
    else:
        mass[: int(lengths[start])] = checkpoints.masses[start]
    moving = blocks.transitions(examiner.bandit.kinds, range(start, pulls))
    for transition in examiner.device.ahead(moving):
        examiner.walker.push(transition, mass, next_mass, clear=True)
        mass, next_mass = next_mass, mass
        done = lengths[start : transition.on_host.pulls + 1].sum()
        control.report(float(done / lengths[start:pulls].sum()))
    return mass


def values_at(examiner: Examiner, checkpoints: Checkpoints, pulls: int, control: Control) -> Any:
    """A stage's values, from the nearest checkpoint or else from the horizon. None at that."""
    horizon = examiner.bandit.horizon
    stop = min((kept for kept in checkpoints.values if kept >= pulls), default=horizon)
    values = checkpoints.values.get(stop)
    if pulls < stop:
        for stage in _solved(examiner, checkpoints, range(pulls, stop), control):
            values = stage.values
    return values
