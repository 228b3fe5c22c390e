"""`trendbandits doctor`."""

import os
import platform
from importlib import metadata

from trendbandits import warmup
from trendbandits.backends import checkup
from trendbandits.cli import formats, options, output
from trendbandits.kernels import numba_internals
from trendbandits.runtime import memory, threads
from trendbandits.words import counted

_LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "xarray", "panel", "bokeh", "holoviews")


def doctor(as_json: options.Json = False) -> None:
    """Print what a bug report needs.

    That is the versions, the stored formats that this version reads, the machine, and a check of
    the GPU. The first time, it has to compile the kernels that it runs.

    \b
    trendbandits doctor
    """
    facts = _software() | _machine()
    if not as_json:
        _print(facts)  # before the rest, which may be slow, or be the very thing that crashes
    devices = checkup.facts()
    if as_json:
        output.print_json(**facts, **devices)
    else:
        _print(devices)


def _print(facts: dict[str, str]) -> None:
    for name, value in facts.items():
        output.print_line(f"{name.replace('_', ' '):13} {value}")


def _software() -> dict[str, str]:
    return {
        "trendbandits": _version("trendbandits"),
        "reads": formats.readable(),
        "python": f"{platform.python_version()} ({platform.python_implementation()})",
        "system": platform.platform(),
        "libraries": ", ".join(f"{name} {_version(name)}" for name in _LIBRARIES),
    }


def _version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "missing"


def _machine() -> dict[str, str]:
    for_jobs = memory.in_words(memory.budget())
    return {
        "processor": numba_internals.processor(),
        "cores": f"{os.cpu_count()}; a job takes {counted(threads.count(), 'thread')}",
        "vectors": f"{_vector_width()} doubles",
        "memory": f"{memory.in_words(memory.limit())}, of which jobs may take {for_jobs}",
        "kernel_cache": _kernel_cache(),
    }


def _vector_width() -> int:
    """The processor's own. The kernels' wider vectors are split to fit it."""
    if numba_internals.has_feature("avx512f"):
        return 8
    return 4 if numba_internals.has_feature("avx") else 2


def _kernel_cache() -> str:
    folder = warmup.cache_folder()
    if folder is None:
        return "none, since no folder is writable; set NUMBA_CACHE_DIR"
    return f"{folder} ({'filled' if warmup.is_compiled() else 'not filled yet'})"
