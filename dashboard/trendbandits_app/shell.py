"""The whole dashboard: header, designer and whichever tab is open."""

from functools import partial

import panel as pn

from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import DEFAULT
from trendbandits_app.forms.form import Form
from trendbandits_app.frame import look
from trendbandits_app.frame.buttons import DrawerButton, ThemeButton
from trendbandits_app.header import Header
from trendbandits_app.rooms import opener  # noqa: F401  (for the same reason as the board below)
from trendbandits_app.state import Store
from trendbandits_app.tabs import TABS, open_tab
from trendbandits_app.views import obstacles
from trendbandits_app.views.base import View
from trendbandits_app.views.designer.view import Designer

# A page knows only the components defined before it opened, so this cannot wait for its tab.
from trendbandits_app.views.play import board  # noqa: F401
from trendbandits_app.views.stand_in import StandIn


class Dashboard(pn.viewable.Viewer):
    """The whole dashboard, which shows when it ends a notebook's cell.

    `scenario` is the `Scenario` to open, or the `store` of another dashboard or tab to follow.
    `height` is a CSS length. A `blank` dashboard builds nothing until its store changes.

    `store.scenario` is what it shows now, and `store.update(...)` changes fields of that. Run
    `hv.extension("bokeh")` after importing `trendbandits_app.notebook`.

    >>> import trendbandits as tb
    >>> from trendbandits_app.notebook import Dashboard
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> dashboard = Dashboard(tb.Scenario(problem=problem, tab="states"))
    >>> dashboard.store.update(name="Two plain arms")
    >>> dashboard.store.scenario.name
    'Two plain arms'
    """

    def __init__(
        self, scenario: Scenario | Store = DEFAULT, height: str = "720px", blank: bool = False
    ) -> None:
        super().__init__()
        self.store = scenario if isinstance(scenario, Store) else Store(scenario)
        self.views: dict[str, View] = {}
        self.view: View | None = None
        self.header = Header(self.store, lambda: self.view)
        self.designer: Designer | None = None
        self._opened = self.store.opened
        self._drawer = DrawerButton()
        self._side = pn.Column(css_classes=["designer"], margin=0)
        self._main = pn.Column(self.header.banner, css_classes=["main"], margin=0)
        top = pn.Row(self._drawer, self.header.bar, ThemeButton(), css_classes=["top"], margin=0)
        self.panel = pn.Column(
            top,
            self._side,
            self._main,
            css_classes=["frame"],
            stylesheets=[look.TOKENS, look.LAYOUT],
            styles={"height": height},
            sizing_mode="stretch_both",
            margin=0,
        )
        self.store.subscribe(self._follow)
        if not blank:
            self._follow(self.store.scenario)

    def __panel__(self) -> pn.Column:
        return self.panel

    def close(self) -> None:
        """Stop every job. The visitor has left."""
        for view in self.views.values():
            view.close()

    def _follow(self, scenario: Scenario) -> None:
        if self.store.dragging:
            self._follow_drag(scenario)
            return
        reopened = self._opened is not self.store.opened
        self._opened = self.store.opened
        for form in self.panel.select(Form):
            if reopened or not form.acting:  # what was refused there belongs to the past
                form.forget_refusals()
        key = open_tab(scenario.tab)
        self._show_tab(scenario, key)  # first, so that its jobs run while the designer is built
        self._show_designer(scenario, TABS[key].designer)
        self.header.show()

    def _follow_drag(self, scenario: Scenario) -> None:
        """Only the curves move. The rest of the page waits for the release."""
        if self.view:
            self.view.follow(scenario)
        if self.designer and self._drawer.available:
            self.designer.show(scenario)

    def _show_tab(self, scenario: Scenario, key: str) -> None:
        if obstacles.of(key, scenario.problem):
            name = f"in place of {key}"
            build = partial(StandIn, self.store, key)
        else:
            name = key
            build = partial(TABS[key].load(), self.store)
        if name not in self.views:
            self.views[name] = build()
            self.views[name].param.watch(lambda _: self.header.show(), "figures")
        previous = self.view
        view = self.view = self.views[name]
        if previous is not None and previous is not view:
            previous.panel.visible = False
            previous.hide()
        view.panel.visible = True
        view.follow(scenario)
        if view.panel not in self._main:
            self._main.append(view.panel)

    def _show_designer(self, scenario: Scenario, wanted: bool) -> None:
        self._drawer.available = wanted
        if not wanted:
            return
        self.designer = self.designer or Designer(self.store)
        self.designer.show(scenario)
        if not self._side.objects:
            self._side.objects = self.designer.panels
