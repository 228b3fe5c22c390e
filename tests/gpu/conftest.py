import gc
import os
import shutil
import sys
from collections import defaultdict

import pytest

from gpu import device, stand_in
from trendbandits.backends import choice, self_check
from trendbandits.backends.gpu import probe
from trendbandits.backends.gpu.backend import Gpu
from trendbandits.runtime import cache, rates
from trendbandits.runtime.work import NO_WORK

CHECKS = self_check.checks
PROBE = probe.slowness


@pytest.fixture(scope="session")
def need():
    def need(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")

    return need


@pytest.fixture
def card(monkeypatch, need):
    """Puts the stand-in in CuPy's place, and gives the pretend card's state.

    The card counts as an H100, and is spared the self-check. See `checked` and `probed`.
    """
    need(shutil.which("g++"), "g++")
    monkeypatch.setitem(sys.modules, "cupy", stand_in)
    monkeypatch.setattr(choice, "_gpu", None)
    monkeypatch.setattr(choice, "_failure", "")
    monkeypatch.setattr(choice, "_has_cupy", choice._has_cupy.__wrapped__)
    monkeypatch.setattr(choice, "_forgone", defaultdict(float))
    monkeypatch.setattr(probe, "slowness", lambda _card: 1.0)
    monkeypatch.setattr(self_check, "checks", lambda arms: [])
    monkeypatch.setattr(device.Card, "stack", device.FIRST_STACK)
    monkeypatch.setattr(device.Card, "idle_kernels", ())
    monkeypatch.setattr(device.Card, "capacity", device.CAPACITY)
    monkeypatch.setattr(device.Card, "log", [])
    cache.clear()
    if device.Card.used:
        gc.collect()  # an earlier test's exceptions may still hold its arrays
    yield device.Card
    cache.clear()


@pytest.fixture
def eager(card, monkeypatch):
    """Makes "auto" find every job large enough."""
    for setup in "CARD_OPENING", "CARD_MODULE", "CARD_UNROLLED_PAIR", "CARD_SELF_CHECK":
        monkeypatch.setattr(rates, setup, NO_WORK)
    monkeypatch.setattr(Gpu, "seconds", lambda *_: 1e-9)
    return card


@pytest.fixture
def checked(card, monkeypatch):
    """A card that has to pass the self-check."""
    monkeypatch.setattr(self_check, "checks", CHECKS)
    return card


@pytest.fixture
def probed(card, monkeypatch):
    """A card whose speed is measured, on its pretend clock. The probe's numbers stay untouched."""
    monkeypatch.setattr(probe, "slowness", PROBE)
    monkeypatch.setattr(probe, "_NUMBERS_COPIED", 1 << 21)
    card.idle_kernels = ("probe",)
    return card
