"""Keeps the browser's address and history in step with the store's."""

import json
import math
from collections.abc import Callable
from typing import Any, ClassVar

from trendbandits.runtime import limits
from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario
from trendbandits_app.component import Component
from trendbandits_app.frame.look import source
from trendbandits_app.header import Header, not_opened
from trendbandits_app.state import Store

_NO_LINK = "This scenario is too large for a link. To keep or share it, save it to a file."
_NO_PIN = "The pin is too large for a link, which leaves it out. A saved file holds both."


class Address(Component):
    """A server never sees what follows the #, so the page stays empty until the browser tells."""

    _esm = source("reconnect.js") + source("address.js")
    _stylesheets: ClassVar[list[Any]] = [source("address.css")]

    def __init__(self, store: Store, header: Header, on_leave: Callable[[], None]) -> None:
        super().__init__()
        self._store, self._header, self._on_leave = store, header, on_leave
        self._browser_leads = False
        store.subscribe(lambda _: self._tell_browser())

    def receive(self, message: dict[str, Any]) -> None:
        try:
            self._obey(message)
        except ValueError as error:
            self._store.go(self._store.position)  # shows the page, and mends the address
            self._header.tell(not_opened("link", error))

    def _obey(self, message: dict[str, Any]) -> None:
        store = self._store
        match message:
            case {"reloaded": int(position), "steps": str(steps)}:
                store.resume(
                    {int(n): link for n, link in json.loads(steps).items() if link}, position
                )
            case {"address": str(address), "first": bool(first)}:
                linked = files.from_address(address) if address else files.Linked(store.whole)
                if first:
                    store.start(linked.scenario)
                else:
                    store.open(linked.scenario)
                if linked.pin_fault:
                    self._header.tell(f"The link's pin was left out: {linked.pin_fault}.")
            case {"went": int(position)}:
                self._browser_leads = True  # it may have gone further, and must not be called back
                try:
                    store.go(position)
                finally:
                    self._browser_leads = False
            case {"key": int(steps)}:
                store.go(store.position + steps)
            case {"left": True}:
                self._on_leave()

    def _tell_browser(self) -> None:
        store = self._store
        whole = _fragment(store.whole)
        link, warning = _within_limit(whole)
        self._header.warn(warning)
        if not self._browser_leads:
            step = {"step": store.position, "last": not store.can_redo}
            self._send_msg({**step, "whole": whole, "link": link})


def _fragment(scenario: Scenario) -> str:
    try:
        return files.to_fragment(scenario, longest=math.inf)
    except ValueError:  # too large even for the browser's storage
        return ""


def _within_limit(fragment: str) -> tuple[str, str]:
    """What goes into the address bar, and a warning if that is not all."""
    scenario, _, pin = fragment.partition("&pin=")
    if not 0 < len(scenario.removeprefix("s=")) <= limits.MAX_LINK_LENGTH:
        return "", _NO_LINK
    return (scenario, _NO_PIN) if len(pin) > limits.MAX_LINK_LENGTH else (fragment, "")
