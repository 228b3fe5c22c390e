"""How a policy splits its batches, from what `evaluate` returns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from trendbandits.plots import elements, looks
from trendbandits.plots.elements import Boxes, ByKey, Chart, axis
from trendbandits.plots.evaluation import by_policy, title_in

_MOST_BARS = 120


def shares(result: Any, policy: str | None = None, names: Sequence[str] = ()) -> Chart:
    """Stacked bars of each arm's expected share of each batch, for one `policy` or else the first.

    `result` is what `evaluate` or `run` returns for a problem in batches. `names` are what to call
    the arms. Many batches are drawn in groups.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=12, batch=4)
    >>> chart = plots.shares(tb.evaluate(problem, ["optimal"], means=(0.4, 0.6)))
    """
    parts = by_policy(result)
    policy = policy or next(iter(parts), "")
    if policy not in parts:
        raise ValueError(f"policy: choose from those of the result, {', '.join(parts)}")
    pulls = parts[policy].variables["pulls"].values
    count = len(pulls)
    edges = np.append(np.arange(0, count, math.ceil(count / _MOST_BARS)), count)
    given = np.diff(pulls[edges[1:] - 1], axis=0, prepend=0).clip(0)
    percents = 100 * given / given.sum(axis=1, keepdims=True)
    tops = percents.cumsum(axis=1)
    gap = 0.04 if count <= _MOST_BARS / 2 else 0.0
    boxes = {}
    for arm in range(pulls.shape[1]):
        bottoms = tops[:, arm] - percents[:, arm]
        sides = [edges[:-1] + 0.5 + gap, bottoms, edges[1:] + 0.5 - gap, tops[:, arm]]
        boxes[arm] = Boxes(np.column_stack(sides), looks.arm_color(arm), looks.arm_name(arm, names))
    return elements.compose(
        f"Share of each batch · {title_in(parts[policy])}",
        axis("batch", "Batch", (0.5, count + 0.5), counts=True),
        axis("share", "% of the pulls", (0, 100)),
        [ByKey("arm", boxes)],
    )
