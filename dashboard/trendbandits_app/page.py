"""The dashboard as a page of its own, whichever server runs it."""

from typing import Any

import panel as pn
from panel.io.resources import LOCAL_DIST

from trendbandits_app import startup
from trendbandits_app.frame.address import Address
from trendbandits_app.frame.buttons import LOGO
from trendbandits_app.frame.look import source
from trendbandits_app.rooms.projector import Projector
from trendbandits_app.session import in_session, release
from trendbandits_app.shell import Dashboard

TITLE = "trendbandits"
_TEMPLATE = source("page.html")


def create_page() -> pn.Column:
    """One visitor's page: the dashboard or, with `?room=CODE`, the lecturer's view of a room."""
    startup.start()
    room = pn.state.session_args.get("room")
    page = Projector(room[0].decode(errors="replace")) if room else _dashboard()
    if in_session():
        document: Any = pn.state.curdoc
        pn.state.on_session_destroyed(lambda _: page.close())
        document.template = _TEMPLATE
        # A session made anew, as by another process, would take its styles from a CDN.
        document.template_variables.update(app_favicon=LOGO, dist_url=LOCAL_DIST)
    return page.panel


def _dashboard() -> Dashboard:
    """It opens the scenario in the address as soon as the browser tells it."""
    dashboard = Dashboard(height="100dvh", blank=True)

    def leave() -> None:
        dashboard.close()
        release()

    dashboard.panel.append(Address(dashboard.store, dashboard.header, leave))
    return dashboard
