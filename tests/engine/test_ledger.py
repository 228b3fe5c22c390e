import multiprocessing
import subprocess
import sys

import pytest

CODE = """
import os, threading
from trendbandits.runtime import memory
from trendbandits.runtime.control import Cancelled, Control

ledger, size, stop = memory.share(2), 0.6 * memory.budget(), threading.Event()
stop.set()

def fits_in_another_process():
    if not os.fork():
        ledger.belongs_to(1)
        try:
            with memory.reserve(size, "another", Control(cancel=stop)):
                pass
        except Cancelled:  # it would have waited
            os._exit(1)
        os._exit(0)
    return os.wait()[1] == 0

with memory.reserve(size, "one", Control()):
    assert not fits_in_another_process()
assert fits_in_another_process()
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.slow
def test_forked_processes_keep_to_one_memory_budget(monkeypatch):
    monkeypatch.setenv("TRENDBANDITS_MEMORY_GB", "1")
    subprocess.run([sys.executable, "-c", CODE], check=True)
