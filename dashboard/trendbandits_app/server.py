"""The server behind `trendbandits serve`."""

from typing import Any

from panel.io.server import get_server

from trendbandits_app import startup
from trendbandits_app.jobs.pool import POOL
from trendbandits_app.shell import create_page


def listen(address: str, port: int, origins: list[str]) -> Any:
    """A server that is bound to its port."""
    server = get_server(
        create_page,
        address=address,
        port=port,
        websocket_origin=origins,
        title="trendbandits",
        location=False,
    )
    startup.start()
    return server


def run(server: Any) -> None:
    """Answer visitors until interrupted, then end without waiting for their jobs."""
    try:
        server.run_until_shutdown()
    finally:
        POOL.stop()
