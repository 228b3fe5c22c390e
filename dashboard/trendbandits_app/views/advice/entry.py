"""The controls that say where the experiment stands."""

from collections.abc import Callable
from functools import partial

from trendbandits.data.outcomes import read_log
from trendbandits.model.validation import Horizon, checked
from trendbandits.scenario.advice import AdviceView, History
from trendbandits.scenario.model import Scenario
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.designer import edits

_HELP = {
    "left": (
        "How many more pulls you will make, counting the next. The more there are, the more it "
        "pays to explore. Until you type a number, it is what is left of the designer's horizon."
    ),
    "upload": (
        "A CSV file with a row for each pull, in the columns arm (a number from 1, or a name) and "
        "outcome (1 or 0, success or failure, yes or no). A game's log works."
    ),
    "one more": "Record a new outcome, which uses up one of the rounds still to play.",
}


def names(scenario: Scenario) -> list[str]:
    histories = scenario.advice.histories(scenario.problem)
    return [history.name or theme.arm_name(arm) for arm, history in enumerate(histories)]


def toolbar(store: Store, tell: Callable[[str, bool], None]) -> list[ui.Item | None]:
    """`tell` gets a line on what an upload did, and whether it failed."""
    scenario = store.scenario

    def set_left(rounds: int) -> None:
        _change(store, remaining=checked("rounds", Horizon, rounds))

    def load(content: bytes) -> None:
        try:
            log, now = read_log(content), store.scenario
        except ValueError as error:
            tell(f"The log was not read: {str(error).removeprefix('file: ')}.", True)
            return
        added = len(log.names) - len(now.problem.arms)
        grown = edits.set_arm_count(now, len(log.names)) if added > 0 else {}
        store.update(advice=now.advice.with_log(log), **grown)
        copies = " Arms were added to the design as copies of its last one." * bool(grown)
        tell(f"Read {len(log.pulls):,} pulls.{copies}", False)

    left = scenario.advice.rounds_left(scenario.problem)
    return [
        ui.number("Rounds still to play", left, set_left, help=_HELP["left"]),
        ui.button(
            "Clear",
            partial(store.update, advice=AdviceView()),
            disabled=scenario.advice == AdviceView(),
        ),
        ui.upload("Upload a log…", load, ".csv,.tsv,.txt", help=_HELP["upload"]),
    ]


def counts(store: Store, arm: int, name: str) -> list[ui.Item]:
    """An arm's successes and failures, each with a button that adds one."""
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
                style="bare",
            ),
            ui.button(
                "+1",
                partial(_record, store, arm, field),
                key=f"one more {field} {arm}",
                style="quiet",
                help=_HELP["one more"],
            ),
        )
    ]


def _set_count(store: Store, arm: int, field: str, count: int, **more: int | None) -> None:
    arms = list(store.scenario.advice.arms)
    arms += [History()] * (arm + 1 - len(arms))
    arms[arm] = arms[arm].replace(**{field: count})
    _change(store, arms=arms, **more)


def _record(store: Store, arm: int, field: str) -> None:
    advice = store.scenario.advice
    count = getattr(advice.histories(store.scenario.problem)[arm], field)
    left = advice.remaining and max(advice.remaining - 1, 1)
    _set_count(store, arm, field, count + 1, remaining=left)


def _change(store: Store, **changes: object) -> None:
    store.update(advice=store.scenario.advice.replace(**changes))
