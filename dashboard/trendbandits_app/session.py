"""Getting from any thread back to one visitor's page."""

from collections.abc import Callable
from contextlib import suppress

import panel as pn
from panel.io.state import set_curdoc

Post = Callable[[Callable[[], None]], None]


def poster() -> Post:
    """A thread-safe way to run a callback on the current session's event loop.

    Without a server, as in tests, the callback runs at once.
    """
    document = pn.state.curdoc
    if document is None or document.session_context is None:
        return lambda callback: callback()

    def post(callback: Callable[[], None]) -> None:
        async def run() -> None:
            # Bokeh's hold, not Panel's, which drops changes made while the browser is loading.
            document.hold("combine")
            try:
                with set_curdoc(document):
                    callback()
            finally:
                document.unhold()

        with suppress(AttributeError):  # a closed session's document has lost its callbacks
            document.add_next_tick_callback(run)

    return post
