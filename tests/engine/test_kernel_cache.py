"""What we use of Numba's internals: the cache on disk, and two options of the compiler.

The cache is tried in a copy of the few files that one small kernel needs.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from trendbandits import kernels
from trendbandits.kernels import jit

ASK = """
from trendbandits.kernels import asking, numba_internals
on_disk = numba_internals.is_on_disk(asking.ask)
answer = asking.ask()
assert on_disk == bool(asking.ask.stats.cache_hits)
print(answer, asking.ask.stats.cache_hits)
"""
IMPORT = "from trendbandits.kernels.jit import inline, kernel\n"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "trendbandits/kernels"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    for name in "__init__.py", "jit.py", "numba_internals.py":
        shutil.copy(Path(kernels.__file__).with_name(name), folder)
    (folder / "constants.py").write_text("ANSWER = 1")
    (folder / "helper.py").write_text(
        f"{IMPORT}from trendbandits.kernels.constants import ANSWER\n"
        "@inline\ndef f(): return ANSWER"
    )
    (folder / "asking.py").write_text(
        f"{IMPORT}from trendbandits.kernels import helper\n@kernel\ndef ask(): return helper.f()"
    )
    return folder


def ask(package, code=ASK, **variables):
    environment = {**os.environ, "NUMBA_CACHE_DIR": "", **variables}
    command = [sys.executable, "-B", "-c", code]
    printed = subprocess.check_output(command, cwd=package.parents[1], env=environment, text=True)
    answer, hits = printed.split(maxsplit=1)
    return int(answer), "1" in hits


@pytest.mark.slow
def test_a_change_two_files_away_compiles_the_kernel_again(package):
    assert [ask(package), ask(package)] == [(1, False), (1, True)]
    (package / "constants.py").write_text("ANSWER = 2")
    assert ask(package) == (2, False)


@pytest.mark.slow
def test_a_cache_that_names_a_type_which_is_gone_is_replaced(package):
    def write_with_a_type_called(name):
        (package / "asking.py").write_text(
            f"{IMPORT}from typing import NamedTuple\nclass {name}(NamedTuple): x: int\n"
            "@kernel\ndef first(given): return given.x\n"
        )
        use = f"from trendbandits.kernels import asking as a; print(a.first(a.{name}(7)))"
        return ask(package, code=f"{use}; print(a.first.stats.cache_hits)")

    assert write_with_a_type_called("Old") == (7, False)
    assert write_with_a_type_called("New") == (7, False)


@pytest.mark.slow
def test_kernels_run_where_no_folder_can_be_written(package):
    blocked = package / "__pycache__"
    blocked.touch()  # a file in the folder's place stops root too
    assert ask(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (1, False)


@pytest.mark.slow
def test_a_part_has_no_wrappers_and_counts_no_references():
    def compiled(decorate):
        part = decorate(lambda pair: pair[0][1:].sum() + pair[1][0])
        assert numba.njit(lambda array: part((array, array)))(np.ones(3)) == 3
        return part.inspect_llvm(part.signatures[0])

    usual = compiled(numba.njit)
    ours = compiled(jit.subroutine)
    for unwanted in "cpython", "cfunc", "NRT_decref":
        assert unwanted in usual
        assert unwanted not in ours
