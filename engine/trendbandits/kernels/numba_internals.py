"""All that the engine uses of Numba beyond its documented interface.

`tests/engine/test_kernel_cache.py` fails if a new Numba changes any of it.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCPUCodegen

# Options of `njit`. A function that only other kernels call compiles sooner without its wrappers.
WITHOUT_WRAPPERS: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# Counting references to a tuple's arrays takes atomic operations, which threads fight over.
WITHOUT_REFERENCE_COUNTS: Any = {"_nrt": False}

_PACKAGE = Path(__file__).parents[1]
_KERNEL_IMPORT = re.compile(r"^from trendbandits\.(kernels[\w.]*) import (\([^)]*|.*)", re.M)


def cache_on_disk(compiled: Any) -> None:
    """Give a kernel Numba's disk cache, keyed on all the source that it is compiled from.

    Left to itself Numba watches only the kernel's own file, and would run stale code after a helper
    in another file had changed.
    """
    with suppress(RuntimeError):  # with no folder to write to, each process compiles for itself
        compiled._cache = _SourceCache(compiled.py_func)


def is_on_disk(compiled: Any) -> bool:
    """Whether the kernel has been cached since its source last changed."""
    if not isinstance(compiled._cache, _SourceCache):
        return False
    return bool(compiled._cache._cache_file._load_index())


def folder_of(compiled: Any) -> Path | None:
    """Where the kernel is cached, if anywhere."""
    if not isinstance(compiled._cache, _SourceCache):
        return None
    return Path(compiled._cache.cache_path)


def processor() -> str:
    """LLVM's name for the processor that the kernels are compiled for."""
    _, name, _ = _target()
    return name


def has_feature(name: str) -> bool:
    """Whether the kernels may use a feature of the processor, such as "avx512f"."""
    _, _, features = _target()
    return f"+{name}" in features.split(",")


def _target() -> tuple[str, str, str]:
    """The system, the processor and its features. Numba keys every cached kernel on these."""
    codegen: Any = JITCPUCodegen("target")
    return codegen.magic_tuple()


class _SourceCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Index(
            cache_path=self._cache_path,
            filename_base=self._impl.filename_base,
            source_stamp=_digest(Path(function.__code__.co_filename)),
        )


class _Index(IndexDataCacheFile):
    def _load_index(self) -> Any:
        """Numba unpickles an index before it sees that it is stale, and its types may be gone."""
        try:
            return super()._load_index()
        except (AttributeError, ImportError):
            return {}


@cache
def _digest(source: Path) -> bytes:
    """The hash of a file and, in turn, of the kernels' files that it imports."""
    text = source.read_text("utf-8")
    digest = sha256(text.encode())
    for module, names in _KERNEL_IMPORT.findall(text):
        place = _PACKAGE / module.replace(".", "/")
        submodules = [place / name for name in re.findall(r"\w+", names)]
        for imported in (place, *submodules):
            if imported.with_suffix(".py").exists():
                digest.update(_digest(imported.with_suffix(".py")))
    return digest.digest()
