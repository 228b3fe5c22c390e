"""How single runs end, from what `evaluate` returns with `spread=True`."""

from typing import Any

import numpy as np

from trendbandits.plots import elements, looks
from trendbandits.plots.elements import Chart, line
from trendbandits.plots.evaluation import by_policy, title_in, with_spread


def regret_distribution(result: Any) -> Chart:
    """For each policy, the chance that one run's final regret exceeds a value."""
    lines = []
    for name, part in by_policy(result).items():
        centres, mass = with_spread(part)["regret_bins"].values, part["regret_mass"].values
        # The chances are true at the bins' edges. The last bin also holds any rarer regrets.
        half, used = (centres[1] - centres[0]) / 2, np.flatnonzero(mass)[-1] + 1
        edges, beyond = np.r_[centres[0], centres[:used] + half], 1 - np.r_[0, mass[:used].cumsum()]
        lines.append(line(title_in(part), edges, 100 * beyond.clip(0), **looks.policy_stroke(name)))
    return elements.curves(
        "The chance that one run loses this much or more",
        "Final regret",
        "% of runs",
        lines,
        y_range=(-3, 103),
    )


def pulls_distribution(result: Any, arm: int = 0, name: str = "") -> Chart:
    """For each policy, how often one run pulls an arm in all."""
    lines, each = [], ""
    for policy, part in by_policy(result).items():
        pulls, mass = with_spread(part)["pulls_bin"].values, part["pulls_mass"].values[arm]
        lines.append(line(title_in(part), pulls, 100 * mass, **looks.policy_stroke(policy)))
        each = f" · in steps of {pulls[1] - pulls[0]:g}" * bool(pulls[1] - pulls[0] > 1)
    title = f"How often one run pulls {name or looks.arm_name(arm)}{each}"
    return elements.curves(title, "Pulls", "% of runs", lines, y_range=(0, None))
