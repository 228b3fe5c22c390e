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
_SHARE_THAT_MATTERS = 0.2  # of a batch, if a rival would give that much to other arms


def advise_beside_rivals(
    problem: Problem,
    rivals: Sequence[Sequence[Trend]],
    warnings: Sequence[str],
    arguments: Mapping[str, Any],
    *,
    too_few: Sequence[str] = (),
    progress: Progress | None = None,
    cancel: Event | None = None,
) -> Advice:
    """`advise(problem, **arguments)`, with the fit's `warnings` and any that the rivals give.

    A rival has a trend for each arm. `too_few` is a warning beside which no advice says to stop.
    """
    steps = Control(progress, cancel).side_by_side([1] * (1 + len(rivals)))
    without_gains = {**arguments, "gains": False}
    advice = advise(problem, **arguments, progress=steps[0].progress, cancel=cancel)
    dissent: dict[str, list[str]] = {}  # the families that would give each other advice
    for trends, step in zip(rivals, steps[1:], strict=True):
        arms = [replace(a, trend=trend) for a, trend in zip(problem.arms, trends, strict=True)]
        rival = replace(problem, arms=tuple(arms))
        other = advise(rival, **without_gains, progress=step.progress, cancel=cancel)
        if instead := _other_advice(problem.names, advice, other):
            dissent.setdefault(instead, []).append(f"“{trends[0].title}”")
    doubts = [
        f"With {listing(titles, 'or')}, which the log cannot rule out, the advice would be "
        f"{instead}."
        for instead, titles in dissent.items()
    ]
    if too_few and advice.prospects:
        advice = replace(advice, prospects=replace(advice.prospects, is_early=True))
    return replace(advice, warnings=(*too_few, *doubts, *warnings, *advice.warnings))


def _other_advice(names: Sequence[str], advice: Advice, other: Advice) -> str:
    """A rival's advice in words, if it differs."""
    if not advice.split:
        agrees = set(other.best_arms) & set(advice.best_arms)
        return "" if agrees else arm_called(names, other.arm)
    more = [theirs - ours for ours, theirs in zip(advice.split, other.split, strict=True)]
    moved = sum(max(0, pulls) for pulls in more) / sum(advice.split)
    if moved < _SHARE_THAT_MATTERS:
        return ""
    return f"to move {moved:.0%} of the batch, mostly to {arm_called(names, more.index(max(more)))}"
