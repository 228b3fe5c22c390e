"""The table of what each chosen policy would pull, and why."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trendbandits.model.problem import Problem
from trendbandits.plots.looks import policy_strokes, short_names
from trendbandits.policies import find
from trendbandits.policies.base import Explanation
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.regret.ranking import policy_cell

_NAME_LETTERS = 12
_ROOMY = 5  # arms, up to which the reasons fit in full


def hint_table(problem: Problem, hints: Mapping[str, Explanation | dict[str, str]]) -> ui.FormItem:
    """A policy without a hint has a cell that says why."""
    arms = len(problem.arms)
    roomy = arms <= _ROOMY
    strokes = policy_strokes(hints)
    names = short_names(problem.names, _NAME_LETTERS)
    rows = []
    for name, hint in hints.items():
        if isinstance(hint, Explanation):
            cells = _cells(name, hint, names)
        else:
            cells = [hint] + [""] * (arms + 1)
        rows.append([policy_cell(name, problem, strokes[name]), *cells])
    arm_heads = [
        {"text": name if roomy else str(arm + 1), "color": theme.arm_color(arm)}
        for arm, name in enumerate(names)
    ]
    head = ["Policy", "Pulls", *arm_heads, "Why"]
    return ui.table("Hints", head, rows, style="roomy" if roomy else "")


def _cells(name: str, hint: Explanation, names: Sequence[str]) -> list[Any]:
    """The arm that the policy would pull, its number for each arm, and what those numbers are."""
    long, short = find(name).basis
    if hint.scores is None:
        numbers = [f"{chance:.0%}" for chance in hint.chances]
    else:
        numbers = _told_apart(hint.scores)
        if np.isinf(hint.scores).any():
            long = "tries every arm once first"
            short = "untried first"
    by_arm = [
        {"text": number, "style": "chosen" if chosen else ""}
        for number, chosen in zip(numbers, hint.likeliest, strict=True)
    ]
    why = {"text": long if len(names) <= _ROOMY else short, "help": long, "style": "muted"}
    return [{"text": _choice(hint, names), "style": "pull"}, *by_arm, why]


def _choice(hint: Explanation, names: Sequence[str]) -> str:
    pulled = [names[arm] for arm in np.flatnonzero(hint.likeliest).tolist()]
    if len(pulled) > 1 and hint.likeliest.all():
        words = "Any"
    elif len(pulled) > 2:
        words = f"Any of {len(pulled)}"
    else:
        words = " or ".join(pulled).replace(" or Arm ", " or ")
    if hint.all_but_sure:
        return words
    return f"{words} ({hint.chances[hint.likeliest].sum():.0%})"


def _told_apart(scores: np.ndarray) -> list[str]:
    """The scores with as many digits as it takes to see which is highest."""
    rivals = scores[~np.isclose(scores, scores.max(), rtol=1e-12, atol=0)]
    largest = np.abs(scores[np.isfinite(scores)]).max(initial=0)
    before_the_point = len(f"{largest:.0f}")  # with fewer digits, 2190 would read 2.19e+03
    for digits in range(min(max(3, before_the_point), 7), 8):
        if not rivals.size or f"{rivals.max():.{digits}g}" != f"{scores.max():.{digits}g}":
            break
    return ["∞" if np.isinf(score) else f"{score:#.{digits}g}".rstrip(".") for score in scores]
