"""The server behind `trendbandits serve`: Panel's own, with the options that suit a class."""

from typing import Any

from panel.io.server import get_server

from trendbandits_app import startup
from trendbandits_app.page import TITLE, create_page


def listen(address: str, port: int, origins: list[str], prefix: str = "") -> Any:
    """A server that is bound to its port."""
    server = get_server(
        create_page,
        address=address,
        port=port,
        websocket_origin=origins,
        prefix=prefix,
        title=TITLE,
        location=False,
        compress_response=True,
        # The browser sends the token back as one header, and proxies refuse a long one.
        include_headers=[],
        include_cookies=[],
        check_unused_sessions_milliseconds=2_000,  # so that closed tabs do not pile up
        unused_session_lifetime_milliseconds=30_000,  # a slow browser may need this to connect
    )
    startup.start()
    return server
