"""The page: header, designer and whichever tab is open."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.io.resources import LOCAL_DIST
from panel.util import edit_readonly

from trendbandits.scenario.model import Scenario
from trendbandits_app import startup, theme
from trendbandits_app.header import Header
from trendbandits_app.state import Store
from trendbandits_app.views.base import View
from trendbandits_app.views.designer.view import Designer

# A page knows only the components defined before it opened, so this cannot wait for its tab.
from trendbandits_app.views.play import board  # noqa: F401
from trendbandits_app.views.tabs import TABS

_LOGO = Path(__file__).with_name("logo.svg")
_PAGE_STYLE = {
    "& .header": {
        "background": "var(--mui-palette-background-paper)",
        "color": "text.primary",
        "boxShadow": "none",
        "borderBottom": "1px solid var(--mui-palette-divider)",
    },
    "& .MuiToolbar-root": {"minHeight": "52px", "height": "52px", "px": 2},
    "& .header .title": {"color": "text.primary", "fontSize": "19px", "fontWeight": 700, "mr": 2},
    "& .header .logo": {"height": "28px !important", "mr": -1},
    "& .header .MuiIconButton-edgeStart": {"mr": 0.5},
}


class Shell:
    def __init__(self, links: Mapping[str, str]) -> None:
        self.views: dict[str, View] = {}
        self.view: View | None = None
        self.header = Header(links, lambda: self.view)
        self.store: Store = self.header.store
        self._designer: Designer | None = None
        self._beside: bool | None = None
        self._main = pn.Column(
            self.header.banner,
            sizing_mode="stretch_both",
            margin=0,
            # Panel would add up the least heights of all tabs, the hidden ones too.
            styles={"min-height": "0", "overflow-y": "auto", "padding": "10px 18px 6px"},
        )
        self.page = pmui.Page(
            title="trendbandits",
            logo=_LOGO,
            favicon=_LOGO,
            site_url="",
            header=[self.header.bar],
            main=[self._main],
            sidebar_width=400,
            busy_indicator=None,
            theme_config=theme.MATERIAL,
            sx=_PAGE_STYLE,
        )
        with edit_readonly(self.page):
            # Left linked to Panel's busy flag, the page walks all of its models twice an event.
            self.page.busy = False
        self.store.subscribe(self._show)
        self._show(self.store.scenario)

    def close(self, _context: Any) -> None:
        for view in self.views.values():
            view.close()

    def _show(self, scenario: Scenario) -> None:
        key = scenario.tab if scenario.tab in TABS else "regret"
        self._show_designer(scenario, TABS[key].designer)
        if key not in self.views:
            module, name = TABS[key].view.split(":")
            view_class = getattr(import_module(f"trendbandits_app.views.{module}"), name)
            self.views[key] = view_class(self.store)
        previous, self.view = self.view, self.views[key]
        if previous is not None and previous is not self.view:
            previous.panel.visible = False
            previous.hide()
        self.view.panel.visible = True
        self.view.show(scenario)
        if self.view.panel not in self._main:
            self._main.append(self.view.panel)
        self.header.show()

    def _show_designer(self, scenario: Scenario, wanted: bool) -> None:
        if wanted or self._designer is None:  # closed with nothing in it, it shifts the page
            self._designer = self._designer or Designer(self.store)
            self._designer.show(scenario)
            if not self.page.sidebar:
                self.page.sidebar = self._designer.panels
        if wanted != self._beside:  # otherwise the user's own choice stands
            self.page.sidebar_open = self._beside = wanted


def create_page() -> pmui.Page:
    """One visitor's page, opened at the scenario in the address."""
    startup.start()
    arguments = pn.state.session_args.items()
    shell = Shell({name: values[0].decode(errors="replace") for name, values in arguments})
    if pn.state.curdoc is not None and pn.state.curdoc.session_context is not None:
        pn.state.on_session_destroyed(shell.close)
        # A session made anew for a browser that was slow to connect would take styles from a CDN.
        pn.state.curdoc.template_variables.setdefault("dist_url", LOCAL_DIST)
    return shell.page
