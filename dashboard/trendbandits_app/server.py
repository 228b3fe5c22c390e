"""The server behind `trendbandits serve`."""

from typing import Any

from bokeh.settings import settings
from panel.io.server import get_server

from trendbandits_app import memos, startup
from trendbandits_app.jobs.pool import POOL
from trendbandits_app.shell import create_page


def listen(address: str, port: int, origins: list[str]) -> Any:
    """A server that is bound to its port."""
    memos.install()
    settings.perform_document_validation.set_value(False)  # every page is built the same way
    server = get_server(
        create_page,
        address=address,
        port=port,
        websocket_origin=origins,
        title="trendbandits",
        location=False,
        check_unused_sessions_milliseconds=2_000,  # so that closed tabs do not pile up
        unused_session_lifetime_milliseconds=30_000,  # a slow browser may need this to connect
    )
    startup.start()
    return server


def run(server: Any) -> None:
    """Answer visitors until interrupted, then end without waiting for their jobs."""
    try:
        server.run_until_shutdown()
    finally:
        POOL.stop()
