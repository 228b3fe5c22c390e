"""The controls for batches and delay, which stay folded away until a design has them."""

import dataclasses

from trendbandits.model.problem import Problem, schedule_of
from trendbandits.model.validation import LongHorizon, checked
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store

BATCH_HELP = (
    "How many pulls are given out at once, such as a day's mails. In batches the horizon reaches "
    "100 million pulls."
)
_DELAY_HELP = "How many batches late the outcomes come. With 0, the next batch knows this one's."
_FLOOR_HELP = "The least share of each batch that every arm gets, in per cent."


def set_batch(store: Store, batch: int) -> None:
    """A floor goes if the batch no longer has a pull for each arm."""
    problem = store.scenario.problem
    batch = checked("batch", LongHorizon, batch)
    floor = problem.floor if _has_room_for_a_floor(problem, batch) else 0.0
    store.update(problem=dataclasses.replace(problem, batch=batch, floor=floor))


def batch_controls(store: Store) -> ui.FormItem:
    problem = store.scenario.problem

    def set_delay(delay: int) -> None:
        store.update(problem=dataclasses.replace(store.scenario.problem, delay=delay))

    def set_floor(percent: float | str) -> None:
        arms = len(store.scenario.problem.arms)
        if isinstance(percent, str) or not 0 <= percent * arms <= 100:
            raise ValueError(f"should be from 0 to {100 / arms:.3g}")
        store.update(problem=dataclasses.replace(store.scenario.problem, floor=percent / 100))

    controls = [
        ui.number("Batch size", problem.batch, lambda n: set_batch(store, n), help=BATCH_HELP),
        ui.number("Delay", problem.delay, set_delay, help=_DELAY_HELP),
    ]
    if _has_room_for_a_floor(problem, problem.batch):
        percent = float(f"{100 * problem.floor:.12g}")
        controls.append(ui.number("Floor, %", percent, set_floor, help=_FLOOR_HELP))
    if problem.in_batches:
        controls.append(ui.text("batches", schedule_of(problem).in_words(), style="muted"))
    return ui.section("Batches", controls, open=problem.in_batches)


def _has_room_for_a_floor(problem: Problem, batch: int) -> bool:
    return batch >= max(len(problem.arms), 2)
