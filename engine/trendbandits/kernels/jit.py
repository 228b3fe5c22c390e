"""How every CPU kernel is compiled.

Python calls a `kernel`. The other decorators make the parts that kernels call, and Python code
that needs such a part calls its `py_func`.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from trendbandits.kernels.numba_internals import (
    WITHOUT_REFERENCE_COUNTS,
    WITHOUT_WRAPPERS,
    cache_on_disk,
)

# Numba vectorises a loop only if it need not check its indices for a sign.
unsigned: Any = np.uint64
# Numba compiles a function anew for each narrower integer, and for each literal, that it is given.
# These make plain ones of both.
signed: Any = np.int64
flag: Any = np.bool_

intrinsic: Callable[[Callable[..., Any]], Any] = numba.extending.intrinsic

_PART: Any = {"error_model": "numpy", **WITHOUT_WRAPPERS}


def kernel(function: Callable[..., Any]) -> Any:
    """A function that releases the interpreter lock, and is cached on disk."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    cache_on_disk(compiled)
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """A part that is copied into its callers, and makes no array."""
    return numba.njit(forceinline=True, **_PART, **WITHOUT_REFERENCE_COUNTS)(function)


def inline_with_arrays(function: Callable[..., Any]) -> Any:
    return numba.njit(forceinline=True, **_PART)(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """As `inline`, but compiled once for all its callers."""
    return numba.njit(**_PART, **WITHOUT_REFERENCE_COUNTS)(function)


def summing(function: Callable[..., Any]) -> Any:
    """A `subroutine` whose sums may be reordered into vectors."""
    return numba.njit(fastmath={"reassoc"}, **_PART, **WITHOUT_REFERENCE_COUNTS)(function)


@inline
def triangle(pulls: int, successes: int) -> int:
    """The place of one arm's state in a table over all pulls and successes."""
    return ((pulls * (pulls + 1)) >> 1) + successes


def triangle_size(rounds: int) -> int:
    """How many states one arm can be in by the last of so many rounds."""
    return rounds * (rounds + 1) // 2
