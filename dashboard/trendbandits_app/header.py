"""The header's tabs and menus, and the banner above the open tab."""

from collections.abc import Callable
from functools import partial

from trendbandits.runtime import limits
from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import DEFAULT, PRESETS
from trendbandits_app import captions
from trendbandits_app.export.menu import export_menu
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form, not_opened
from trendbandits_app.frame.look import source
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.markup import file_stem
from trendbandits_app.session import poster
from trendbandits_app.state import Store
from trendbandits_app.tabs import TABS, open_tab
from trendbandits_app.views.base import View

_BAR_STYLE = source("header.css")
# On a phone the banner follows Play's board, so that no note or notice moves it under a finger.
_BANNER_STYLE = """
.opens-designer { display: var(--if-designer-hidden, none) }
@media (width < 560px) {
  :host(.after-the-board) { order: 1; padding-top: 6px }
  :host(.after-the-board.urgent) { position: sticky; bottom: -6px; background: var(--paper) }
}
"""
_UNNAMED = Scenario.model_fields["name"].default
_MOST_PRESETS_UNFOLDED = 8


class Header:
    def __init__(self, store: Store, current_view: Callable[[], View | None]) -> None:
        self.store = store
        self.current_view = current_view
        self.bar = Form(css_classes=["bar"], stylesheets=[_BAR_STYLE])
        self.banner = Form(
            margin=(0, 0, 4, 0), styles={"flex": "none"}, stylesheets=[_BANNER_STYLE]
        )
        self._notice = ""
        self._notice_at = 0  # the step at which it was given
        self._warning = ""
        self._reader = Runner(poster(), self._file_read)

    def show(self) -> None:
        store = self.store
        view = self.current_view()
        titles = {key: tab.title for key, tab in TABS.items()}
        tab = open_tab(store.scenario.tab)
        tabs = ui.select("View", tab, lambda key: store.update(tab=key), titles, style="tabs")
        menus = [
            ui.menu("Presets", self._presets()),
            ui.menu("Scenario", self._scenario_menu()),
            export_menu(view, self.bar, self.tell) if view else None,
        ]
        undo = ui.button(
            "Undo",
            store.undo,
            disabled=not store.can_undo,
            style="icon undo",
            help="Undo (Ctrl+Z, or the browser's Back)",
        )
        redo = ui.button(
            "Redo",
            store.redo,
            disabled=not store.can_redo,
            style="icon redo",
            help="Redo (Ctrl+Y, or the browser's Forward)",
        )
        views = ui.menu(titles[tab], [tabs], key="tabs", style="folds views grow")
        self.bar.show([views, undo, redo, ui.menu("Menu", menus, style="folds icon more")])
        if not store.dragging:  # a caption of another length would shift the plots
            self._show_banner()

    def tell(self, notice: str) -> None:
        """Put a message above the tab, until the next change."""
        self._notice = notice
        self._notice_at = self.store.position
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
        classes = ["after-the-board"] if self.store.scenario.tab == "play" else []
        if self._notice:
            classes.append("urgent")
        self.banner.css_classes = classes
        self.banner.show(
            [
                ui.row("notice", notice) if self._notice else None,
                ui.text("warning", self._warning, style="warning") if self._warning else None,
                *self._caption(self.store.scenario),
            ]
        )

    def _caption(self, scenario: Scenario) -> list[ui.FormItem]:
        """The name and the note, on the tab that they were written for."""
        preset = captions.preset_of(scenario)
        if scenario.tab != (preset or self.store.opened).tab:
            return []
        if not scenario.note and scenario.name in ("", _UNNAMED):
            return []
        shown = captions.as_it_stands(scenario)
        caption = ui.text("caption", shown.note, lead=shown.name, style="title")
        if shown.note == DEFAULT.note:
            # That note asks for a drag. Where the designer is a drawer, the browser opens it.
            return [caption, ui.button("Show the trend", lambda: None, style="opens-designer")]
        if preset is None or shown.note or scenario.name != preset.name:
            return [caption]
        restore = ui.button("Back to the preset", partial(self._open, preset), style="quiet")
        return [ui.row("edited", [caption, restore])]

    def _presets(self) -> list[ui.FormItem]:
        sections = []
        for group, presets in PRESETS.items():
            buttons = [
                ui.button(each.name, partial(self._open, each), key=f"{group}/{n}", help=each.note)
                for n, each in enumerate(presets)
            ]
            sections.append(ui.section(group, buttons, open=len(presets) <= _MOST_PRESETS_UNFOLDED))
        return sections

    def _scenario_menu(self) -> list[ui.FormItem]:
        store = self.store
        shown = captions.as_it_stands(store.scenario)
        return [
            ui.entry("Name", shown.name, lambda name: store.update(name=name), style="short"),
            ui.entry("Note", shown.note, lambda note: store.update(note=note), style="short"),
            ui.button("Save to a file", self._save),
            ui.upload("Open a file", self._open_file, ".json", limits.MAX_SCENARIO_BYTES),
            ui.text("link", "To share this view, copy the page's address.", style="muted"),
        ]

    def _open(self, scenario: Scenario) -> None:
        self._notice = ""
        self.store.open(scenario)

    def _open_file(self, content: bytes) -> None:
        """A worker reads it, since a large one takes seconds."""
        self._reader.request({"file": Job(object(), lambda **_: files.from_json(content))})

    def _file_read(self) -> None:
        if scenario := self._reader.results.get("file"):
            self._open(scenario)
        elif why := self._reader.errors.get("file"):
            self.tell(not_opened("file", why))

    def _save(self) -> None:
        scenario = captions.as_it_stands(self.store.scenario)
        if self.store.pinned:
            scenario = scenario.replace(pin=captions.as_it_stands(self.store.pinned))
        self.bar.download(f"{file_stem(scenario.name)}.json", files.to_json(scenario))
