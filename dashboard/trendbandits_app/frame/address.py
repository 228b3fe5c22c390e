"""Keeps the browser's address and history in step with the store's."""

import json
import math
from collections.abc import Callable
from typing import Any, ClassVar, Protocol

import param

from trendbandits.runtime import limits
from trendbandits.scenario import encoding, files
from trendbandits.scenario.model import Scenario
from trendbandits_app.component import Component
from trendbandits_app.forms.form import not_opened
from trendbandits_app.frame.look import source
from trendbandits_app.state import EditedTrend, Store

_NO_LINK = "This scenario is too large for a link. To keep or share it, save it to a file."
_NO_PIN = "The pin is too large for a link, which leaves it out. A saved file holds both."


class Banner(Protocol):
    def tell(self, notice: str) -> None: ...

    def warn(self, warning: str) -> None: ...


class Address(Component):
    """A server never sees what follows the #, so the page stays empty until the browser tells."""

    openings = param.String("", doc="JSON: the store's, for the browser to keep with the steps.")

    _esm = source("reconnect.js") + source("address.js")
    _stylesheets: ClassVar[list[Any]] = [source("address.css")]

    def __init__(self, store: Store, banner: Banner, on_leave: Callable[[], None]) -> None:
        super().__init__()
        self._store = store
        self._banner = banner
        self._on_leave = on_leave
        self._browser_leads = False
        store.subscribe(lambda _: self._tell_browser())
        store.param.watch(lambda _: self._tell_openings(), "edited")

    def receive(self, message: dict[str, Any]) -> None:
        try:
            self._obey(message)
        except ValueError as error:
            self._store.go(self._store.position)  # shows the page, and mends the address
            self._banner.tell(not_opened("link", error))

    def _obey(self, message: dict[str, Any]) -> None:
        match message:
            case {"reloaded": int(position), "steps": str(steps), "openings": str(openings)}:
                self._resume(position, json.loads(steps), json.loads(openings))
            case {"address": str(address), "first": bool(first)}:
                self._open(address, first)
            case {"went": int(position)}:
                self._browser_leads = True  # it may have gone further, and must not be called back
                try:
                    self._store.go(position)
                finally:
                    self._browser_leads = False
            case {"key": int(steps)}:
                self._store.go(self._store.position + steps)
            case {"left": True}:
                self._on_leave()

    def _resume(self, position: int, steps: dict[str, str], openings: dict[str, Any]) -> None:
        links = {int(step): link for step, link in steps.items() if link}
        edited = {int(step): EditedTrend(arm, true) for step, (arm, true) in openings.items()}
        self._store.resume(links, position, edited)

    def _open(self, address: str, first: bool) -> None:
        linked = files.from_address(address) if address else files.Linked(self._store.whole)
        if first:
            self._store.start(linked.scenario)
        else:
            self._store.open(linked.scenario)
        if linked.pin_fault:
            self._banner.tell(f"The link's pin was left out: {linked.pin_fault}.")

    def _tell_browser(self) -> None:
        store = self._store
        if store.dragging:
            return
        whole = _fragment(store.whole)
        link, warning = _within_limit(whole)
        self._banner.warn(warning)
        self._tell_openings()
        if not self._browser_leads:
            is_last = not store.can_redo
            self._send_msg({"step": store.position, "last": is_last, "whole": whole, "link": link})

    def _tell_openings(self) -> None:
        self.openings = json.dumps(self._store.openings)


def _fragment(scenario: Scenario) -> str:
    try:
        return encoding.to_fragment(scenario, longest=math.inf)
    except ValueError:  # too large even for the browser's storage
        return ""


def _within_limit(fragment: str) -> tuple[str, str]:
    """What goes into the address bar, and a warning if that is not all."""
    scenario, _, pin = fragment.partition("&pin=")
    if not 0 < len(scenario.removeprefix("s=")) <= limits.MAX_LINK_LENGTH:
        return "", _NO_LINK
    if len(pin) > limits.MAX_LINK_LENGTH:
        return scenario, _NO_PIN
    return fragment, ""
