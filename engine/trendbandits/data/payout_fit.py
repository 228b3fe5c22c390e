"""Least-squares fits of a trend family to measured payouts."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from trendbandits.data import shapes
from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.runtime import limits

_REFINED_STARTS = 6
_SEARCH_CELLS = 4_000_000  # trial shapes × points in the search for steps


class Fit(NamedTuple):
    trend: Trend
    error: float  # root mean square


def fit(family: str | type[Trend], pulls: Sequence[int], values: Sequence[float]) -> Fit:
    """The member of a family with sliders that comes closest to the points."""
    kind = FAMILIES.get(family) if isinstance(family, str) else family
    if kind is None or not kind.knobs():
        names = ", ".join(name for name, known in FAMILIES.items() if known.knobs())
        raise ValueError(f"family: should be one of {names}")
    if len(pulls) < len(kind.knobs()):
        raise ValueError(f"family: {kind.title} needs at least {len(kind.knobs())} points")
    n = np.asarray(pulls, dtype=float)
    y = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        steps = _fit_steps(kind, n, y)
        found = steps | _fit_smooth(kind, steps, n, y)
    trend = kind(**{name: float(f"{value:.6g}") for name, value in found.items()})
    misses = trend.values_at(n) - y
    return Fit(trend, float(np.sqrt(np.mean(misses**2))))


def _fit_smooth(
    family: type[Trend], fixed: Mapping[str, float], n: np.ndarray, y: np.ndarray
) -> dict[str, float]:
    from scipy.optimize import least_squares

    top = y.max() or 1.0
    free = shapes.coordinates(family, int(n.max()), top)
    if not free:
        return {}

    def settings(x: np.ndarray) -> dict[str, float]:
        return {each.name: each.value(at) for each, at in zip(free, x, strict=True)}

    def misses(x: np.ndarray) -> np.ndarray:
        return (family.trial_at(n, {**fixed, **settings(x)}) - y) / top

    bounds = [each.low for each in free], [each.high for each in free]
    starts = np.clip(list(product(*(each.starts for each in free))), *bounds)
    best_starts = sorted(starts, key=lambda x: (misses(x) ** 2).sum())[:_REFINED_STARTS]
    results = [least_squares(misses, x, bounds=bounds, gtol=1e-12) for x in best_starts]
    best = settings(min(results, key=lambda result: result.cost).x.round(9))
    return {name: min(value, limits.MAX_PAYOUT) for name, value in best.items()}


def _fit_steps(family: type[Trend], n: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Steps have no gradient: search their lengths, and take the best levels for each trial."""
    whole = [name for name, kind in shapes.kinds(family).items() if kind == "whole"]
    levels = [name for name, kind in shapes.kinds(family).items() if kind == "level"]
    if not whole:
        return {}
    least = [_least(family, name) for name in whole]
    usual = family.for_horizon(int(n.max())).settings() | dict.fromkeys(levels, 0.0)

    def squared_misses(lengths: np.ndarray) -> np.ndarray:
        settings = usual | dict(zip(whole, lengths.T[..., None], strict=True))
        base = family.trial_at(n, settings)
        rest = y - base
        if levels:  # a trend is linear in them
            parts = np.stack([family.trial_at(n, settings | {k: 1.0}) - base for k in levels], 1)
            gram = parts @ parts.mT + 1e-12 * np.eye(len(levels))
            heights = np.linalg.solve(gram, parts @ rest[..., None]).clip(0)
            rest = rest - (heights * parts).sum(axis=1)
        return (rest**2).sum(axis=1)

    def best(trials: np.ndarray) -> np.ndarray:
        trials = np.maximum(trials, least)
        chunks = np.array_split(trials, 1 + len(trials) * n.size // 500_000)
        return trials[np.concatenate([squared_misses(chunk) for chunk in chunks]).argmin()]

    count = int((_SEARCH_CELLS / n.size) ** (1 / len(whole)))
    lengths = best(np.array(list(product(_likely_lengths(n, y, count), repeat=len(whole)))))
    return dict(zip(whole, _climb(lengths, best, int(n.max())), strict=True))


def _least(family: type[Trend], name: str) -> int:
    notes = family.__pydantic_fields__[name].metadata  # type: ignore[attr-defined]
    return max((note.ge for note in notes if hasattr(note, "ge")), default=0)


def _likely_lengths(n: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """All lengths if there is time; else an even spread and the data's own high and low runs."""
    if n.max() < count:
        return np.arange(n.max() + 1)
    middle = np.quantile(y, 0.99) / 2
    runs = np.diff(n[np.flatnonzero(np.diff(y > middle))], prepend=0)
    lengths, times = np.unique(runs, return_counts=True)
    common = lengths[np.argsort(-lengths * times)[: count // 2]]
    return np.unique([*common, *runs[:2], *np.linspace(0, n.max(), count // 2).round()])


def _climb(lengths: np.ndarray, best: Callable[[np.ndarray], np.ndarray], reach: int) -> np.ndarray:
    """Move any of the lengths up or down, by steps of every scale, until nothing is gained."""
    directions = np.array(list(product((0, 1, -1), repeat=lengths.size)))  # staying put wins a tie
    steps = np.unique(np.geomspace(1, reach, 16).round())
    moves = (steps[:, None, None] * directions).reshape(-1, lengths.size)
    for _ in range(50):
        moved = best(lengths + moves)
        if (moved == lengths).all():
            break
        lengths = moved
    return lengths
