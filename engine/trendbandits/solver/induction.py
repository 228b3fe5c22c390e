"""Backward induction, from the last round to the first.

V = max over a of Q_a, with Q_a = p_a·(payout + V(success)) + (1 − p_a)·V(failure), and V = 0 after
the last round. Two stages of values suffice.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from trendbandits import backends
from trendbandits.backends.base import Backend, PlacedStep, PlacedTables
from trendbandits.backends.choosers import BestArms
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels import arms, blocks, counting
from trendbandits.kernels.blocks import PADDING
from trendbandits.kernels.run_lengths import RunLengths, mask_type
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control
from trendbandits.solver import cost

JOB = "the optimal policy"


class Solved(NamedTuple):
    """A stage that is done or under way."""

    pulls: int
    step: PlacedStep
    values: Any
    next_values: Any
    kept: Any  # what the solver of a stage returned


def stages(
    bandit: Bandit,
    backend: Backend,
    control: Control,
    pulls: range | None = None,
    *,
    above: Any = None,
    room: Mapping[int, Any] | None = None,
    solve: Callable[[PlacedStep, PlacedTables, Any, Any], Any] | None = None,
    tables: PlacedTables | None = None,
) -> Iterator[Solved]:
    """The stages with these `pulls`, from the last down, after the values `above` them.

    Those values are not needed at the horizon. A stage's own go into its `room`, or else last
    until the next stage is taken.
    """
    kinds, horizon, pulls = bandit.kinds, bandit.horizon, pulls or range(bandit.horizon)
    tables, solve = tables or backend.place(arms.believed(bandit)), solve or backend.induct
    lengths = counting.stage_lengths(kinds, horizon)[pulls.start : pulls.stop]
    share_done = np.cumsum(lengths[::-1]) / lengths.sum()
    next_values = final_values(bandit, backend) if pulls.stop == horizon else above
    spares: dict[int, Any] = {}
    steps = backend.ahead(blocks.steps(kinds, pulls[::-1], worthless=horizon))
    for played, step, share in zip(pulls[::-1], steps, share_done.tolist(), strict=True):
        if room is None and played % 2 not in spares:
            spares[played % 2] = backend.xp.zeros(int(step.on_host.offsets[-1]) + PADDING)
        values = spares[played % 2] if room is None else room[played]
        kept = solve(step, tables, next_values, values)
        control.report(min(1.0, share))
        yield Solved(played, step, values, next_values, kept)
        next_values = values


def final_values(bandit: Bandit, backend: Backend) -> Any:
    """The one short row of zeros that all blocks share after the last round."""
    return backend.xp.zeros(bandit.horizon + 2 * PADDING)


def induct(
    bandit: Bandit, backend: Backend, keep_policy: bool, control: Control
) -> tuple[float, list[RunLengths]]:
    """The Bayes value, and the policy of each round if it is kept."""
    policy, finish = list[RunLengths](), None
    size, solve = (cost.policy_bytes(bandit), backend.induct_and_keep) if keep_policy else (0, None)
    with backends.reserve_on_host(backend, size, "keeping the optimal policy", control):
        for solved in stages(bandit, backend, control, solve=solve):
            # One stage behind, so that a GPU has its next stage queued while this waits.
            policy += [finish()] if finish else []
            finish = solved.kept
        policy += [finish()] if finish else []
    return float(backend.get(solved.values[:1])[0]), policy[::-1]


def best_arms(bandit: Bandit, card: Gpu, control: Control) -> BestArms:
    """The optimal policy, left on the card."""

    def build() -> BestArms:
        size = cost.mask_bytes(bandit) + counting.two_stages_bytes(bandit.kinds, bandit.horizon - 1)
        with card.reserve(size, JOB, control):
            lengths = counting.stage_lengths(bandit.kinds, bandit.horizon - 1).astype(np.int64)
            starts = np.cumulative_sum(lengths, include_initial=True).tolist()
            masks = card.lasting(starts[-1], mask_type(bandit.arms))

            def solve(step: PlacedStep, *given: Any) -> blocks.Stage:
                here, start = step.on_host.stage, starts[step.on_host.pulls]
                card.induct(step, *given, masks=masks[start:])  # type: ignore[misc]
                return here._replace(offsets=here.offsets[:-1] + start)

            solved = [stage.kept for stage in stages(bandit, card, control, solve=solve)][::-1]
        tables = np.array(bandit.kinds, np.int32), *map(np.concatenate, zip(*solved, strict=True))
        firsts = np.cumsum([0, *(len(stage.counts) for stage in solved)]).tolist()
        return BestArms(*card.put(tables, lasting=True), masks, firsts)  # type: ignore[call-arg]

    return card.cache.shared(("optimal", bandit.key), build, control)
