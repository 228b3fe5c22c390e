"""How the planner splits a batch: in parts, each of which goes to its choice.

The beliefs rest on the outcomes seen. An arm's other pulls, pending or given out here, narrow its
variance and leave its mean.
"""

import numpy as np

from trendbandits.kernels import splits, tree, tree_choice
from trendbandits.kernels.batch_runs import Turn
from trendbandits.kernels.jit import flag, inline, kernel
from trendbandits.kernels.tree import Belief, Curves
from trendbandits.kernels.tree_choice import Standing
from trendbandits.kernels.tree_runs import Knowledge, belief_after

_ALL_BUT_SURE = 1e-9  # of a variance


@kernel
def split(turn: Turn, knowledge: Knowledge, teaches: bool) -> np.ndarray:
    """[run, arm]: the free pulls. Unless the batch `teaches` in time, none of them explores."""
    runs, arms = turn.made.shape
    curves = knowledge.curves
    given = np.zeros((runs, arms), np.int64)
    now = Standing(np.empty(arms), np.empty(arms), np.empty(arms), np.empty(arms))
    parts = splits.part_count(turn.free, arms)
    for run in range(runs):
        remaining = turn.remaining
        for part in range(parts):
            size = splits.part_size(turn.free, parts, part)
            for arm in range(arms):
                seen = turn.seen[run, arm]
                made = turn.made[run, arm] + given[run, arm]
                belief = belief_after(knowledge, arm, seen, turn.weighted[run, arm])
                kept = _unresolved(curves, arm, belief, seen, made) if teaches else _ALL_BUT_SURE
                now.pulls[arm] = made
                now.means[arm] = belief.mean
                now.variances[arm] = belief.variance * kept
                now.stints[arm] = size
            found = tree_choice.weigh(curves, now, float(remaining), knowledge.margin, flag(False))
            offset = splits.rounding(turn.keys[run], turn.round * parts + part)
            splits.share_out(found.chances, size, offset, given[run])
            remaining -= size
    return given


@inline
def _unresolved(curves: Curves, arm: int, belief: Belief, seen: int, made: int) -> float:
    """The share of the variance that will be left once all pulls made have been seen."""
    if made <= seen:
        return 1.0
    unseen = tree.evidence(curves, arm, made) - tree.evidence(curves, arm, seen)
    held = tree.evidence_held(curves, arm, belief, unseen / (made - seen))
    return held / (held + unseen)
