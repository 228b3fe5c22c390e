"""Solutions, index tables and oracles that several policies or visitors share."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import Any, Protocol, TypeVar

from cachetools import LRUCache

from trendbandits.runtime import memory
from trendbandits.runtime.control import Control


class Measured(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=Measured)

# A small value is quick to compute again, so it counts as this much and few are kept.
_LEAST_BYTES = 4e6
_values: LRUCache[Hashable, Any] = LRUCache(
    min(256e6, 0.1 * memory.limit()), lambda value: max(value.nbytes, _LEAST_BYTES)
)
_finished = Condition()
_under_way: set[Hashable] = set()


def shared(key: Hashable, compute: Callable[[], Value], control: Control) -> Value:
    """The cached value. Of the callers that want it at once, one computes and the rest wait."""
    with _finished:
        while key in _under_way:
            control.check()
            _finished.wait(0.1)
        if key in _values:
            return _values[key]
        _under_way.add(key)
    try:
        value = compute()
        with _finished:
            if _values.getsizeof(value) <= _values.maxsize:
                _values[key] = value
        return value
    finally:
        with _finished:
            _under_way.remove(key)
            _finished.notify_all()


def clear() -> None:
    with _finished:
        _values.clear()
