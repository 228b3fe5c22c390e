"""How single runs end, from what `evaluate` returns with `spread=True`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trendbandits.plots import elements, looks
from trendbandits.plots.elements import ByKey, Chart, Line, axis
from trendbandits.plots.evaluation import by_policy, title_in, with_spread


def regret_distribution(result: Any, *, among: Sequence[str] = ()) -> Chart:
    """A curve for each policy of the chance that a single run's final regret exceeds a value.

    `result` is what `evaluate` or `run` returns with `spread=True`. `among` lists all the policies
    that you compare, so that each keeps its colour across plots.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> result = tb.evaluate(problem, ["optimal"], means=(0.4, 0.6), spread=True)
    >>> chart = plots.regret_distribution(result)
    """
    parts = by_policy(result)
    strokes = looks.policy_strokes([*among, *parts])
    lines = {}
    for name, part in parts.items():
        centres = with_spread(part).variables["regret_bins"].values
        mass = part.variables["regret_mass"].values
        # The chances are true at the bins' edges. The last bin also holds any rarer regrets.
        used = np.flatnonzero(mass)[-1] + 1
        half_a_bin = (centres[1] - centres[0]) / 2
        edges = np.r_[centres[0], centres[:used] + half_a_bin]
        beyond = 1 - np.r_[0, mass[:used].cumsum()]
        lines[name] = Line(edges, 100 * beyond.clip(0), strokes[name], title_in(part))
    return elements.compose(
        "The chance that one run loses this much or more",
        axis("regret", "Final regret"),
        axis("percent", "% of runs", (-3, 103)),
        [ByKey("policy", lines)],
    )


def pulls_distribution(
    result: Any, arm: int = 0, name: str = "", *, among: Sequence[str] = ()
) -> Chart:
    """A curve for each policy of how often a single run pulls one `arm` in all.

    `result` is what `evaluate` or `run` returns with `spread=True`, and `name` is what to call the
    arm. `among` lists all the policies that you compare, so that each keeps its colour across
    plots.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> result = tb.evaluate(problem, ["optimal"], means=(0.4, 0.6), spread=True)
    >>> chart = plots.pulls_distribution(result, arm=1)
    """
    parts = by_policy(result)
    strokes = looks.policy_strokes([*among, *parts])
    lines = {}
    step = 1
    for policy, part in parts.items():
        pulls = with_spread(part).variables["pulls_bin"].values
        mass = part.variables["pulls_mass"].values[arm]
        lines[policy] = Line(pulls, 100 * mass, strokes[policy], title_in(part))
        step = pulls[1] - pulls[0]
    title = f"How often one run pulls {name or looks.arm_name(arm)}"
    if step > 1:
        title += f" · in steps of {step:,.10g}"
    return elements.compose(
        title,
        axis("pulls", "Pulls", counts=True),
        axis("percent", "% of runs", (0, None)),
        [ByKey("policy", lines)],
    )
