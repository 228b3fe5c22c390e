"""The trend families. Each gives f(n), what a success pays on an arm's own n-th pull.

If a problem has `trend_scales="chance"`, f(n) scales the chance of success in place of the payout.

The smooth families take a `span`, a first and a last pull, outside which they stay level. A fit
sets it to the pulls that its log holds, so that nothing rests on a curve beyond the data.

>>> import trendbandits as tb
>>> arm = tb.Arm(tb.trends.Gear(on=2, off=1))
>>> arm.trend.payouts(4).tolist()
[1.0, 1.0, 0.0, 1.0]
"""

from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field, field_validator

from trendbandits.model import formula
from trendbandits.model.trend import Knob, Trend
from trendbandits.model.validation import MAY_BE_A_MASK, Payout, record
from trendbandits.runtime import limits

__all__ = [
    "Boredom",
    "Budget",
    "Constant",
    "Drawn",
    "Formula",
    "Gear",
    "Hump",
    "Learning",
    "Linear",
    "PowerLaw",
    "SCurve",
    "Table",
    "Teeth",
    "Trend",
]

_Positive = Annotated[float, Field(gt=0)]
_Pulls = Annotated[int, Field(ge=0, le=10**9)]
_Level = Annotated[Payout, Knob("Payout", 0, 2)]
_Start = Annotated[Payout, Knob("Starts from", 0, 2)]
_End = Annotated[Payout, Knob("Tends to", 0, 2)]


def _ordered(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError("the first pull should not come after the last")
    return span


_PullNumber = Annotated[int, Field(ge=1, le=2 * limits.MAX_COUNT)]
_Span = Annotated[tuple[_PullNumber, _PullNumber], AfterValidator(_ordered)] | None


@record
class Constant(Trend, family="constant", title="Constant"):
    """Every pull pays the same: the classical bandit.

    f(n) is `level` for every n.

    >>> import trendbandits as tb
    >>> tb.trends.Constant(level=2).payouts(3).tolist()
    [2.0, 2.0, 2.0]
    """

    level: _Level = 1.0

    def _at(self, n: np.ndarray) -> np.ndarray:
        return np.full_like(n, self.level)

    def pulls_on(self, n: int) -> int:
        return n


@record
class Linear(Trend, family="linear", title="Linear"):
    """A straight line from the first pull, which stays at 0 if it gets there.

    f(n) = max(0, `start` + `slope`·(n − 1)).
    `span` is a first and a last pull, outside which the trend stays level.

    >>> import trendbandits as tb
    >>> tb.trends.Linear(start=1, slope=-0.5).payouts(4).tolist()
    [1.0, 0.5, 0.0, 0.0]
    """

    start: _Start = 0.2
    slope: Annotated[float, Knob("Change per pull", -0.025, 0.025, pulls_power=-1)] = 0.01
    span: _Span = None

    def _at(self, n: np.ndarray) -> np.ndarray:
        return np.maximum(0, self.start + self.slope * (n - 1))


@record
class Learning(Trend, family="learning", title="Learning: exponential"):
    """Practice closes the gap to the final payout by the same share with every pull.

    f(n) = `end` + (`start` − `end`)·exp(−n / `scale`), so 63% of the gap closes in `scale` pulls.
    `span` is a first and a last pull, outside which the trend stays level.

    >>> import trendbandits as tb
    >>> tb.trends.Learning(start=0, end=1, scale=2).payouts(3).round(2).tolist()
    [0.39, 0.63, 0.78]
    """

    start: _Start = 0.2
    end: _End = 1.0
    scale: Annotated[_Positive, Knob("Pulls to learn", 1, 80, pulls_power=1)] = 16.0
    span: _Span = None

    def _at(self, n: np.ndarray) -> np.ndarray:
        return self.end + (self.start - self.end) * np.exp(-n / self.scale)


@record
class PowerLaw(Trend, family="power-law", title="Learning: power law"):
    """Fast gains at first, then a long slow approach to the final payout.

    f(n) = `end` + (`start` − `end`) / n^`exponent`.
    `span` is a first and a last pull, outside which the trend stays level.

    >>> import trendbandits as tb
    >>> tb.trends.PowerLaw(start=0, end=1, exponent=1).payouts(4).round(2).tolist()
    [0.0, 0.5, 0.67, 0.75]
    """

    start: _Start = 0.2
    end: _End = 1.0
    exponent: Annotated[_Positive, Knob("Exponent", 0.05, 2)] = 0.5
    span: _Span = None

    def _at(self, n: np.ndarray) -> np.ndarray:
        return self.end + (self.start - self.end) * n**-self.exponent


@record
class SCurve(Trend, family="s-curve", title="Learning: S-curve"):
    """A slow start, a breakthrough, then a plateau.

    f(n) = `start` + (`end` − `start`) / (1 + exp((`midpoint` − n) / `width`)).
    `span` is a first and a last pull, outside which the trend stays level.

    >>> import trendbandits as tb
    >>> tb.trends.SCurve(start=0, end=1, midpoint=2, width=0.5).payouts(3).round(2).tolist()
    [0.12, 0.5, 0.88]
    """

    start: _Start = 0.0
    end: _End = 1.0
    midpoint: Annotated[float, Knob("Breakthrough at pull", 1, 80, pulls_power=1)] = 30.0
    width: Annotated[_Positive, Knob("Width", 0.5, 20, pulls_power=1)] = 4.0
    span: _Span = None

    def _at(self, n: np.ndarray) -> np.ndarray:
        return self.start + (self.end - self.start) / (1 + np.exp((self.midpoint - n) / self.width))


@record
class Boredom(Trend, family="boredom", title="Boredom"):
    """Interest fades by the same share with every pull.

    f(n) = `end` + (`start` − `end`)·exp(−n / `scale`), so 63% of the fall comes in `scale` pulls.
    `span` is a first and a last pull, outside which the trend stays level.

    >>> import trendbandits as tb
    >>> tb.trends.Boredom(start=1, end=0, scale=2).payouts(3).round(2).tolist()
    [0.61, 0.37, 0.22]
    """

    start: _Start = 1.0
    end: _End = 0.0
    scale: Annotated[_Positive, Knob("Pulls to fade", 1, 80, pulls_power=1)] = 25.0
    span: _Span = None

    _at = Learning._at  # type: ignore[assignment]


@record
class Budget(Trend, family="budget", title="Budget step"):
    """A mortal arm: it pays for a fixed number of pulls and then never again.

    f(n) is `level` for the first `pulls` pulls, and 0 after them.

    >>> import trendbandits as tb
    >>> tb.trends.Budget(pulls=2).payouts(4).tolist()
    [1.0, 1.0, 0.0, 0.0]
    """

    pulls: Annotated[_Pulls, Knob("Paying pulls", 1, 80, pulls_power=1)] = 30
    level: _Level = 1.0

    def _at(self, n: np.ndarray) -> np.ndarray:
        return np.where(n <= self.pulls, self.level, 0.0)

    def pulls_on(self, n: int) -> int:
        return min(n, self.pulls)


@record
class Hump(Trend, family="hump", title="Hump"):
    """Learning first, boredom after the peak.

    f(n) = `level`·(n / `peak`)·exp(1 − n / `peak`), which reaches `level` at pull `peak`.
    `span` is a first and a last pull, outside which the trend stays level.

    >>> import trendbandits as tb
    >>> tb.trends.Hump(peak=2).payouts(4).round(2).tolist()
    [0.82, 1.0, 0.91, 0.74]
    """

    peak: Annotated[_Positive, Knob("Peak at pull", 1, 80, pulls_power=1)] = 15.0
    level: Annotated[Payout, Knob("Peak payout", 0, 2)] = 1.0
    span: _Span = None

    def _at(self, n: np.ndarray) -> np.ndarray:
        return self.level * n / self.peak * np.exp(1 - n / self.peak)


@record
class Gear(Trend, family="gear", title="Gear"):
    """Pays at first, then pays nothing for a stretch, then pays for good.

    f(n) is `level` for the first `on` pulls, 0 for the next `off` pulls, and then `level` again.

    >>> import trendbandits as tb
    >>> tb.trends.Gear(on=1, off=2).payouts(5).tolist()
    [1.0, 0.0, 0.0, 1.0, 1.0]
    """

    on: Annotated[_Pulls, Knob("Pulls before the gap", 1, 80, pulls_power=1)] = 20
    off: Annotated[_Pulls, Knob("Length of the gap", 1, 80, pulls_power=1)] = 20
    level: _Level = 1.0

    def _at(self, n: np.ndarray) -> np.ndarray:
        in_the_gap = (n > self.on) & (n <= self.on + self.off)
        return np.where(in_the_gap, 0.0, self.level)

    def pulls_on(self, n: int) -> int:
        return min(n, self.on) + max(n - self.on - self.off, 0)


@record
class Teeth(Trend, family="teeth", title="Repeating teeth"):
    """Paying and idle stretches take turns for ever.

    f(n) is `level` for `on` pulls and 0 for `off` pulls, and then the pattern repeats.

    >>> import trendbandits as tb
    >>> tb.trends.Teeth(on=2, off=1).payouts(6).tolist()
    [1.0, 1.0, 0.0, 1.0, 1.0, 0.0]
    """

    on: Annotated[_Pulls, Field(ge=1), Knob("Pulls on", 1, 40, pulls_power=1)] = 10
    off: Annotated[_Pulls, Knob("Pulls off", 1, 40, pulls_power=1)] = 10
    level: _Level = 1.0

    def _at(self, n: np.ndarray) -> np.ndarray:
        place_in_cycle = (n - 1) % (self.on + self.off)
        return np.where(place_in_cycle < self.on, self.level, 0.0)

    def pulls_on(self, n: int) -> int:
        cycles, rest = divmod(n, self.on + self.off)
        return cycles * self.on + min(rest, self.on)


@record
class Drawn(Trend, family="drawn", title="Drawn"):
    """Straight lines through (pull, payout) points, level before the first and after the last.

    `points` holds up to 200 such pairs, in any order.

    >>> import trendbandits as tb
    >>> tb.trends.Drawn(points=[(1, 0), (3, 1)]).payouts(4).tolist()
    [0.0, 0.5, 1.0, 1.0]
    """

    points: Annotated[
        tuple[tuple[float, Payout], ...], Field(min_length=1, max_length=limits.MAX_DRAWN_POINTS)
    ] = ((1.0, 1.0),)

    @field_validator("points")
    @classmethod
    def _in_order(cls, points: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        ordered = tuple(sorted(set(points)))
        for (pull, _), (following, _) in pairwise(ordered):
            if pull == following:
                raise ValueError(f"two points stand at pull {pull:g}; move or remove one")
        return ordered

    def _at(self, n: np.ndarray) -> np.ndarray:
        pulls, payouts = np.transpose(self.points)
        return np.maximum(0, np.interp(n, pulls, payouts))  # rounding can dip below a zero


@record
class Table(Trend, family="table", title="Table of values"):
    """The payouts of pulls 1, 2, … as listed. The last one holds after that.

    `values` is a list, an array or a column of what `read_payouts` returns.

    >>> import trendbandits as tb
    >>> tb.trends.Table([1, 0, 0.5]).payouts(4).tolist()
    [1.0, 0.0, 0.5, 0.5]
    """

    values: Annotated[
        tuple[Payout, ...], Field(min_length=1, max_length=limits.MAX_HORIZON), MAY_BE_A_MASK
    ] = (1.0,)

    def _at(self, n: np.ndarray) -> np.ndarray:
        return np.take(self.values, n.astype(np.int64) - 1, mode="clip")


@record
class Formula(Trend, family="formula", title="Formula"):
    """Any expression in the pull number n. A comparison counts as 1 where true and 0 where not.

    The `expression` has up to 200 characters. It may use numbers, n, pi and e; the operators + - *
    / // % ^; comparisons, `and`, `or`, `not` and `x if c else y`; and the functions exp, log, ln,
    log2, log10, sqrt, sin, cos, tanh, abs, floor, ceil, round, min and max.

    >>> import trendbandits as tb
    >>> tb.trends.Formula("1 / n + (n > 3)").payouts(4).round(2).tolist()
    [1.0, 0.5, 0.33, 1.25]
    """

    expression: Annotated[str, Field(max_length=limits.MAX_FORMULA_LENGTH)] = "1 - 0.8*exp(-n/16)"

    @field_validator("expression")
    @classmethod
    def _readable(cls, expression: str) -> str:
        formula.parse(expression)
        return expression

    def __post_init__(self) -> None:
        self.payouts(1)

    def _at(self, n: np.ndarray) -> np.ndarray:
        return formula.tabulate(self.expression, n)
