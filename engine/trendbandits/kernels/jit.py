"""How every CPU kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np

from trendbandits.kernels.source_cache import SourceCache

# Numba vectorises a loop only if it need not check its indices for a sign.
unsigned: Any = np.uint64
signed: Any = np.int64
intrinsic: Callable[[Callable[..., Any]], Any] = numba.extending.intrinsic

_PART: Any = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# Counting references to a tuple's arrays takes atomic operations, which threads fight over.
_NO_COUNTING: Any = {"_nrt": False}


def kernel(function: Callable[..., Any]) -> Any:
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # with no folder to write to, each process compiles for itself
        compiled._cache = SourceCache(function)
    return compiled


def is_cached(compiled: Any) -> bool:
    return isinstance(compiled._cache, SourceCache) and compiled._cache.is_filled()


def inline(function: Callable[..., Any]) -> Any:
    """A part of kernels that makes no array. Python code calls its `py_func`."""
    return numba.njit(forceinline=True, **_PART, **_NO_COUNTING)(function)


def inline_with_arrays(function: Callable[..., Any]) -> Any:
    return numba.njit(forceinline=True, **_PART)(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """As `inline`, but compiled once for all its callers."""
    return numba.njit(**_PART, **_NO_COUNTING)(function)


def summing(function: Callable[..., Any]) -> Any:
    """A `subroutine` whose sums may be reordered into vectors."""
    return numba.njit(fastmath={"reassoc"}, **_PART, **_NO_COUNTING)(function)


@inline
def triangle(pulls: int, successes: int) -> int:
    """The place of one arm's state in a table over all pulls and successes."""
    return ((pulls * (pulls + 1)) >> 1) + successes
