"""The header's tabs and menus, and the banner above the open tab."""

import re
from collections.abc import Callable
from functools import partial

from trendbandits.runtime import limits
from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import PRESETS
from trendbandits_app import captions
from trendbandits_app.export.menu import export_menu
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.frame.look import source
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.session import poster
from trendbandits_app.state import Store
from trendbandits_app.views.base import View
from trendbandits_app.views.tabs import TABS

_STYLE = source("header.css")
_UNNAMED = Scenario.model_fields["name"].default


class Header:
    def __init__(self, store: Store, current_view: Callable[[], View | None]) -> None:
        self.store, self.current_view = store, current_view
        self.bar = Form(css_classes=["bar"], stylesheets=[_STYLE])
        self.banner = Form(margin=(0, 0, 4, 0), styles={"flex": "none"})
        self._notice, self._notice_at, self._warning = "", 0, ""
        self._reader = Runner(poster(), self._file_read)

    def show(self) -> None:
        store, view = self.store, self.current_view()
        titles = {key: tab.title for key, tab in TABS.items()}
        tab = store.scenario.tab if store.scenario.tab in TABS else next(iter(TABS))
        tabs = ui.select("View", tab, lambda key: store.update(tab=key), titles, style="tabs")
        menus = [
            ui.menu("Presets", self._presets()),
            ui.menu("Scenario", self._scenario_menu()),
            export_menu(view, self.bar, self.tell) if view else None,
        ]
        self.bar.show(
            [
                ui.menu(titles[tab], [tabs], key="tabs", style="folds views grow"),
                ui.button(
                    "Undo",
                    store.undo,
                    disabled=not store.can_undo,
                    style="icon undo",
                    help="Undo (Ctrl+Z, or the browser's Back)",
                ),
                ui.button(
                    "Redo",
                    store.redo,
                    disabled=not store.can_redo,
                    style="icon redo",
                    help="Redo (Ctrl+Y, or the browser's Forward)",
                ),
                ui.menu("Menu", menus, style="folds icon more"),
            ]
        )
        self._show_banner()

    def tell(self, notice: str) -> None:
        """Put a message above the tab, until the next change."""
        self._notice, self._notice_at = notice, self.store.position
        self._show_banner()

    def warn(self, warning: str) -> None:
        """Put a warning above the tab, until it is replaced."""
        if warning != self._warning:
            self._warning = warning
            self._show_banner()

    def _show_banner(self) -> None:
        if self._notice_at != self.store.position:
            self._notice = ""
        notice = [
            ui.text("notice", self._notice, style="error grow", role="alert"),
            ui.button("Dismiss", partial(self.tell, ""), style="quiet"),
        ]
        self.banner.show(
            [
                ui.row("notice", notice) if self._notice else None,
                ui.text("warning", self._warning, style="warning") if self._warning else None,
                self._caption(self.store.scenario),
            ]
        )

    def _caption(self, scenario: Scenario) -> ui.Item | None:
        """The name and the note, on the tab that they were written for."""
        preset = captions.preset_of(scenario)
        if scenario.tab != (preset or self.store.opened).tab:
            return None
        if not scenario.note and scenario.name in ("", _UNNAMED):
            return None
        shown = captions.as_it_stands(scenario)
        caption = ui.text("caption", shown.note, lead=shown.name, style="title")
        if preset is None or shown.note or scenario.name != preset.name:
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
        store, shown = self.store, captions.as_it_stands(self.store.scenario)
        return [
            ui.entry("Name", shown.name, lambda v: store.update(name=v), style="short"),
            ui.entry("Note", shown.note, lambda v: store.update(note=v), style="short"),
            ui.button("Save to a file", self._save),
            ui.upload("Open a file", self._open_file, ".json", limits.MAX_SCENARIO_BYTES),
            ui.text("link", "To share this view, copy the page's address.", style="muted"),
        ]

    def _open(self, scenario: Scenario) -> None:
        self._notice = ""
        self.store.open(scenario)

    def _open_file(self, content: bytes) -> None:
        """Read by a worker, since a large one takes seconds."""
        self._reader.request({"file": Job(object(), lambda **_: files.from_json(content))})

    def _file_read(self) -> None:
        if scenario := self._reader.results.get("file"):
            self._open(scenario)
        elif why := self._reader.errors.get("file"):
            self.tell(not_opened("file", why))

    def _save(self) -> None:
        scenario, pinned = captions.as_it_stands(self.store.scenario), self.store.pinned
        whole = scenario.replace(pin=pinned and captions.as_it_stands(pinned))
        stem = "-".join(re.findall(r"\w+", scenario.name.lower())) or "scenario"
        self.bar.download(f"{stem}.json", files.to_json(whole))


def not_opened(what: str, error: ValueError | str) -> str:
    why = str(error).removeprefix(f"{what}: ").removeprefix("scenario: ")
    return f"The {what} was not opened: {why}."
