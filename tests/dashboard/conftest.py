"""Views are tested on one thread. See `tests/tabs.py`."""

import pytest

from tabs import InlinePool, Page
from trendbandits.scenario.presets import DEFAULT
from trendbandits_app.component import Component
from trendbandits_app.jobs import pool as pools


@pytest.fixture
def inline_pool(monkeypatch):
    """The pool of every runner that the test makes."""
    pool = InlinePool()
    monkeypatch.setattr(pools, "POOL", pool)
    return pool


@pytest.fixture
def open_page(inline_pool, monkeypatch):
    """`open_page(scenario)` gives a `Page` whose work is done by the time each action returns."""
    sent = []
    monkeypatch.setattr(Component, "_send_msg", lambda _, message: sent.append(message))
    return lambda scenario=DEFAULT: Page(scenario, inline_pool, sent)
