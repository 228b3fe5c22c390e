"""What happens once in a server's life."""

from functools import cache
from threading import Event, Thread

_compiling = Event()


def compiling() -> bool:
    """Whether the kernels are being compiled, which only the very first start has to do."""
    return _compiling.is_set()


@cache
def start() -> None:
    Thread(target=_warm_up, name="warm-up", daemon=True).start()


def _warm_up() -> None:
    pass
