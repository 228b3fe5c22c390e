"""Solutions, index tables and oracles that several policies or visitors share."""

from collections.abc import Callable, Hashable
from functools import cached_property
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
    def __init__(self, size: Callable[[], float], least_bytes: float = _LEAST_BYTES) -> None:
        """`size` is asked at first use, so that importing reads no setting."""
        self._size = size
        self._least_bytes = least_bytes
        self._finished = Condition()
        self._under_way: set[Hashable] = set()
        _caches.add(self)

    @property
    def size(self) -> float:
        return self._values.maxsize

    @cached_property
    def _values(self) -> LRUCache[Hashable, Any]:
        return LRUCache(
            maxsize=self._size(), getsizeof=lambda value: max(value.nbytes, self._least_bytes)
        )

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
            self.put(key, value)
            return value
        finally:
            with self._finished:
                self._under_way.remove(key)
                self._finished.notify_all()

    def get(self, key: Hashable) -> Any:
        with self._finished:
            return self._values.get(key)

    def put(self, key: Hashable, value: Sized) -> None:
        with self._finished:
            if self._values.getsizeof(value) <= self.size:
                self._values[key] = value

    def clear(self) -> None:
        with self._finished:
            self._values.clear()


ON_HOST = Cache(lambda: min(256e6, 0.1 * memory.limit()))
shared = ON_HOST.shared


def clear() -> None:
    """Empty the host's cache and any card's."""
    for each in list(_caches):
        each.clear()
