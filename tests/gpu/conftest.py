import os
import shutil
import sys

import pytest

from gpu import device, stand_in
from trendbandits.backends import choice
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.runtime import cache


@pytest.fixture(scope="session")
def need():
    def need(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")

    return need


@pytest.fixture
def card(monkeypatch, need):
    """Puts the stand-in in CuPy's place, and gives the pretend card's state."""
    need(shutil.which("g++"), "g++")
    monkeypatch.setitem(sys.modules, "cupy", stand_in)
    monkeypatch.setattr(choice, "_gpu", None)
    monkeypatch.setattr(choice, "_failure", "")
    monkeypatch.setattr(CardDevice, "slowness", 1.0)
    monkeypatch.setattr(device.Card, "capacity", device.CAPACITY)
    monkeypatch.setattr(device.Card, "log", [])
    cache.clear()
    yield device.Card
    cache.clear()
