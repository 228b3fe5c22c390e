"""How far each policy ends behind the leader, and whether that is more than luck.

The runs of one number have the same means and the same outcomes under every policy. So the error
of a difference is found run by run, and is often far below that of either regret.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from trendbandits.model.rounding import only_rounding

BY_RUN = "final_regret_by_run"  # a variable of what `answer_by_run` returns
_STANDARD_ERRORS = 1.96  # within which a difference is a tie


class Gap(NamedTuple):
    behind: float  # the policy's final regret minus the leader's
    se: float  # paired; 0 between exact results, and for the leader
    is_tie: bool  # also for the leader


def of(by_policy: Mapping[str, Any]) -> dict[str, Gap]:
    """From each policy's part of what `answer_by_run` returns. All must be for the same request."""
    if not by_policy:
        return {}
    finals = {name: part.variables["regret"].values[-1] for name, part in by_policy.items()}
    leader = min(finals, key=lambda name: finals[name])
    found = {}
    for name, part in by_policy.items():
        behind = float(finals[name] - finals[leader])
        se = paired_error(part, by_policy[leader])
        is_nothing = only_rounding(behind, part.variables["reward"].values[-1])
        found[name] = Gap(behind, se, is_tie=bool(is_nothing or behind <= _STANDARD_ERRORS * se))
    return found


def paired_error(one: Any, other: Any) -> float:
    """The standard error of the difference between two policies' final regrets."""
    differences = np.atleast_1d(_by_run(one) - _by_run(other))
    if differences.size == 1:
        return 0.0
    return float(differences.std(ddof=1) / np.sqrt(differences.size))


def labelled(by_policy: Mapping[str, Any]) -> dict[str, Any]:
    """The parts with `behind` and `behind_se`, if any is simulated."""
    if not any(BY_RUN in part.variables for part in by_policy.values()):
        return dict(by_policy)
    return {
        name: by_policy[name].assign(behind=gap.behind, behind_se=gap.se)
        for name, gap in of(by_policy).items()
    }


def _by_run(part: Any) -> np.ndarray | float:
    return part.variables[BY_RUN].values if BY_RUN in part.variables else 0.0
