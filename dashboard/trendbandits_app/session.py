"""Getting from any thread back to one visitor's page."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import panel as pn
from panel.io.state import set_curdoc

from trendbandits_app import internals, outputs

Post = Callable[[Callable[[], None]], object]


def in_session() -> bool:
    """Whether a server is building or updating a page. `--dev` also builds one with no server."""
    context = getattr(pn.state.curdoc, "session_context", None)
    return getattr(context, "server_context", None) is not None


def release() -> None:
    """Have the server drop the current session as soon as its connection closes."""
    document: Any = pn.state.curdoc
    if in_session():
        document.session_context.session.request_expiration()


def poster() -> Post:
    """A thread-safe way to run a callback on the current session's event loop.

    In a notebook that is the kernel's loop. With neither, as in tests, it runs at once.
    """
    document: Any = pn.state.curdoc
    if not in_session():
        if kernel := outputs.kernel_loop():
            return lambda callback: kernel.call_soon_threadsafe(outputs.once_shown, callback)
        return lambda callback: callback()
    loop = document.session_context.server_context.application_context.io_loop
    loop = getattr(loop, "asyncio_loop", loop)  # Tornado's wraps asyncio's

    def schedule(callback: Callable[[], None]) -> None:
        async def run() -> None:
            internals.mark_connected(document)
            # Panel's own hold queues for a busy socket, and can leave the last change unsent.
            document.hold("combine")
            try:
                with set_curdoc(document):
                    callback()
            finally:
                document.unhold()

        with suppress(RuntimeError, AttributeError):  # the session has ended
            document.add_next_tick_callback(run)

    # Scheduled straight from a worker, a callback could be lost as a hold ends.
    return lambda callback: loop.call_soon_threadsafe(schedule, callback)
