"""The controls that say where the experiment stands."""

from collections.abc import Callable
from functools import partial

from trendbandits.data import cells
from trendbandits.model.problem import check_reach, outcome_of
from trendbandits.model.trend import span_of
from trendbandits.model.trends import Constant
from trendbandits.model.validation import Amount, Count, LongHorizon, checked
from trendbandits.scenario.advice import AdviceView, History
from trendbandits.scenario.presets import DEFAULT
from trendbandits.words import listing
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.designer import batches, edits
from trendbandits_app.views.upload import ACCEPTED, Files

_HELP = {
    "left": (
        "How many more pulls you will make, counting the next. The more there are, the more it "
        "pays to explore. Until you type a number, it is what is left of the designer's horizon."
    ),
    "upload": (
        "CSV, text or .xlsx files with a row for each pull, or with each arm's counts. Outcomes "
        "may be amounts. Several files make one log. You can say which column holds what. A "
        "game's log works."
    ),
    "fit": "Estimate each arm's mean, and how its chance or its amounts change as it is pulled.",
    "no fit": "Upload a log with its pulls in order, or with dates, to fit a trend to it.",
    "one more": "Record a new outcome, which uses up one of the rounds still to play.",
}


def toolbar(
    store: Store, *, receive: Callable[[Files], None], fit: Callable[[], None], can_fit: bool
) -> list[ui.FormItem | None]:
    scenario = store.scenario
    cleared = AdviceView(
        arms=tuple(History(name=past.name, from_log=past.from_log) for past in scenario.advice.arms)
    )

    def set_left(rounds: int) -> None:
        rounds = checked("rounds", LongHorizon, rounds)
        check_reach("rounds", rounds, store.scenario.problem.batch)
        _change(store, remaining=rounds)

    left = scenario.advice.rounds_left(scenario.problem)
    set_batch = partial(batches.set_batch, store)
    what_is_left = "Pulls still to make" if scenario.problem.in_batches else "Rounds still to play"
    clear = partial(store.update, advice=cleared)
    about_fit = _HELP["fit"] if can_fit else _HELP["no fit"]
    return [
        ui.number(
            what_is_left, left, set_left, key="number:Rounds still to play", help=_HELP["left"]
        ),
        ui.number(
            "at a time",
            scenario.problem.batch,
            set_batch,
            spoken="Pulls at a time",
            help=batches.BATCH_HELP,
        ),
        ui.button("Clear", clear, disabled=scenario.advice == cleared),
        ui.upload("Upload a log…", receive, ACCEPTED, several=True, help=_HELP["upload"]),
        ui.button("Fit a trend", fit, disabled=not can_fit, help=about_fit),
    ]


def assumption(store: Store) -> ui.FormItem | None:
    """Which trends the advice rests on, unless they are flat."""
    scenario = store.scenario
    trends = edits.trends(scenario)
    if all(isinstance(trend, Constant) for trend in trends):
        return None
    demo = set(trends) == set(edits.trends(DEFAULT))
    titles = listing([f"“{title}”" for title in dict.fromkeys(trend.title for trend in trends)])
    scaled = outcome_of(scenario.problem).terms.scaled
    whose = "demo's" if demo else "designer's"
    if any(span_of(trend) for trend in trends):
        whose = "fitted"
    words = f"This assumes the {whose} trend, {titles}, on {scaled}."
    if not scenario.problem.on_chance and not (scenario.problem.is_gaussian and whose == "fitted"):
        words += " For an ordinary A/B test it should be flat."

    def flatten() -> None:
        store.update(**edits.set_trend(store.scenario, Constant(), None))

    note = ui.text("assumed", words, style="warning grow" if demo else "muted grow")
    button = ui.button("Make it flat", flatten, style="" if demo else "quiet")
    return ui.row("assumption", [note, button])


def counts(store: Store, arm: int, name: str) -> list[ui.FormItem]:
    """An arm's successes and failures, each with a button that adds one."""
    if store.scenario.problem.is_gaussian:
        record = partial(_record_amount, store, arm)
        box = ui.entry(
            f"New reward of {name}", "", record, key=f"new reward {arm}", style="bare new"
        )
        return [*_amounts(store, arm, name), box]
    history = store.scenario.advice.histories(store.scenario.problem)[arm]
    return [
        control
        for field in ("successes", "failures")
        for control in (
            ui.number(
                f"{field.capitalize()} of {name}",
                getattr(history, field),
                partial(_set_count, store, arm, field),
                key=f"{field} {arm}",
                style=f"bare {field}",
            ),
            ui.button(
                "+1",
                partial(_record, store, arm, field == "successes"),
                key=f"one more {field} {arm}",
                style="quiet",
                help=_HELP["one more"],
            ),
        )
    ]


def counts_in_batches(store: Store, arm: int, name: str) -> list[ui.FormItem]:
    """An arm's outcomes, and its pending pulls."""
    history = store.scenario.advice.histories(store.scenario.problem)[arm]
    gaussian = store.scenario.problem.is_gaussian
    fields = ["pending"] if gaussian else ["successes", "failures", "pending"]
    boxes = [
        ui.number(
            f"{field.capitalize()} of {name}",
            getattr(history, field),
            partial(_set_count, store, arm, field),
            key=f"{field} {arm}",
            style=f"bare {field}",
        )
        for field in fields
    ]
    return [*_amounts(store, arm, name), *boxes] if gaussian else boxes


def _amounts(store: Store, arm: int, name: str) -> list[ui.FormItem]:
    """A Gaussian arm's pulls and their mean."""

    def history() -> History:
        return store.scenario.advice.histories(store.scenario.problem)[arm]

    def set_pulls(count: int) -> None:
        _put(store, arm, history().with_amounts(checked("pulls", Count, count), history().mean))

    def set_mean(mean: float) -> None:
        _put(store, arm, history().with_amounts(history().amounts, checked("mean", Amount, mean)))

    pulls = history().amounts
    mean = float(f"{history().mean:.6g}")
    return [
        ui.number(f"Pulls of {name}", pulls, set_pulls, key=f"count {arm}", style="bare count"),
        ui.number(
            f"Mean reward of {name}", mean, set_mean, key=f"amount {arm}", style="bare amount"
        ),
    ]


def _set_count(store: Store, arm: int, field: str, count: int) -> None:
    past = store.scenario.advice.histories(store.scenario.problem)[arm]
    if field == "pending":
        _put(store, arm, past.replace(pending=checked(field, Count, count)))
        return
    counts = {"successes": past.successes, "failures": past.failures}
    counts[field] = checked(field, Count, count)
    _put(store, arm, past.with_counts(**counts))


def _record(store: Store, arm: int, succeeded: bool) -> None:
    past = store.scenario.advice.histories(store.scenario.problem)[arm]
    _put_with_a_round_used(store, arm, past.after(succeeded))


def _record_amount(store: Store, arm: int, text: str) -> None:
    if not text.strip():
        return
    if not cells.readings(text.strip()):
        raise ValueError("should be a number")
    amount = checked("reward", Amount, cells.number(text.strip(), mark="."))
    past = store.scenario.advice.histories(store.scenario.problem)[arm]
    _put_with_a_round_used(store, arm, past.after_amount(amount))


def _put_with_a_round_used(store: Store, arm: int, history: History) -> None:
    problem = store.scenario.problem
    advice = store.scenario.advice
    left = advice.rounds_left(problem)
    follows_horizon = advice.remaining is None and left > 1
    remaining = None if follows_horizon else max(left - 1, 0)
    _put(store, arm, history, remaining=remaining)


def _put(store: Store, arm: int, history: History, **more: int | None) -> None:
    arms = list(store.scenario.advice.arms)
    arms += [History()] * (arm + 1 - len(arms))
    arms[arm] = history
    _change(store, arms=arms, **more)


def _change(store: Store, **changes: object) -> None:
    store.update(advice=store.scenario.advice.replace(**changes))
