"""Masses run forwards and values backwards, and an error needs both in the same stage.

All stages of either would not fit in memory. So the rounds are cut into segments, and only the
stages between segments are kept. From those, any segment can be computed again in full.
"""

import math
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from operator import call
from typing import Any

import numpy as np

from trendbandits.backends.cpu import CPU
from trendbandits.kernels import blocks, counting
from trendbandits.mistakes.examiners import Examiner, FullStage
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import threads
from trendbandits.runtime.control import Control
from trendbandits.solver import induction

_SMALLEST_SEGMENT = 1e6  # states


@dataclass
class Checkpoints:
    """Stages by their pulls, on the device."""

    masses: dict[int, Any] = field(default_factory=dict)
    values: dict[int, Any] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for kept in (self.masses, self.values) for array in kept.values())


def _lengths(bandit: Bandit) -> np.ndarray:
    return counting.stage_lengths(bandit.kinds, bandit.horizon - 1)


def segments(bandit: Bandit) -> list[range]:
    """Of about equal size, which makes one segment as large as all the checkpoints."""
    lengths = _lengths(bandit)
    size = max(_SMALLEST_SEGMENT, math.sqrt(lengths.sum() * lengths[-1]))
    numbers = (lengths.sum() - lengths.cumsum()) // size
    starts = np.flatnonzero(np.diff(numbers, prepend=np.inf)).tolist()
    return [range(*ends) for ends in pairwise([*starts, bandit.horizon])]


def working_bytes(bandit: Bandit) -> float:
    lengths, parts = _lengths(bandit), segments(bandit)
    largest = max(lengths[part.start : part.stop + 1].sum() for part in parts)
    checkpoints = sum(lengths[part.start] for part in parts)
    return 16 * float(largest + checkpoints) + counting.two_stages_bytes(
        bandit.kinds, bandit.horizon - 1
    )


def _copy(examiner: Examiner, pulls: int, stage: Any) -> Any:
    kept = examiner.backend.lasting(int(_lengths(examiner.bandit)[pulls]))
    kept[...] = stage[: kept.size]
    return kept


def tally(examiner: Examiner, checkpoints: Checkpoints, control: Control) -> None:
    """Show the examiner every stage in full, segment after segment. Fills the `checkpoints`."""
    backend, parts = examiner.backend, segments(examiner.bandit)
    lengths = _lengths(examiner.bandit).astype(np.int64)
    backwards, forwards = control.side_by_side([1, 6])
    _keep_values(examiner, checkpoints, [part.start for part in parts[1:]], backwards)
    size = max(int(lengths[part.start : part.stop + 1].sum()) for part in parts)
    buffers = backend.xp.empty(size), backend.xp.zeros(size)
    for part in parts:
        ends = np.cumulative_sum(lengths[part.start : part.stop + 1], include_initial=True).tolist()
        masses, room = (
            {pulls: array[a:b] for pulls, (a, b) in enumerate(pairwise(ends), part.start)}
            for array in buffers
        )
        solving = _solved(examiner, checkpoints, part, control.silent(), room)
        _tally_segment(examiner, part, solving, _walked(examiner, checkpoints, part, masses))
        if part.start == 0:
            checkpoints.values[0] = _copy(examiner, 0, room[0])
        forwards.report(float(lengths[: part.stop].sum() / lengths.sum()))


def _tally_segment(
    examiner: Examiner, part: range, solving: Iterator[induction.Solved], walking: Iterator[Any]
) -> None:
    """On the CPU the walk has one thread. The others solve, then tally the stages it has left."""
    values, masses = ({pulls: Future[Any]() for pulls in part} for _ in range(2))

    def deliver(found: Iterator[Any], waiting: list[Future[Any]]) -> None:
        try:
            for stage, future in zip(found, waiting, strict=True):
                future.set_result(stage)
        except BaseException as fault:
            for future in waiting:
                if not future.done():
                    future.set_exception(fault)
            raise

    def examine(pulls: int) -> None:
        solved, mass = values[pulls].result(), masses[pulls].result()
        examiner.tally(FullStage(solved.step, mass, solved.values, solved.next_values))

    # Tasks start in this order, so none waits for one that has no thread.
    tasks = [
        partial(deliver, walking, [*masses.values()]),
        partial(deliver, solving, [*values.values()][::-1]),
        *(partial(examine, pulls) for pulls in part),
    ]
    threads.parallel(call, tasks) if examiner.backend is CPU else [*map(call, tasks)]


def _solved(
    examiner: Examiner,
    checkpoints: Checkpoints,
    pulls: range,
    control: Control,
    room: dict[int, Any] | None = None,
) -> Iterator[induction.Solved]:
    above, given = checkpoints.values.get(pulls.stop), (examiner.bandit, examiner.backend, control)
    return induction.stages(*given, pulls, above=above, room=room, tables=examiner.tables)


def _keep_values(
    examiner: Examiner, checkpoints: Checkpoints, wanted: list[int], control: Control
) -> None:
    pulls = range(min(wanted, default=0), examiner.bandit.horizon)
    for solved in _solved(examiner, checkpoints, pulls, control) if wanted else ():
        if solved.pulls in wanted:
            checkpoints.values[solved.pulls] = _copy(examiner, solved.pulls, solved.values)
    control.report(1)


def _walked(
    examiner: Examiner, checkpoints: Checkpoints, part: range, masses: dict[int, Any]
) -> Iterator[Any]:
    """The masses of the part's stages, each once the walk has left it."""
    masses[part.start][...] = checkpoints.masses.get(part.start, 0)
    if part.start == 0:
        masses[0][:1] = 1
    moving = blocks.steps(examiner.bandit.kinds, range(part.start, max(masses)))
    for pulls, step in enumerate(examiner.backend.ahead(moving), part.start):
        masses[pulls + 1][...] = 0
        examiner.walker.push(step, masses[pulls], masses[pulls + 1])
        yield masses[pulls]
    if part.stop in masses:
        checkpoints.masses[part.stop] = _copy(examiner, part.stop, masses[part.stop])
    else:
        yield masses[part.stop - 1]


def masses_at(examiner: Examiner, checkpoints: Checkpoints, pulls: int, control: Control) -> Any:
    """From the nearest checkpoint, or else from the start."""
    backend, lengths = examiner.backend, _lengths(examiner.bandit)
    start = max((kept for kept in checkpoints.masses if kept <= pulls), default=0)
    mass, next_mass = (backend.xp.zeros(int(lengths[pulls])) for _ in range(2))
    mass[: int(lengths[start]) if start else 1] = checkpoints.masses.get(start, 1)
    for step in backend.ahead(blocks.steps(examiner.bandit.kinds, range(start, pulls))):
        examiner.walker.push(step, mass, next_mass, clear=True)
        mass, next_mass = next_mass, mass
        control.report(
            float(lengths[start : step.on_host.pulls + 1].sum() / lengths[start:pulls].sum())
        )
    return mass


def values_at(examiner: Examiner, checkpoints: Checkpoints, pulls: int, control: Control) -> Any:
    """From the nearest checkpoint, or else from the horizon. None at the horizon itself."""
    bandit = examiner.bandit
    stop = min((kept for kept in checkpoints.values if kept >= pulls), default=bandit.horizon)
    values = checkpoints.values.get(stop)
    if pulls < stop:
        for solved in _solved(examiner, checkpoints, range(pulls, stop), control):
            values = solved.values
    return values
