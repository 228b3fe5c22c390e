"""Arms and problems."""

import math
from collections.abc import Iterable
from dataclasses import field, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter

from trendbandits.model import cells
from trendbandits.model.outcomes import GAUSSIAN, OUTCOME_MODELS, OutcomeModel
from trendbandits.model.schedule import Schedule
from trendbandits.model.trend import AnyTrend, Trend
from trendbandits.model.trends import Constant, Formula
from trendbandits.model.validation import (
    Amount,
    Delay,
    Deviation,
    LongHorizon,
    PseudoCount,
    Share,
    record,
)
from trendbandits.runtime import limits

TrendScales = Literal["payout", "chance"]


@record
class Arm:
    """An arm with a known `trend`, whose unknown chance of success has a Beta `prior` (α, β).

    The arm's own n-th pull succeeds with that chance, and then pays the trend's f(n). The trend is
    one of `trendbandits.trends`. Unless they are given, it is constant and the prior is uniform.
    The `name` is only a label: arms that differ in nothing else are solved as alike.

    >>> import trendbandits as tb
    >>> arm = tb.Arm(tb.trends.Budget(pulls=2), prior=(2, 8), name="Sale")
    >>> arm.trend.payouts(3).tolist()
    [1.0, 1.0, 0.0]
    """

    trend: AnyTrend = field(default_factory=Constant)
    prior: tuple[PseudoCount, PseudoCount] = (1.0, 1.0)
    name: Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH)] = ""


@record
class GaussianArm:
    """An arm whose n-th pull gives μ·f(n), plus normal noise with the standard deviation `noise`.

    The `trend` f and the noise are known. The mean μ is not, and may be negative. Its `prior` is
    normal, and is given as a mean and a standard deviation. The `name` is only a label.

    A problem's arms are all Gaussian or none is, and their curves are always simulated. `solve`,
    the indices and `gittins_errors` need successes and failures, and refuse these arms.

    >>> import trendbandits as tb
    >>> offer = tb.GaussianArm(tb.trends.Boredom(), prior=(5, 2), noise=3)
    >>> result = tb.evaluate(tb.Problem([offer] * 3, horizon=10), ["thompson"], runs=20)
    >>> result["method"].item()
    'simulate'
    """

    trend: AnyTrend = field(default_factory=Constant)
    prior: tuple[Amount, Deviation] = (0.0, 1.0)
    noise: Deviation = 1.0
    name: Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH)] = ""


AnyArm = Arm | GaussianArm
_ARM = TypeAdapter(Arm)
_GAUSSIAN_ARM = TypeAdapter(GaussianArm)


def _read_arm(value: Any) -> AnyArm:
    """A stored arm is Gaussian if it has a noise. A plain union would report both kinds' faults."""
    if isinstance(value, GaussianArm) or (isinstance(value, dict) and "noise" in value):
        return _GAUSSIAN_ARM.validate_python(value)
    return _ARM.validate_python(value)


_StoredArm = Annotated[AnyArm, BeforeValidator(_read_arm)]


@record
class Problem:
    """From 1 to 50 `arms`, played for `horizon` pulls in all.

    If `trend_scales` is "payout", the trend scales what a success pays. If it is "chance", the
    trend scales the chance of success and must not exceed 1, and a success pays 1. With
    `GaussianArm`s it scales the mean reward, and `is_gaussian` is true.

    The pulls are given out `batch` at a time, and each arm gets at least the share `floor` of each
    batch. A batch's outcomes are seen `delay` batches after its end. The horizon may be 200,000
    single pulls, or 100 million pulls in up to 10,000 batches.

    A problem is frozen and hashable, and `names` says what to call each arm. Here are thirty days
    of 20,000 mails, whose clicks come a day late:

    >>> import trendbandits as tb
    >>> arms = [tb.Arm(name="Sale"), tb.Arm()]
    >>> problem = tb.Problem(arms, horizon=600_000, batch=20_000, delay=1)
    >>> problem.names
    ('Sale', 'Arm 2')
    """

    arms: Annotated[tuple[_StoredArm, ...], Field(min_length=1, max_length=limits.MAX_ARMS)]
    horizon: Annotated[int, Field(ge=1)]  # its limit depends on the batch
    trend_scales: TrendScales = "payout"
    batch: LongHorizon = 1
    delay: Delay = 0
    floor: Share = 0.0

    def __post_init__(self) -> None:
        if len({type(arm) for arm in self.arms}) > 1:
            raise ValueError("arms: either all are Gaussian or none is")
        if self.is_gaussian and self.on_chance:
            raise ValueError("trend_scales: Gaussian arms have no chance of success; leave it out")
        check_reach("horizon", self.horizon, self.batch)
        check_floor(self.floor, arms=len(self.arms), batch=self.batch)
        self.check(arm.trend for arm in self.arms)

    def check(self, trends: Iterable[Trend]) -> None:
        """Raise ValueError unless these trends suit the problem, and are quick to tabulate."""
        distinct = dict.fromkeys(trends)
        typed = sum(len(trend.expression) for trend in distinct if isinstance(trend, Formula))
        if typed * min(self.horizon, cells.MOST_PULLS_READ) > limits.MAX_FORMULA_WORK:
            raise ValueError(
                f"horizon: formulas of {typed:,} characters in all reach "
                f"{limits.MAX_FORMULA_WORK // typed:,} rounds; shorten them or the horizon"
            )
        for trend in distinct:
            self.values_of(trend)

    @property
    def in_batches(self) -> bool:
        """Whether it is anything but one pull at a time, each seen before the next."""
        return schedule_of(self).in_batches

    @property
    def is_gaussian(self) -> bool:
        """Whether outcomes are amounts, and not successes and failures."""
        return isinstance(self.arms[0], GaussianArm)

    @property
    def on_chance(self) -> bool:
        return self.trend_scales == "chance"

    def values_of(self, trend: Trend, *, pulls: int | None = None, after: int = 0) -> np.ndarray:
        """f over the horizon, or over so many `pulls`. Raises ValueError if it does not suit.

        Beyond 200,000 pulls, each value is the mean over a cell of many.
        """
        return cells.of(outcome_of(self), trend, pulls or self.horizon, after).means

    @property
    def names(self) -> tuple[str, ...]:
        """What to call each arm: its name, or "Arm 1", "Arm 2", … where it has none."""
        return tuple(arm.name or f"Arm {k}" for k, arm in enumerate(self.arms, start=1))


def check_reach(name: str, pulls: int, batch: int) -> None:
    """Raise ValueError, with the `name`, if so many pulls are too many for batches of this size."""
    if pulls <= longest_horizon(batch):
        return
    if batch == 1:
        raise ValueError(
            f"{name}: should be at most {limits.MAX_HORIZON:,}, unless the pulls go in batches"
        )
    if pulls > limits.MAX_HORIZON_IN_BATCHES:
        raise ValueError(f"{name}: should be at most {limits.MAX_HORIZON_IN_BATCHES:,}")
    raise ValueError(
        f"{name}: {pulls:,} pulls should go in at most {limits.MAX_BATCHES:,} batches; make each "
        f"at least {math.ceil(pulls / limits.MAX_BATCHES):,} pulls"
    )


def longest_horizon(batch: int) -> int:
    in_batches = min(batch * limits.MAX_BATCHES, limits.MAX_HORIZON_IN_BATCHES)
    return max(limits.MAX_HORIZON, in_batches)


def check_floor(floor: float, arms: int, batch: int) -> None:
    if floor * arms > 1 + 1e-12:
        raise ValueError(f"floor: {arms} arms can each get at most 1/{arms} of a batch")
    if floor and batch < max(arms, 2):
        raise ValueError(f"floor: it needs batches of at least {max(arms, 2)} pulls")


def with_arms(problem: Problem, arms: Iterable[AnyArm]) -> Problem:
    """The problem with other arms, and as much of its floor as there is room for."""
    arms = tuple(arms)
    floor = min(problem.floor, 1 / len(arms)) if 0 < len(arms) <= problem.batch else 0.0
    return replace(problem, arms=arms, floor=floor)


def schedule_of(problem: Problem) -> Schedule:
    return Schedule(problem.horizon, batch=problem.batch, delay=problem.delay, floor=problem.floor)


def require_single_pulls(problem: Problem, what: str) -> None:
    """Raise ValueError if the problem is in batches. `what` goes one pull at a time."""
    if problem.in_batches:
        raise ValueError(f"batch: {what} one pull at a time; set the batch to 1 and the delay to 0")


def require_successes(problem: Problem, what: str) -> None:
    """Raise ValueError if the arms are Gaussian. `what` begins the sentence that says so."""
    if not outcome_of(problem).has_states:
        raise ValueError(f"arms: {what} successes and failures, and Gaussian arms give amounts")


def outcome_of(problem: Problem) -> OutcomeModel:
    return GAUSSIAN if problem.is_gaussian else OUTCOME_MODELS[problem.trend_scales]


def law_of(arm: AnyArm) -> tuple[float, ...]:
    """The arm's prior as its outcome model holds it. A Gaussian arm's includes its noise."""
    return (*arm.prior, arm.noise) if isinstance(arm, GaussianArm) else arm.prior
