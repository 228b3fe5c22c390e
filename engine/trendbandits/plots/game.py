"""The charts of one game."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from trendbandits.plots import elements, looks
from trendbandits.plots.elements import ByKey, CentredText, Chart, ChartPart, Dots, Line, axis
from trendbandits.plots.evaluation import ROUND
from trendbandits.plots.looks import Stroke


def race(
    yours: ArrayLike,
    policies: Mapping[str, ArrayLike],
    caveat: str = "",
    *,
    among: Sequence[str] = (),
) -> Chart:
    """A chart of a player's score by round, beside each policy's on the same draws.

    `yours` has the score after 0, 1, … rounds, and `policies` maps each policy's name to the same.
    A `caveat` marks "optimal" as only near the optimum. `among` lists all the policies that you
    compare, so that each keeps its colour across plots.

    >>> from trendbandits import plots
    >>> chart = plots.race(yours=[0, 1, 1, 2], policies={"optimal": [0, 1, 2, 3]})
    """
    rounds = np.arange(np.size(yours))
    strokes = looks.policy_strokes([*among, *policies])
    lines = {"you": Line(rounds, yours, Stroke(looks.GREY, width=7, alpha=0.8), "You")}
    for name, scores in policies.items():
        lines[name] = Line(rounds, scores, strokes[name], looks.policy_title(name, caveat))
    title = "Score on the same draws · grey: you"
    return elements.compose(title, ROUND, axis("score", "Score"), [ByKey("policy", lines)])


def costs(
    moves: Sequence[int],
    cost: ArrayLike | None,
    basis: str = "on what you knew",
    why_not: str = "",
    names: Sequence[str] = (),
) -> Chart:
    """A chart of what each choice in a game cost, as a stem in the colour of the arm pulled.

    `moves` has the arm of each round, from 0, and `cost` has that choice's cost. If `cost` is None,
    the chart shows the text `why_not`. `basis` ends the title. `names` are what to call the arms.

    >>> from trendbandits import plots
    >>> chart = plots.costs(moves=[0, 1, 1], cost=[0, 0.2, 0])
    """
    parts: list[ChartPart] = []
    message = why_not
    if cost is not None:
        cost = np.asarray(cost, dtype=float)
        parts = _stems(moves, cost, names)
        message = "" if cost.any() else "Every choice was the best one"
    return elements.compose(
        f"Expected cost of your choices, {basis}",
        ROUND.clone(range=(0, len(moves) + 1)),
        axis("cost", "Cost", (-0.05, 1) if message else (None, None)),
        [*parts, CentredText(message)],
    )


def _stems(moves: Sequence[int], cost: np.ndarray, names: Sequence[str]) -> list[ChartPart]:
    rounds = np.arange(cost.size) + 1
    stems = {}
    heads = {}
    for arm in sorted(set(moves)):
        pulled = np.equal(moves, arm)
        color = looks.arm_color(arm)
        heights = np.outer(cost[pulled], [0, 1, np.nan]).ravel()
        stems[arm] = Line(rounds[pulled].repeat(3), heights, Stroke(color, width=3))
        heads[arm] = Dots(rounds[pulled], cost[pulled], color, 6, looks.arm_name(arm, names))
    # This curve is not seen. It gives the pointer a value to read in every round.
    readings = Line(rounds, cost, Stroke(alpha=0), "Cost", in_legend=False)
    return [ByKey("arm", heads), ByKey("arm", stems), readings]
