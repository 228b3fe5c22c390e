"""One stage in full: every stored state's Q values, and its chance of being visited."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trendbandits.backends.cpu import CPU
from trendbandits.evaluation.environment import Environment
from trendbandits.evaluation.exact import walk
from trendbandits.kernels import forward
from trendbandits.kernels.blocks import PADDING, Stage
from trendbandits.kernels.forward import Visits
from trendbandits.model.bandit import Bandit, Kinds
from trendbandits.policies.base import Player
from trendbandits.runtime.control import Control
from trendbandits.solver.induction import Solved, beliefs


class Trail(NamedTuple):
    """Some of the states that a policy visits in one round."""

    places: np.ndarray  # counted through the stage's blocks without their padding
    mass: np.ndarray


def block_starts(stage: Stage) -> np.ndarray:
    return stage.offsets - PADDING * np.arange(len(stage.offsets))


def as_block(by_place: np.ndarray, stage: Stage, block: int) -> np.ndarray:
    """A view of one block's places as an array by each arm's successes."""
    axes = np.argsort(-stage.strides[block], kind="stable")
    shape = (*(stage.counts[block, axes] + 1), *by_place.shape[1:])
    return np.moveaxis(by_place.reshape(shape), range(len(axes)), axes.tolist())


def mirror_images(stage: Stage, kinds: Kinds) -> np.ndarray:
    """[block]: how many blocks it stands for, with the arms told apart."""
    images = np.ones(len(stage.counts))
    for arm, kind in enumerate(kinds):
        so_far = stage.counts[:, : arm + 1][:, np.equal(kinds[: arm + 1], kind)]
        images *= so_far.shape[1] / (so_far == so_far[:, -1:]).sum(axis=1)
    return images


def follow(
    bandit: Bandit, player: Player, rounds: range, control: Control
) -> dict[int, list[Trail]]:
    """Where the player goes under the priors, in these rounds."""
    trails: dict[int, list[Trail]] = {round_: [] for round_ in rounds}

    def note(round_: int, stage: Stage, visits: Visits) -> None:
        if round_ in trails:
            trails[round_].append(Trail(forward.places(stage, visits), visits.mass.copy()))

    so_far = Bandit(bandit.payouts[:, : rounds[-1]].copy(), bandit.priors)
    walk(Environment(so_far, so_far, None), bandit.kinds, player, CPU, control, note)
    return trails


def visit_chances(stage: Stage, kinds: Kinds, trails: list[Trail]) -> np.ndarray:
    """[place]: the chance of being in that state or in its mirror image in another block."""
    starts = block_starts(stage)
    chances = np.zeros(starts[-1])
    for places, mass in trails:
        chances[places] = mass
    # Where exchangeable arms have equal counts, the walk put all of the mass on one of the images.
    for arm, kind in enumerate(kinds):
        twins = (stage.counts == stage.counts[:, [arm]]) & np.equal(kinds, kind)
        mirrored = twins[:, :arm].any(axis=1) & (stage.counts[:, arm] > 0)
        for block in np.flatnonzero(mirrored).tolist():
            view = as_block(chances[starts[block] : starts[block + 1]], stage, block)
            others = np.flatnonzero(twins[block, : arm + 1])
            view[...] = np.mean([view.swapaxes(arm, other) for other in others], axis=0)
    return chances


def action_values(
    bandit: Bandit, solved: Solved, part: tuple[int, int]
) -> Iterator[tuple[Visits, np.ndarray]]:
    """Every state of a range of blocks in order, with its Q [state, arm], in batches."""
    stage = solved.step.stage
    first, stop = stage.offsets[list(part)]
    shifted = stage._replace(offsets=stage.offsets - first)
    for states in CPU.collect(shifted, np.ones(stop - first), part):
        yield (
            states,
            forward.action_values(solved.step, states, beliefs(bandit), solved.next_values),
        )
