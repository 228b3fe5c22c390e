"""How every CPU kernel is compiled, and the tolerance that all of them share."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

TIE = 1e-12  # scores this close, relative to the best, are tied

# Numba vectorises a loop only if it need not check its indices for a sign.
unsigned: Any = np.uint64
signed: Any = np.int64
intrinsic: Callable[[Callable[..., Any]], Any] = numba.extending.intrinsic

_NO_WRAPPERS: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    return numba.njit(nogil=True, cache=True, error_model="numpy")(function)


def inline(function: Callable[..., Any]) -> Any:
    """A part of kernels. Python code calls its `py_func`."""
    return numba.njit(forceinline=True, error_model="numpy", **_NO_WRAPPERS)(function)


@inline
def lowest_tied(best: float) -> float:
    return best * (1 - TIE) if best > 0 else best * (1 + TIE)


@inline
def triangle(pulls: int, successes: int) -> int:
    """The place of one arm's state in a table over all pulls and successes."""
    return ((pulls * (pulls + 1)) >> 1) + successes
