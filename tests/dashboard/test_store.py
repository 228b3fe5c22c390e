import pytest

from trendbandits.scenario.encoding import to_fragment
from trendbandits.scenario.presets import DEFAULT
from trendbandits_app.state import STEPS_KEPT, EditedTrend, Store


def test_one_history_holds_edits_pins_and_openings():
    store = Store(DEFAULT)
    seen = []
    store.param.watch(lambda _: seen.append(store.whole), "scenario")
    store.update(seed=1)
    store.pin(store.scenario)
    store.update(seed=1)  # no change, so no step
    with pytest.raises(ValueError, match="seed"):
        store.update(seed=-1)
    store.open(DEFAULT.replace(name="Other"))
    steps = [DEFAULT, *seen]
    assert [(step.seed, bool(step.pin)) for step in steps] == [(0, 0), (1, 0), (1, 1), (0, 0)]

    for step in steps[-2::-1]:
        store.undo()
        assert store.whole == step
    assert not store.can_undo
    store.undo()
    store.redo()
    assert store.whole == steps[1]
    store.update(seed=2)
    assert not store.can_redo
    store.amend(seed=3)
    store.undo()
    assert store.whole == steps[1]


def test_the_history_is_bounded():
    store = Store(DEFAULT)
    for seed in range(1, STEPS_KEPT + 50):
        store.update(seed=seed)
    while store.can_undo:
        store.undo()
    assert store.scenario.seed == 49


def test_a_history_resumes_from_links():
    store = Store(DEFAULT)
    steps = {n: DEFAULT.replace(seed=n, pin=DEFAULT) for n in (4, 5, 6)}
    store.resume({n: to_fragment(step) for n, step in steps.items()}, 5, openings={})
    for move, n in (store.undo, 4), (store.undo, 4), (store.redo, 5), (store.redo, 6):
        move()
        assert store.whole == steps[n]


def test_a_resumed_history_knows_where_scenarios_were_opened_and_what_was_edited():
    steps = [DEFAULT, DEFAULT.replace(name="Other"), DEFAULT.replace(name="Other", seed=1)]
    openings = {0: EditedTrend(None, False), 1: EditedTrend(1, True)}
    store = Store(DEFAULT)
    store.resume({n: to_fragment(step) for n, step in enumerate(steps)}, 2, openings)
    opened = store.opened
    assert (opened, store.past()) == (steps[1], [steps[2], steps[1]])
    store.undo()
    assert store.opened is opened and store.edited == (1, True)
    store.undo()
    assert store.edited == (None, False)
    store.update(seed=5)
    assert list(store.openings) == [0]
