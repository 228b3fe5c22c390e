"""Solutions, index tables and oracles that several policies or visitors share."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import Any, Protocol, TypeVar
from weakref import WeakSet

from cachetools import LRUCache

from trendbandits.runtime import memory
from trendbandits.runtime.control import Control


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=Sized)

# A small value is quick to compute again, so it counts as this much and few are kept.
_LEAST_BYTES = 4e6
_caches: WeakSet["Cache"] = WeakSet()


class Cache:
    def __init__(self, size: float) -> None:
        self.size = size
        self._values: LRUCache[Hashable, Any] = LRUCache(
            size, lambda value: max(value.nbytes, _LEAST_BYTES)
        )
        self._finished = Condition()
        self._under_way: set[Hashable] = set()
        _caches.add(self)

    def shared(self, key: Hashable, compute: Callable[[], Value], control: Control) -> Value:
        """The cached value. Of the callers that want it at once, one computes and the rest wait."""
        with self._finished:
            while key in self._under_way:
                control.check()
                self._finished.wait(0.1)
            if key in self._values:
                return self._values[key]
            self._under_way.add(key)
        try:
            value = compute()
            with self._finished:
                if self._values.getsizeof(value) <= self.size:
                    self._values[key] = value
            return value
        finally:
            with self._finished:
                self._under_way.remove(key)
                self._finished.notify_all()

    def clear(self) -> None:
        with self._finished:
            self._values.clear()


ON_HOST = Cache(min(256e6, 0.1 * memory.limit()))
shared = ON_HOST.shared


def clear() -> None:
    """Empty the host's cache and any card's."""
    for each in list(_caches):
        each.clear()
