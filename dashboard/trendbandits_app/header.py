"""The header's tabs and menus, the banner below it, and the link in the address bar."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import DEFAULT, PRESETS
from trendbandits_app import captions
from trendbandits_app.export.menu import export_menu
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.session import release
from trendbandits_app.state import Store
from trendbandits_app.views.base import View
from trendbandits_app.views.tabs import TABS


class Header:
    def __init__(self, links: Mapping[str, str], current_view: Callable[[], View | None]) -> None:
        """`links` are the address's arguments: `s` is the scenario, `pin` the pinned one."""
        self.current_view = current_view
        self.bar = Form(css_classes=["bar", "top"])
        self.banner = Form(margin=(0, 0, 4, 0))
        self.store = Store(DEFAULT)
        self._notice, self._link_refused = "", False
        try:
            self._open_links(links)
        except ValueError as error:
            self._notice, self._link_refused = _not_opened("link", error), True

    def show(self) -> None:
        scenario = self.store.scenario
        links = {"s": _link(scenario), "pin": _link(self.store.pinned)}
        too_long = "" if links["s"] else "This scenario is too large for a link. Save it to a file."
        address = {"links": links, "refused": self._link_refused}
        tabs = {key: tab.title for key, tab in TABS.items()}
        self.bar.show(
            [
                ui.select("View", scenario.tab, self._go_to, tabs, style="tabs grow"),
                ui.menu("Presets", self._presets()),
                ui.menu("Scenario", self._scenario_menu()),
                self._export_menu(),
                ui.Item("address", "Address", address, self._browser_says),
            ]
        )
        notice = [
            ui.text("notice", self._notice, style="error grow"),
            ui.button("Dismiss", partial(self.tell, ""), style="quiet"),
        ]
        self.banner.show(
            [
                ui.row("notice", notice) if self._notice else None,
                ui.text("too long", too_long, style="warning") if too_long else None,
                self._caption(scenario),
            ]
        )

    def tell(self, notice: str) -> None:
        """Put a message above the tab."""
        self._notice = notice
        self.show()

    def _export_menu(self) -> ui.Item | None:
        view = self.current_view()
        return export_menu(view, self.bar, self.tell) if view else None

    def _caption(self, scenario: Scenario) -> ui.Item | None:
        """The note, on the tab that it was written for."""
        preset = captions.preset_of(scenario)
        if scenario.tab != (preset or self.store.opened).tab or not scenario.note:
            return None
        shown = captions.as_it_stands(scenario)
        caption = ui.text("caption", shown.note, lead=shown.name, style="title")
        if preset is None or shown.note:
            return caption
        restore = ui.button("Back to the preset", partial(self._open, preset), style="quiet")
        return ui.row("edited", [caption, restore])

    def _presets(self) -> list[ui.Item]:
        return [
            ui.section(
                group,
                [
                    ui.button(p.name, partial(self._open, p), key=f"{group}/{i}", help=p.note)
                    for i, p in enumerate(presets)
                ],
                open=len(presets) <= 8,
            )
            for group, presets in PRESETS.items()
        ]

    def _scenario_menu(self) -> list[ui.Item]:
        store = self.store
        return [
            ui.entry("Name", store.scenario.name, lambda v: store.update(name=v), style="short"),
            ui.entry("Note", store.scenario.note, lambda v: store.update(note=v), style="short"),
            ui.button("Save to a file", self._save),
            ui.upload("Open a file", self._open_file, ".json"),
            ui.text("link", "To share this view, copy the page's address.", style="muted"),
        ]

    def _go_to(self, tab: str) -> None:
        self.store.update(tab=tab)

    def _open(self, scenario: Scenario) -> None:
        self._notice, self.store.pinned = "", None
        self.store.open(scenario)

    def _open_file(self, content: bytes) -> None:
        try:
            scenario = files.from_json(content)
        except ValueError as error:
            self.tell(_not_opened("file", error))
        else:
            self._open(scenario)

    def _open_links(self, links: Mapping[str, str]) -> None:
        scenario = files.from_link(links["s"]) if links.get("s") else DEFAULT
        self.store.pinned = files.from_link(links["pin"]) if links.get("pin") else None
        self.store.open(scenario)

    def _browser_says(self, message: dict[str, Any]) -> None:
        if "resume" in message:  # what this browser tab held before a damaged link was tried
            self._open_links(message["resume"])
        elif view := self.current_view():  # the tab is closing
            view.runner.stop()
            release()

    def _save(self) -> None:
        scenario = self.store.scenario
        stem = "-".join(re.findall(r"\w+", scenario.name.lower())) or "scenario"
        self.bar.download(f"{stem}.json", files.to_json(scenario))


def _not_opened(what: str, error: ValueError) -> str:
    return f"The {what} was not opened: {str(error).removeprefix(f'{what}: ')}."


def _link(scenario: Scenario | None) -> str:
    try:
        return files.to_link(scenario) if scenario else ""
    except ValueError:  # too long
        return ""
