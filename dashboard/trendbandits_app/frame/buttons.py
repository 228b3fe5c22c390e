"""The two buttons at the ends of the header. They work in the browser alone."""

from base64 import b64encode
from typing import Any, ClassVar

import param

from trendbandits_app.component import Component
from trendbandits_app.frame.look import source

LOGO = "data:image/svg+xml;base64," + b64encode(source("logo.svg").encode()).decode()
_STYLE = source("buttons.css")


class DrawerButton(Component):
    available = param.Boolean(False, doc="Whether the open tab has a designer.")
    logo = param.String(LOGO)

    _esm = source("drawer.js")
    _stylesheets: ClassVar[list[Any]] = [_STYLE]


class ThemeButton(Component):
    _esm = source("theme.js")
    _stylesheets: ClassVar[list[Any]] = [_STYLE]
