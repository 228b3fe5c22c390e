"""A log brought into a scenario. Counts go to arms by name, so a trend stays with its name."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from trendbandits.data.log import Log
from trendbandits.data.log_reader import read_log
from trendbandits.model.outcomes import NOISE
from trendbandits.model.problem import AnyArm, Arm, GaussianArm, law_of, with_arms
from trendbandits.model.tallies import TallyTable, outcomes_in
from trendbandits.model.trend import span_of
from trendbandits.model.trends import Constant
from trendbandits.runtime import limits
from trendbandits.scenario.advice import History
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.outcome import with_outcome
from trendbandits.scenario.places import are_places, is_unnamed, places_of
from trendbandits.words import listing

FITTED_NAME = "Fitted to a log"
_FAR = 3.0  # standard deviations


class Logged(NamedTuple):
    """What a scenario keeps of a log."""

    histories: Mapping[str, History]  # by name
    exposure: str = ""
    arms: Mapping[str, GaussianArm] | None = None  # of amounts: the noise, and a prior that suits

    @classmethod
    def of(cls, log: Log) -> "Logged":
        exposure = log.exposure_name[: limits.MAX_NAME_LENGTH]
        if log.has_amounts:
            arms = log.gaussian_arms([Constant()] * len(log.names))
            return cls(_amount_histories(log), exposure, dict(zip(log.names, arms, strict=True)))
        every = zip(log.names, log.successes, log.failures, log.tallies(), strict=True)
        histories = {
            name: History(successes=successes, failures=failures, tallies=tallies)
            for name, successes, failures, tallies in every
        }
        return cls(histories, exposure)


def _amount_histories(log: Log) -> dict[str, History]:
    histories = {}
    for arm, tallies in enumerate(log.tallies()):
        count = log.counts[arm]
        histories[log.names[arm]] = History(
            amounts=count,
            mean=float(f"{log.totals[arm] / max(count, 1):.12g}"),
            amount_tallies=tallies,
            needed=log.measured_noise.needed[arm],
        )
    return histories


class Merged(NamedTuple):
    scenario: Scenario
    added: tuple[str, ...]  # arms that the design lacked
    dropped: tuple[str, ...]  # arms that only an earlier log had, or that nobody had described
    unpulled: tuple[str, ...]  # arms of the design that the log lacks
    flattened: bool  # whether a trend that was fitted to another log has gone
    widened: bool = False  # whether priors that the log contradicts have gone

    def changes(self) -> str:
        lists = {"Added": self.added, "Dropped": self.dropped, "No rows for": self.unpulled}
        said = [f"{verb} {listing(names)}." for verb, names in lists.items() if names]
        if self.flattened:
            said.append("The trend was fitted to another log, so it is flat again.")
        if self.widened:
            said.append("The priors did not suit these amounts, so they are wide now.")
        return " ".join(said)


def with_log(scenario: Scenario, log: Logged, *, keep_placeholders: bool = False) -> Merged:
    """A log of several arms replaces all counts, and drops the arms that only earlier logs had.

    A log of one arm replaces only that arm's. Unless they are kept, placeholders go too: unnamed
    arms without pulls, in a design that tells no arm from another.

    The arms take the log's kind of outcome. Gaussian ones take its noise, and a wide prior in its
    units unless they have priors that suit it.
    """
    known = scenario.advice.names(scenario.problem)
    logged = dict(zip(places_of(list(log.histories), known), log.histories, strict=True))
    flattened = False
    if _is_fitted_to_another(scenario, log, logged):
        flattened = any(_has_fitted_trend(scenario, arm) for arm in scenario.problem.arms)
        scenario = _without_the_fit(scenario)
    was_gaussian = scenario.problem.is_gaussian
    keeps_priors = was_gaussian and _priors_suit(scenario.problem.arms, log, logged)
    if was_gaussian != bool(log.arms):
        scenario = with_outcome(scenario.replace(means=None), gaussian=bool(log.arms))
    problem = scenario.problem
    past = scenario.advice.histories(problem)
    numbered = are_places(list(log.histories), known)
    all_alike = len({(arm.trend, law_of(arm)) for arm in problem.arms}) == 1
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
        if log.arms and (k in logged or not keeps_priors):
            measured = log.arms[logged.get(k, next(iter(log.arms)))]
            prior = arm.prior if keeps_priors else measured.prior
            arms[k] = GaussianArm(arm.trend, prior, measured.noise, arms[k].name)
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
        widened=was_gaussian and bool(log.arms) and not keeps_priors,
    )


def _priors_suit(arms: Sequence[AnyArm], log: Logged, logged: Mapping[int, str]) -> bool:
    """Whether each mean of the log's amounts is one that its arm's prior expects."""
    if not log.arms:
        return False
    for k, name in logged.items():
        history = log.histories[name]
        mean, deviation = arms[min(k, len(arms) - 1)].prior
        variance = deviation**2 + log.arms[name].noise ** 2 / max(history.amounts, 1)
        if history.amounts and (history.mean - mean) ** 2 > _FAR**2 * variance:
            return False
    return True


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
        has_its_amounts = past[k].amounts > read.amounts or past[k].total == read.total
        if read.amounts and (past[k].amount_tallies != read.amount_tallies or not has_its_amounts):
            return False
    return True


class StoredLog(NamedTuple):
    """What a scenario's tallies still tell of a log: a table, and `read_log`'s keywords."""

    columns: dict[str, list[Any]]
    keywords: dict[str, Any]

    @classmethod
    def of(cls, scenario: Scenario) -> "StoredLog":
        names = scenario.advice.names(scenario.problem)
        past = scenario.advice.histories(scenario.problem)
        table = TallyTable.of([own.logged or own.logged_amounts for own in past])
        columns = {
            "arm": [names[arm] for arm in table.arm],
            "period": table.period.tolist(),
            "pulls": table.pulls.astype(int).tolist(),
        }
        if scenario.problem.is_gaussian:
            noises = [law_of(arm)[NOISE] for arm in scenario.problem.arms]
            columns["mean"] = (table.successes / table.pulls).tolist()
            columns["sd"] = [noises[arm] for arm in table.arm]
        else:
            columns["successes"] = table.successes.astype(int).tolist()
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


def _with_arms(scenario: Scenario, arms: Mapping[int, AnyArm]) -> Scenario:
    """`arms` go by their places before. A new one gets the last mean, and pays as assumed."""
    means = scenario.means
    if means:
        means = tuple(means[min(k, len(means) - 1)] for k in arms)
    paying = scenario.true_trends
    if paying:
        paying = tuple(paying[k] if k < len(paying) else arm.trend for k, arm in arms.items())
    problem = with_arms(scenario.problem, arms.values())
    return scenario.replace(problem=problem, means=means, true_trends=paying)


def _has_fitted_trend(scenario: Scenario, arm: AnyArm) -> bool:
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
    if log.arms:
        noise = max(arm.noise for arm in log.arms.values())
        by_exposure = bool(log.exposure)
        return not all(_amounts_go_on(*pair, noise, by_exposure=by_exposure) for pair in pairs)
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


def _amounts_go_on(old: History, new: History, noise: float, *, by_exposure: bool) -> bool:
    """The same for amounts. Only the tally in which the old log ends leaves any doubt."""
    if by_exposure:
        return new.amount_tallies == old.amount_tallies
    if not 0 < old.logged_pulls <= new.logged_pulls:
        return False
    _, _, lasts, pulls, totals = np.transpose(new.logged_amounts)
    so_far = np.interp(old.logged_pulls, [0, *lasts], [0, *totals.cumsum()])
    doubtful = pulls[lasts.searchsorted(old.logged_pulls)]
    miss = so_far - sum(tally.total for tally in old.logged_amounts)
    return bool(abs(miss) <= 3 * noise * doubtful**0.5 + 1e-6 * abs(totals).sum())


def _without_the_fit(scenario: Scenario) -> Scenario:
    arms = [
        _flat(arm) if _has_fitted_trend(scenario, arm) else arm for arm in scenario.problem.arms
    ]
    scenario = scenario.replace(
        problem=dataclasses.replace(scenario.problem, arms=tuple(arms)),
        advice=scenario.advice.replace(fit=None),
    )
    if scenario.name == FITTED_NAME:  # its note and its means are the other log's too
        return scenario.replace(name="Untitled", note="", means=None)
    return scenario


def _flat(arm: AnyArm) -> AnyArm:
    if isinstance(arm, GaussianArm):
        return dataclasses.replace(arm, trend=Constant())
    return Arm(name=arm.name)


def newcomer(arms: Sequence[AnyArm]) -> AnyArm:
    """What all the arms share, and nothing that is one arm's own."""
    trends = {arm.trend for arm in arms}
    priors = {arm.prior for arm in arms}
    trend = trends.pop() if len(trends) == 1 else Constant()
    if isinstance(arms[-1], GaussianArm):  # no prior and no noise suits all units
        return dataclasses.replace(arms[-1], trend=trend, name="")
    return Arm(trend, priors.pop()) if len(priors) == 1 else Arm(trend)
