"""Least-squares fits of a trend family to measured payouts."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import product
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.runtime import limits

_GRID = 9  # starting values for each parameter of a smooth shape
_STARTS = 4  # how many of the best are refined
_SEARCH_CELLS = 4_000_000  # trial shapes × points in the search for steps


class Fit(NamedTuple):
    trend: Trend
    error: float  # root mean square


class _Parameter(NamedTuple):
    low: float
    high: float
    whole: bool

    @property
    def is_payout(self) -> bool:
        return self.high == limits.MAX_PAYOUT


def fit(family: str | type[Trend], pulls: Sequence[int], values: Sequence[float]) -> Fit:
    """The member of a family with sliders that comes closest to the points."""
    kind = FAMILIES.get(family) if isinstance(family, str) else family
    if kind is None or not kind.knobs():
        names = ", ".join(name for name, known in FAMILIES.items() if known.knobs())
        raise ValueError(f"family: should be one of {names}")
    parameters = {name: _parameter(kind, name) for name in kind.knobs()}
    if len(pulls) < len(parameters):
        raise ValueError(f"family: {kind.title} needs at least {len(parameters)} points")
    n, y = np.asarray(pulls, dtype=float), np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        lengths = _fit_lengths(kind, parameters, n, y)
        free = {name: p for name, p in parameters.items() if name not in lengths}
        found = lengths | (_fit_smooth(kind, free, lengths, n, y) if free else {})
    settings = {name: float(f"{value:.6g}") for name, value in found.items()}
    trend = kind(**settings)
    misses = trend.payouts(max(pulls))[np.asarray(pulls) - 1] - y
    return Fit(trend, float(np.sqrt(np.mean(misses**2))))


def _parameter(kind: Any, name: str) -> _Parameter:
    field = kind.__pydantic_fields__[name]
    lows = [note.ge for note in field.metadata if hasattr(note, "ge")]
    lows += [note.gt + 1e-6 for note in field.metadata if hasattr(note, "gt")]
    highs = [note.le for note in field.metadata if hasattr(note, "le")]
    return _Parameter(
        max(lows, default=-np.inf), min(highs, default=np.inf), field.annotation is int
    )


def _shape(kind: Any, settings: dict[str, Any], n: np.ndarray) -> np.ndarray:
    """The family's formula without its validation, so that settings may be arrays."""
    return kind._at(SimpleNamespace(**settings), n)


def _fit_smooth(
    kind: type[Trend],
    parameters: dict[str, _Parameter],
    fixed: dict[str, float],
    n: np.ndarray,
    y: np.ndarray,
) -> dict[str, float]:
    from scipy.optimize import least_squares

    top = y.max() or 1.0
    units, trials = [], []
    for name, parameter in parameters.items():
        knob = kind.knobs()[name]
        if parameter.is_payout:
            units.append(top)
            trials.append(np.array([0.05, 0.5, 1]))
        else:  # a parameter that is per pull is a slope, and so grows with the payouts
            units.append(knob.stretch(int(n.max())) * (top if knob.pulls_power < 0 else 1))
            trials.append(np.linspace(knob.low, knob.high, _GRID))

    def settings(x: np.ndarray) -> dict[str, float]:
        return dict(zip(parameters, x * units, strict=True))

    def misses(x: np.ndarray) -> np.ndarray:
        return (_shape(kind, fixed | settings(x), n) - y) / top

    low, high = np.transpose([(p.low, p.high) for p in parameters.values()]) / units
    high[high > 1e9] = np.inf  # the solver scales its steps by the distance to a bound
    starts = sorted(
        np.clip(list(product(*trials)), low, high), key=lambda x: (misses(x) ** 2).sum()
    )
    results = [least_squares(misses, x, bounds=(low, high), gtol=1e-12) for x in starts[:_STARTS]]
    best = settings(min(results, key=lambda result: result.cost).x.round(9))
    return {name: np.clip(best[name], p.low, p.high) for name, p in parameters.items()}


def _fit_lengths(
    kind: type[Trend], parameters: dict[str, _Parameter], n: np.ndarray, y: np.ndarray
) -> dict[str, float]:
    """Steps have no gradient: search their lengths, and take the best payouts for each trial."""
    whole = [name for name, p in parameters.items() if p.whole]
    if not whole:
        return {}
    payouts = [name for name, p in parameters.items() if p.is_payout]
    least = [parameters[name].low for name in whole]
    usual = asdict(kind.for_horizon(int(n.max()))) | dict.fromkeys(payouts, 0.0)

    def squared_misses(lengths: np.ndarray) -> np.ndarray:
        settings = usual | dict(zip(whole, lengths.T[..., None], strict=True))
        rest = y - _shape(kind, settings, n)
        if payouts:  # a trend is linear in them
            parts = np.stack([_shape(kind, settings | {name: 1.0}, n) for name in payouts], axis=1)
            parts = parts - (y - rest)[:, None]
            gram = parts @ parts.mT + 1e-12 * np.eye(len(payouts))
            levels = np.linalg.solve(gram, parts @ rest[..., None]).clip(0)
            rest = rest - (levels * parts).sum(axis=1)
        return (rest**2).sum(axis=1)

    def best(trials: np.ndarray) -> np.ndarray:
        trials = np.maximum(trials, least)
        chunks = np.array_split(trials, 1 + len(trials) * n.size // 500_000)
        return trials[np.concatenate([*map(squared_misses, chunks)]).argmin()]

    count = int((_SEARCH_CELLS / n.size) ** (1 / len(whole)))
    lengths = best(np.array(list(product(_likely_lengths(n, y, count), repeat=len(whole)))))
    return dict(zip(whole, _climb(lengths, best, int(n.max())), strict=True))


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
        lengths, before = best(lengths + moves), lengths
        if (lengths == before).all():
            break
    return lengths
