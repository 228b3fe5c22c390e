"""The charts of one game."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from trendbandits.plots import elements, looks
from trendbandits.plots.elements import Chart, dots, line


def race(yours: ArrayLike, policies: Mapping[str, ArrayLike], caveat: str = "") -> Chart:
    """A player's score after 0, 1, … rounds, and each policy's on the same draws."""
    rounds = np.arange(np.size(yours))
    lines = [line("You", rounds, yours, looks.GREY, width=7, alpha=0.8)] + [
        line(looks.policy_title(name, caveat), rounds, scores, **looks.policy_stroke(name))
        for name, scores in policies.items()
    ]
    return elements.curves("Score on the same draws · grey: you", "Round", "Score", lines)


def costs(
    moves: Sequence[int],
    cost: ArrayLike | None,
    basis: str = "on what you knew",
    why_not: str = "",
    names: Sequence[str] = (),
) -> Chart:
    """What each choice cost, as a stem in the colour of the arm that was pulled."""
    stems, marks, message = [], [], why_not
    if cost is not None:
        cost = np.asarray(cost, dtype=float)
        message = "" if cost.any() else "Every choice was the best one"
        stems.append(line("Cost", np.arange(cost.size) + 1, cost, alpha=0, key=""))
        for arm in sorted(set(moves)):
            at, color = np.flatnonzero(np.equal(moves, arm)), looks.arm_color(arm)
            heights = np.outer(cost[at], [0, 1, np.nan]).ravel()
            stems.append(line("", (at + 1).repeat(3), heights, color, width=3))
            marks.append(dots(at + 1, cost[at], color, size=6, key=looks.arm_name(arm, names)))
    return elements.curves(
        f"Expected cost of your choices, {basis}",
        "Round",
        "Cost",
        stems,
        marks,
        x_range=(0, len(moves) + 1),
        y_range=(-0.05, 1) if message else (None, None),
        message=message,
    )
