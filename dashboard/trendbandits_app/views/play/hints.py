"""The table of what each chosen policy would pull, and why."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trendbandits.model.problem import Problem
from trendbandits.policies import find
from trendbandits.policies.base import Explanation
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.regret.ranking import policy_cell

_ROOMY = 5  # arms, up to which the reasons fit in full


def hint_table(problem: Problem, hints: Mapping[str, Explanation | dict[str, str]]) -> ui.Item:
    """A policy without a hint has a cell that says why."""
    arms = len(problem.arms)
    rows = [
        [policy_cell(name, problem), *_cells(name, hint, problem.names)]
        if isinstance(hint, Explanation)
        else [policy_cell(name, problem), hint, *[""] * (arms + 1)]
        for name, hint in hints.items()
    ]
    names = [
        {"text": problem.names[a] if arms <= _ROOMY else str(a + 1), "color": theme.arm_color(a)}
        for a in range(arms)
    ]
    return ui.table(
        "Hints", ["Policy", "Pulls", *names, "Why"], rows, style="roomy" * (arms <= _ROOMY)
    )


def _cells(name: str, hint: Explanation, names: Sequence[str]) -> list[Any]:
    likeliest = hint.likeliest
    pulled = [names[arm] for arm in np.flatnonzero(likeliest).tolist()]
    pull = " or ".join(pulled).replace(" or Arm ", " or ")
    if len(pulled) > 1 and likeliest.all():
        pull = "Any"
    elif len(pulled) > 2:
        pull = f"Any of {len(pulled)}"
    pull += "" if hint.all_but_sure else f" ({hint.chances[likeliest].sum():.0%})"

    long, short = find(name).basis
    texts = [f"{c:.0%}" for c in hint.chances] if hint.scores is None else _told_apart(hint.scores)
    if hint.scores is not None and np.isinf(hint.scores).any():
        long, short = "tries every arm once first", "untried first"
    return [
        {"text": pull, "style": "pull"},
        *({"text": t, "style": "chosen" * bool(c)} for t, c in zip(texts, likeliest, strict=True)),
        {"text": long if len(names) <= _ROOMY else short, "help": long, "style": "muted"},
    ]


def _told_apart(scores: np.ndarray) -> list[str]:
    """With as many digits as it takes to see which is highest."""
    rivals = scores[~np.isclose(scores, scores.max(), rtol=1e-12, atol=0)]
    whole = len(f"{np.abs(scores[np.isfinite(scores)]).max(initial=0):.0f}")  # no 2.19e+03
    for digits in range(min(max(3, whole), 7), 8):
        if not rivals.size or f"{rivals.max():.{digits}g}" != f"{scores.max():.{digits}g}":
            break
    return ["∞" if np.isinf(score) else f"{score:#.{digits}g}".rstrip(".") for score in scores]
