"""In a notebook, Panel drops the changes that reach an output before it is on the screen."""

import asyncio
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakKeyDictionary

from bokeh.document import Document

_PATIENCE_SECONDS = 10  # a notebook may be run with no browser
_RETRY_SECONDS = 0.1
_awaited_until: WeakKeyDictionary[Document, float] = WeakKeyDictionary()


def kernel_loop() -> asyncio.AbstractEventLoop | None:
    with suppress(RuntimeError):
        return asyncio.get_running_loop() if "ipykernel" in sys.modules else None
    return None


def await_output(document: Document) -> None:
    _awaited_until.setdefault(document, time.monotonic() + _PATIENCE_SECONDS)


def output_shown(document: Document) -> None:
    _awaited_until[document] = 0


def once_shown(callback: Callable[[], None]) -> None:
    """Call back when no output is still on its way to the screen."""
    if time.monotonic() < max(_awaited_until.values(), default=0):
        asyncio.get_running_loop().call_later(_RETRY_SECONDS, once_shown, callback)
    else:
        callback()
