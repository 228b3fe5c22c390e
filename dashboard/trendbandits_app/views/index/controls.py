"""The index tab's controls."""

import math
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from trendbandits.model.validation import checked
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.index.subject import Subject

_KINDS = {False: "Finite horizon", True: "Discounted"}
_KIND_HELP = (
    "Finite horizon: the game ends after the rounds left, as FH-Gittins has it. Discounted: it "
    "never ends, and each pull counts for less than the one before, as in the textbooks."
)
_PRICE_HELP = "The other choice is an arm that pays this much at every pull, for certain."


def choose(store: Store, **changes: Any) -> None:
    store.update(index=store.scenario.index.replace(**changes))


def bar(store: Store, subject: Subject) -> list[ui.FormItem | None]:
    view = subject.view
    problem = subject.problem

    def setter(field: str) -> ui.Handler:
        return lambda value: choose(store, **{field: value})

    def set_remaining(rounds: Any) -> None:
        choose(store, remaining=_whole("rounds left", rounds, 1, subject.rounds))

    arms = None
    if len({(arm.trend, arm.prior) for arm in problem.arms}) > 1:
        arms = ui.select("Index of", view.arm, setter("arm"), dict(enumerate(problem.names)))
    kind = ui.select(
        "Kind of index",
        view.discounted,
        setter("discounted"),
        _KINDS,
        style="segments bare",
        help=_KIND_HELP,
    )
    if view.discounted:
        future = ui.slider(
            "Discount", view.discount, setter("discount"), low=0.5, high=0.99, step=0.01
        )
    else:
        future = ui.slider(
            "Rounds left", view.remaining or 1, set_remaining, low=1, high=subject.rounds, step=1
        )
    price = ui.slider(
        "Safe arm pays",
        subject.price,
        setter("safe_payout"),
        low=0,
        high=subject.highest_price,
        step=10.0 ** math.floor(math.log10(subject.highest_price / 30)),
        help=_PRICE_HELP,
    )
    return [arms, kind, future, price]


def state_menu(store: Store, subject: Subject) -> ui.FormItem:
    """What a click on a map does, for a keyboard."""
    view = subject.view

    def set_count(field: str, count: Any) -> None:
        counts = {"successes": view.successes, "failures": view.failures}
        most = counts[field] + subject.rounds - 1 - view.pulls
        counts[field] = _whole(field, count, 0, most)
        choose(store, **counts)

    boxes = [
        ui.number("Successes", view.successes, partial(set_count, "successes")),
        ui.number("Failures", view.failures, partial(set_count, "failures")),
    ]
    return ui.menu("Go to a state", boxes, style="link")


def _whole(field: str, value: Any, least: int, most: int) -> int:
    return checked(field, Annotated[int, Field(ge=least, le=most)], value)
