"""A log brought into a scenario. Counts go to arms by name, so a trend stays with its name."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trendbandits.data.log import Log, arm_key, arm_number
from trendbandits.data.log_bins import by_exposure, why_no_order
from trendbandits.model.problem import Arm
from trendbandits.model.trends import Constant
from trendbandits.runtime import limits
from trendbandits.scenario.advice import History
from trendbandits.scenario.model import Scenario
from trendbandits.words import listing

_DATES = 300  # about so many bins of pull numbers, over all arms, keep a link short


class Merged(NamedTuple):
    scenario: Scenario
    added: tuple[str, ...]  # arms that the design lacked
    dropped: tuple[str, ...]  # arms that only an earlier log had
    unpulled: tuple[str, ...]  # arms of the design that the log lacks

    def changes(self) -> str:
        lists = {"Added": self.added, "Dropped": self.dropped, "No rows for": self.unpulled}
        return " ".join(f"{verb} {listing(names)}." for verb, names in lists.items() if names)


def histories(log: Log) -> dict[str, History]:
    """Each arm's counts by its name and, if the rows are in order, when its failures came."""
    dates: list[list[tuple[float, int]]] = [[] for _ in log.names]
    if log.exposure is None and not why_no_order(log):
        bins = by_exposure(log, min(max(_DATES // len(log.names), 10), 100))
        for own, failures in zip(dates, bins.pulls - bins.successes, strict=True):
            pairs = zip(bins.exposure.round(1).tolist(), failures.tolist(), strict=True)
            own += [(at, round(count)) for at, count in pairs if count]
    every = zip(log.names, log.successes, log.failures, dates, strict=True)
    return {name: History(successes=s, failures=f, failed_at=tuple(at)) for name, s, f, at in every}


def with_log(scenario: Scenario, log: Mapping[str, History]) -> Merged:
    """The log's counts replace all others. A log of several arms drops earlier logs' arms."""
    problem, past = scenario.problem, scenario.advice.histories(scenario.problem)
    known = scenario.advice.names(problem)
    numbered = are_places([*log], known)
    logged = dict(zip(places_of([*log], known), log, strict=True))
    arms, pasts, kept = [], [], []
    for k in range(max(len(known), max(logged) + 1)):
        new = k >= len(known)
        stale = not new and past[k].from_log and len(log) > 1 and k not in logged
        if stale and not (numbered and k < max(logged)):
            continue
        name = "" if new or _is_unnamed(known[k], k) else known[k]
        renamed = k in logged and not numbered and not name
        arm = newcomer(problem.arms) if new else problem.arms[k]
        arms.append(dataclasses.replace(arm, name=logged[k] if renamed else name))
        history = log[logged[k]] if k in logged else History()
        pasts.append(history.replace(from_log=new or renamed or past[k].from_log))
        kept.append(k)
    if len(arms) > limits.MAX_ARMS:
        raise ValueError(f"log: with the design's own it makes more than {limits.MAX_ARMS} arms")
    means, paying = scenario.means, scenario.true_trends
    pairs = list(zip(kept, arms, strict=True))
    merged = scenario.replace(
        problem=dataclasses.replace(problem, arms=tuple(arms)),
        means=means and [means[min(k, len(means) - 1)] for k in kept],
        true_trends=paying and [paying[k] if k < len(paying) else arm.trend for k, arm in pairs],
        advice=scenario.advice.replace(arms=pasts),
    )
    names = dict(zip(kept, merged.problem.names, strict=True))
    return Merged(
        merged,
        added=tuple(name for k, name in names.items() if k >= len(known)),
        dropped=tuple(name for k, name in enumerate(known) if k not in names),
        unpulled=tuple(name for k, name in names.items() if k not in logged),
    )


def are_places(names: Sequence[str], known: Sequence[str]) -> bool:
    """Arms 1, 2 and 4 are places in the design; 0 and 1, or 10 and 20, are names."""
    coded = {arm_key(name) for k, name in enumerate(known) if not _is_unnamed(name, k)}
    if coded & {*map(arm_key, names)}:
        return False
    most = max(len(known), 2 * len(names) + 1)
    return all(1 <= (arm_number(name) or 0) <= most for name in names)


def places_of(names: Sequence[str], known: Sequence[str]) -> list[int]:
    """Among the `known` arms. New names take those that have none, and then arms of their own."""
    if are_places(names, known):
        return [(arm_number(name) or 1) - 1 for name in names]
    named = {arm_key(name): k for k, name in enumerate(known) if not _is_unnamed(name, k)}
    unnamed = [k for k, name in enumerate(known) if _is_unnamed(name, k)]
    free = iter([*unnamed, *range(len(known), len(known) + len(names))])
    return [named[key] if key in named else next(free) for key in map(arm_key, names)]


def _is_unnamed(name: str, place: int) -> bool:
    return name == f"Arm {place + 1}"


def newcomer(arms: Sequence[Arm]) -> Arm:
    """What all the arms share, and nothing that is one arm's own."""
    trends, priors = {arm.trend for arm in arms}, {arm.prior for arm in arms}
    trend = trends.pop() if len(trends) == 1 else Constant()
    return Arm(trend, priors.pop()) if len(priors) == 1 else Arm(trend)
