"""Numba's disk cache, keyed on all the source that a kernel is compiled from.

Left to itself Numba watches only the kernel's own file, and would run stale code after a helper
in another file had changed.
"""

import re
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache

_PACKAGE = Path(__file__).parents[1]
_KERNEL_IMPORT = re.compile(r"^from trendbandits\.(kernels[\w.]*) import (\([^)]*|.*)", re.M)


class SourceCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        """Raises RuntimeError if no folder for it can be written."""
        super().__init__(function)
        self._cache_file._source_stamp = _digest(Path(function.__code__.co_filename))

    def is_filled(self) -> bool:
        return bool(self._cache_file._load_index())


@cache
def _digest(source: Path) -> bytes:
    """Of a file and, in turn, of the kernels' files that it imports."""
    text = source.read_text("utf-8")
    digest = sha256(text.encode())
    for module, names in _KERNEL_IMPORT.findall(text):
        place = _PACKAGE.joinpath(*module.split("."))
        for imported in place, *(place / name for name in re.findall(r"\w+", names)):
            if imported.with_suffix(".py").exists():
                digest.update(_digest(imported.with_suffix(".py")))
    return digest.digest()
