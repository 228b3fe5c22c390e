"""The options that several commands share, and the problem that they describe."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

from trendbandits.model.problem import Arm, Problem
from trendbandits.model.trend import FAMILIES, Trend
from trendbandits.model.trends import Constant, Formula
from trendbandits.policies import split
from trendbandits.runtime import limits
from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario
from trendbandits.words import counted

_SLIDING = ", ".join(name for name, family in FAMILIES.items() if family.knobs())

ScenarioFile = Annotated[
    Path, Argument(metavar="SCENARIO", help="A JSON file or a link from the dashboard.")
]
ProblemFile = Annotated[
    Path | None,
    Argument(metavar="SCENARIO", help="A JSON file or a link. Options override its parts."),
]
Trends = Annotated[
    list[str] | None,
    Option(
        "--trend",
        metavar="TREND",
        help="A formula in n, or a family with any parameters, as in gear:on=20,off=10. "
        f"The families are {_SLIDING}. Give it once for all arms, or once for each. "
        "The default is the scenario's, or constant.",
    ),
]
WhatTrendScales = Annotated[
    str | None,
    Option(
        metavar="payout|chance",
        help="Whether the trend scales the payout of a success or the chance of success. "
        "The default is the scenario's, or payout.",
    ),
]
Batch = Annotated[
    int | None,
    Option(
        metavar="PULLS",
        help="How many pulls are given out at once. The default is the scenario's, or 1.",
    ),
]
Delay = Annotated[
    int | None,
    Option(
        metavar="BATCHES",
        help="How many batches late the outcomes come. The default is the scenario's, or 0.",
    ),
]
Floor = Annotated[
    float | None,
    Option(metavar="SHARE", help="The least share of a batch for each arm, such as 0.05."),
]
Priors = Annotated[
    list[str] | None,
    Option(
        "--prior",
        metavar="A,B",
        help="The α and β of a Beta prior, or a Gaussian arm's prior mean and standard deviation. "
        "Give it once for all arms, or once for each. The default is the scenario's, or 1,1.",
    ),
]
Policies = Annotated[
    list[str] | None,
    Option(
        "--policy",
        "-p",
        metavar="NAME",
        help="A policy to use in place of the scenario's, with any settings, as in ucb1:c=1. "
        "Repeat it for more policies.",
    ),
]
BackendChoice = Annotated[
    str | None, Option(metavar="auto|cpu|gpu", help="Where to compute.", show_default=False)
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        envvar="TRENDBANDITS_SCHEDULER",
        help="Run sweeps on the Dask cluster with this scheduler.",
    ),
]


class Batching(NamedTuple):
    """The options that set a problem's schedule. None leaves a part as it is."""

    batch: int | None = None
    delay: int | None = None
    floor: float | None = None

    def over(self, base: Problem | None) -> dict[str, Any]:
        """The arguments of a `Problem`."""
        kept = {name: getattr(base, name) for name in self._fields} if base else {}
        return kept | {name: value for name, value in self._asdict().items() if value is not None}


AS_BEFORE = Batching()


def scenario(
    path: Path,
    policies: list[str] | None = None,
    backend: str | None = None,
    trend_scales: Any = None,
    batching: Batching = AS_BEFORE,
) -> Scenario:
    try:
        loaded = files.load_scenario(path)
    except ValueError as error:
        if files.is_link(path):
            raise
        raise ValueError(f"{path}: {error}") from None
    names = [name for typed in policies or () for name in split(typed)]
    if trend_scales:
        loaded = loaded.replace(problem=replace(loaded.problem, trend_scales=trend_scales))
    if batching != AS_BEFORE:
        loaded = loaded.replace(problem=replace(loaded.problem, **batching.over(loaded.problem)))
    return loaded.replace(policies=names or loaded.policies, backend=backend or loaded.backend)


def problem(
    base: Problem | None,
    arms: int | None,
    horizon: int | None,
    trends: list[str] | None,
    priors: list[str] | None,
    trend_scales: Any = None,
    batching: Batching = AS_BEFORE,
) -> Problem:
    """The `base` problem, if there is one, with the parts that the options give."""
    if horizon is None:
        if base is None:
            raise ValueError("horizon: give --horizon or a scenario file")
        horizon = base.horizon
    trends = trends or []
    priors = priors or []
    old = base.arms if base else (Arm(Constant()),) * max(2, len(trends), len(priors))
    count = len(old) if arms is None else arms
    if not 1 <= count <= limits.MAX_ARMS:
        raise ValueError(f"arms: should be from 1 to {limits.MAX_ARMS}")
    given_trends = [_trend(text) for text in trends] or [arm.trend for arm in old]
    each_trend = _one_each("trend", given_trends, count)
    given_priors = [_prior(text) for text in priors] or [arm.prior for arm in old]
    each_prior = _one_each("prior", given_priors, count)
    names = [arm.name for arm in old] + [""] * count
    new_arms = [
        replace(old[arm % len(old)], trend=each_trend[arm], prior=each_prior[arm], name=names[arm])
        for arm in range(count)
    ]
    scales = trend_scales or (base.trend_scales if base else "payout")
    return Problem(tuple(new_arms), horizon, scales, **batching.over(base))


def with_priors(base: Problem, priors: list[str] | None) -> Problem:
    return problem(base, arms=None, horizon=None, trends=None, priors=priors)


def listed(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _one_each(name: str, given: list[Any], count: int) -> list[Any]:
    if len(set(given)) == 1:
        return given[:1] * count
    if len(given) != count:
        arms = counted(count, "arm")
        raise ValueError(f"{name}: {len(given)} are given for {arms}; give one, or one each")
    return given


def _prior(text: str) -> tuple[Any, ...]:
    parts = tuple(listed(text))
    if len(parts) != 2:
        raise ValueError(f"prior: {text!r} should be two numbers, such as 1,1")
    return parts


def _trend(text: str) -> Trend:
    name, colon, settings = text.lower().replace(" ", "").partition(":")
    family = FAMILIES.get(name)
    if family is None or not family.knobs():
        unknown_family = ValueError(
            f"trend: {name!r} should be a formula in n, or one of {_SLIDING}"
        )
        if colon:
            raise unknown_family
        try:
            return Formula(text)
        except ValueError:
            if name.isalpha():
                raise unknown_family from None
            raise
    values = {}
    for setting in listed(settings):
        key, _, value = setting.partition("=")
        values[key] = value
    if unknown := values.keys() - family.knobs():
        raise ValueError(f"trend: {name} has {', '.join(family.knobs())}, but no {min(unknown)!r}")
    return family(**values)
