"""The server behind `trendbandits serve`: Panel's own, with the options that suit a class."""

import gc
import os
from functools import partial
from typing import Any

from panel.io.server import get_server
from tornado.ioloop import PeriodicCallback
from tornado.process import task_id

from trendbandits.runtime import memory
from trendbandits_app import startup
from trendbandits_app.compression import RememberingGzip
from trendbandits_app.page import TITLE, create_page
from trendbandits_app.rooms.routes import ROUTES

# Only a student's short messages have a body, since uploads go through the websocket. Tornado
# would buffer 100 MB for any address before it looked at the request.
_LARGEST_BODY = 64_000


def listen(
    address: str, port: int, origins: list[str], prefix: str = "", processes: int = 1
) -> Any:
    """A server that is bound to its port. With several processes, this returns in each."""
    ledger = memory.share(processes)
    parent = os.getpid()
    # Panel collects garbage after every closed page. The libraries' objects, which are most of
    # what it would walk, stay for good.
    gc.freeze()
    server = get_server(
        create_page,
        address=address,
        port=port,
        websocket_origin=origins,
        prefix=prefix,
        num_procs=processes,
        title=TITLE,
        location=False,
        extra_patterns=ROUTES,
        transforms=[RememberingGzip],
        http_server_kwargs={"max_body_size": _LARGEST_BODY},
        # The browser sends the token back as one header, and proxies refuse a long one.
        include_headers=[],
        include_cookies=[],
        check_unused_sessions_milliseconds=2_000,  # so that closed tabs do not pile up
        unused_session_lifetime_milliseconds=30_000,  # a slow browser may need this to connect
    )
    if processes > 1:
        ledger.belongs_to(task_id() or 0)
        PeriodicCallback(partial(_end_with, parent, server), 500).start()
    startup.start()
    return server


def is_first() -> bool:
    """Whether this is the process that speaks for all."""
    return not task_id()


def _end_with(parent: int, server: Any) -> None:
    """The parent only waits for the serving processes, and would leave them behind."""
    if os.getppid() != parent:
        server.io_loop.stop()
