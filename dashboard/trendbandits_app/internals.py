"""The private parts of Panel and of Python that the dashboard has to use.

No other module touches one, and `tests/dashboard/test_internals.py` fails when one changes.
Panel documents `_esm`, `_stylesheets`, `_send_msg` and `_handle_msg` for components, so those are
not among them.
"""

import threading
from collections.abc import Callable
from typing import Any

import panel as pn
from bokeh.document import Document
from panel.custom import JSComponent


def before_threads_are_joined(callback: Callable[[], None]) -> None:
    """Call back as the process ends. `atexit` would wait for the running jobs first."""
    threading._register_atexit(callback)  # type: ignore[attr-defined]


def mark_connected(document: Document) -> None:
    """Have Panel send this page's changes from now on.

    Until a page has rendered, Panel drops its changes as if the browser had yet to fetch the
    document. It may have fetched it already, and would then wait for a result for ever.
    """
    pn.state._connected[document] = True


class OneWayComponent(JSComponent):
    """A component whose parameters the browser cannot change."""

    def shown_in_notebook(self, document: Document) -> None:
        """Called when a notebook makes an output of it."""

    @property
    def _linked_properties(self) -> tuple[str, ...]:
        return ()

    def _get_model(self, doc: Any, root: Any = None, parent: Any = None, comm: Any = None) -> Any:
        if comm is not None:
            self.shown_in_notebook(doc)
        return super()._get_model(doc, root, parent, comm)
