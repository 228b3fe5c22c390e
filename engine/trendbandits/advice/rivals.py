"""Advice on fitted trends, checked against the other trends that fit the log as well."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from threading import Event
from typing import Any

from trendbandits.advice import Advice, advise
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.runtime.control import Control, Progress
from trendbandits.words import arm_called, listing

MOST_RIVALS = 3  # each costs as much as the advice itself


def advise_beside_rivals(
    problem: Problem,
    rivals: Sequence[Sequence[Trend]],
    warnings: Sequence[str],
    arguments: Mapping[str, Any],
    *,
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> Advice:
    """`advise(problem, **arguments)`, with the fit's `warnings` and any that the rivals give.

    A rival has a trend for each arm.
    """
    steps = Control(progress, cancel).side_by_side([1] * (1 + len(rivals)))
    advice = advise(problem, **arguments, progress=steps[0].progress, cancel=cancel)
    dissent: dict[int, list[str]] = {}  # the families that would pull each other arm
    for trends, step in zip(rivals, steps[1:], strict=True):
        arms = [replace(a, trend=trend) for a, trend in zip(problem.arms, trends, strict=True)]
        rival = replace(problem, arms=tuple(arms))
        other = advise(rival, **arguments, progress=step.progress, cancel=cancel)
        if not set(other.best_arms) & set(advice.best_arms):
            dissent.setdefault(other.arm, []).append(f"“{trends[0].title}”")
    doubts = [
        f"With {listing(titles, 'or')}, which the log cannot rule out, the advice would be "
        f"{arm_called(problem.names, arm)}."
        for arm, titles in dissent.items()
    ]
    return replace(advice, warnings=(*doubts, *warnings, *advice.warnings))
