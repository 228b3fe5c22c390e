"""A log brought into a scenario. Counts go to arms by name, so a trend stays with its name."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from trendbandits.data.log import Log
from trendbandits.data.log_reader import read_log
from trendbandits.model.problem import Arm, with_arms
from trendbandits.model.tallies import TallyTable, outcomes_in
from trendbandits.model.trend import span_of
from trendbandits.model.trends import Constant
from trendbandits.runtime import limits
from trendbandits.scenario.advice import History
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.places import are_places, is_unnamed, places_of
from trendbandits.words import listing

FITTED_NAME = "Fitted to a log"


class Logged(NamedTuple):
    """What a scenario keeps of a log."""

    histories: Mapping[str, History]  # by name
    exposure: str = ""

    @classmethod
    def of(cls, log: Log) -> "Logged":
        every = zip(log.names, log.successes, log.failures, log.tallies(), strict=True)
        histories = {
            name: History(successes=successes, failures=failures, tallies=tallies)
            for name, successes, failures, tallies in every
        }
        return cls(histories, log.exposure_name[: limits.MAX_NAME_LENGTH])


class Merged(NamedTuple):
    scenario: Scenario
    added: tuple[str, ...]  # arms that the design lacked
    dropped: tuple[str, ...]  # arms that only an earlier log had, or that nobody had described
    unpulled: tuple[str, ...]  # arms of the design that the log lacks
    flattened: bool  # whether a trend that was fitted to another log has gone

    def changes(self) -> str:
        lists = {"Added": self.added, "Dropped": self.dropped, "No rows for": self.unpulled}
        said = [f"{verb} {listing(names)}." for verb, names in lists.items() if names]
        if self.flattened:
            said.append("The trend was fitted to another log, so it is flat again.")
        return " ".join(said)


def with_log(scenario: Scenario, log: Logged, *, keep_placeholders: bool = False) -> Merged:
    """A log of several arms replaces all counts, and drops the arms that only earlier logs had.

    A log of one arm replaces only that arm's. Unless they are kept, placeholders go too: unnamed
    arms without pulls, in a design that tells no arm from another.
    """
    known = scenario.advice.names(scenario.problem)
    logged = dict(zip(places_of(list(log.histories), known), log.histories, strict=True))
    flattened = False
    if _is_fitted_to_another(scenario, log, logged):
        flattened = any(_has_fitted_trend(scenario, arm) for arm in scenario.problem.arms)
        scenario = _without_the_fit(scenario)
    problem = scenario.problem
    past = scenario.advice.histories(problem)
    numbered = are_places(list(log.histories), known)
    all_alike = len({(arm.trend, arm.prior) for arm in problem.arms}) == 1
    adds_to_others = len(logged) == 1 and log.exposure == scenario.advice.exposure

    arms = {}  # by their places before
    histories = []
    for k in range(max(len(known), max(logged) + 1)):
        is_new = k >= len(known)
        name = "" if is_new or is_unnamed(known[k], k) else known[k]
        if not is_new and k not in logged and not (numbered and k < max(logged)):
            outdated = past[k].from_log and len(logged) > 1
            idle = not (adds_to_others and past[k].pulls)
            placeholder = idle and all_alike and not (name or numbered or keep_placeholders)
            if outdated or placeholder:
                continue
        takes_a_name = k in logged and not numbered and not name
        arm = newcomer(problem.arms) if is_new else problem.arms[k]
        arms[k] = dataclasses.replace(arm, name=logged[k] if takes_a_name else name)
        if k in logged:
            history = log.histories[logged[k]]
        else:
            history = past[k].replace(name="") if adds_to_others and not is_new else History()
        histories.append(history.replace(from_log=is_new or takes_a_name or past[k].from_log))
    if len(arms) > limits.MAX_ARMS:
        raise ValueError(f"log: with the design's own it makes more than {limits.MAX_ARMS} arms")

    advice = scenario.advice.replace(arms=histories, exposure=log.exposure)
    merged = _with_arms(scenario, arms).replace(advice=advice)
    names = dict(zip(arms, merged.problem.names, strict=True))
    return Merged(
        merged,
        added=tuple(name for k, name in names.items() if k >= len(known)),
        dropped=tuple(name for k, name in enumerate(known) if k not in names),
        unpulled=tuple(name for k, name in names.items() if k not in logged),
        flattened=flattened,
    )


def holds(scenario: Scenario, log: Logged) -> bool:
    """Whether the scenario has this log's counts, with or without later pulls."""
    past = scenario.advice.histories(scenario.problem)
    places = places_of(list(log.histories), scenario.advice.names(scenario.problem))
    if max(places) >= len(past) or log.exposure != scenario.advice.exposure:
        return False
    for k, read in zip(places, log.histories.values(), strict=True):
        has_as_many = past[k].successes >= read.successes and past[k].failures >= read.failures
        if past[k].tallies != read.tallies or not has_as_many:
            return False
    return True


class StoredLog(NamedTuple):
    """What a scenario's tallies still tell of a log: a table, and `read_log`'s keywords."""

    columns: dict[str, list[Any]]
    keywords: dict[str, Any]

    @classmethod
    def of(cls, scenario: Scenario) -> "StoredLog":
        names = scenario.advice.names(scenario.problem)
        table = TallyTable.of([past.logged for past in scenario.advice.histories(scenario.problem)])
        columns = {
            "arm": [names[arm] for arm in table.arm],
            "period": table.period.tolist(),
            "pulls": table.pulls.astype(int).tolist(),
            "successes": table.successes.astype(int).tolist(),
        }
        keywords: dict[str, Any] = {"cumulative": False, "summaries": False}
        if scenario.advice.exposure:
            columns["view"] = ((table.first + table.last) // 2).tolist()
            keywords["exposure"] = "view"
        return cls(columns, keywords)

    def read(self) -> Log:
        import pandas as pd

        log = read_log(pd.DataFrame(self.columns), **self.keywords)
        note = "This fit is to the scenario's summary of the log. Upload the log for more detail."
        return dataclasses.replace(log, notes=(note,))


def _with_arms(scenario: Scenario, arms: Mapping[int, Arm]) -> Scenario:
    """`arms` go by their places before. A new one gets the last mean, and pays as assumed."""
    means = scenario.means
    if means:
        means = tuple(means[min(k, len(means) - 1)] for k in arms)
    paying = scenario.true_trends
    if paying:
        paying = tuple(paying[k] if k < len(paying) else arm.trend for k, arm in arms.items())
    problem = with_arms(scenario.problem, arms.values())
    return scenario.replace(problem=problem, means=means, true_trends=paying)


def _has_fitted_trend(scenario: Scenario, arm: Arm) -> bool:
    """Version 2 gave a fitted trend no span, and only the scenario's name tells."""
    from_version_2 = scenario.name == FITTED_NAME and not scenario.advice.fit
    return bool(span_of(arm.trend)) or (from_version_2 and arm.trend != Constant())


def _is_fitted_to_another(scenario: Scenario, log: Logged, logged: Mapping[int, str]) -> bool:
    has_trend = any(_has_fitted_trend(scenario, arm) for arm in scenario.problem.arms)
    if not (has_trend or scenario.advice.fit):
        return False
    past = scenario.advice.histories(scenario.problem)
    pairs = [(past[k], log.histories[name]) for k, name in logged.items() if k < len(past)]
    if not pairs or log.exposure != scenario.advice.exposure:
        return True
    return not all(_goes_on(old, new, by_exposure=bool(log.exposure)) for old, new in pairs)


def _goes_on(old: History, new: History, *, by_exposure: bool) -> bool:
    """Whether the new log begins with the old one, as far as their tallies tell."""
    successes, failures = outcomes_in(old.logged) if old.tallies else (old.successes, old.failures)
    if by_exposure:  # later users fill the same tallies, so only the very same log can be known
        return new.tallies == old.tallies
    if not new.tallies or not 0 < successes + failures <= new.pulls:
        return False
    wholly_before = [t for t in new.logged if t.last <= successes + failures]
    partly_before = [t for t in new.logged if t.first <= successes + failures]
    return outcomes_in(wholly_before)[0] <= successes <= outcomes_in(partly_before)[0]


def _without_the_fit(scenario: Scenario) -> Scenario:
    arms = [
        Arm(name=arm.name) if _has_fitted_trend(scenario, arm) else arm
        for arm in scenario.problem.arms
    ]
    scenario = scenario.replace(
        problem=dataclasses.replace(scenario.problem, arms=tuple(arms)),
        advice=scenario.advice.replace(fit=None),
    )
    if scenario.name == FITTED_NAME:  # its note and its means are the other log's too
        return scenario.replace(name="Untitled", note="", means=None)
    return scenario


def newcomer(arms: Sequence[Arm]) -> Arm:
    """What all the arms share, and nothing that is one arm's own."""
    trends = {arm.trend for arm in arms}
    priors = {arm.prior for arm in arms}
    trend = trends.pop() if len(trends) == 1 else Constant()
    return Arm(trend, priors.pop()) if len(priors) == 1 else Arm(trend)
