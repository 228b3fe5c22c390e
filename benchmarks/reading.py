"""Time and memory to read and fit a large log, beside `pandas.read_csv` of the whole file.

python benchmarks/reading.py [ROWS]
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import trendbandits as tb

_BLOCK = 100_000


def write(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("time,user,layout,country,clicked\n")
        for first in range(0, rows, _BLOCK):
            drawn = zip(random.integers(3, size=_BLOCK), random.random(_BLOCK) < 0.02, strict=True)
            file.writelines(
                f"2026-03-01T12:00:00,user{k},layout {arm},FR,{won:d}\n"
                for k, (arm, won) in enumerate(((a, bool(w)) for a, w in drawn), first)
            )


def measure(job: str, path: Path) -> str:
    start = time.perf_counter()
    if job == "pandas.read_csv":
        pd.read_csv(path)
    else:
        log = tb.read_log(path, arm="layout", outcome="clicked")
        if job == "read_log + fit_trend":
            tb.fit_trend(log)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000  # Linux counts kB
    return f"{job:22} {time.perf_counter() - start:5.1f} s, {peak:,.0f} MB for the whole process"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows, path = int(sys.argv[1]) if sys.argv[1:] else 10_000_000, Path(folder, "log.csv")
        write(path, rows)
        print(f"{rows:,} rows, 5 columns, {path.stat().st_size / 1e6:,.0f} MB")
        for job in ("read_log", "read_log + fit_trend", "pandas.read_csv"):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                print(fresh.submit(measure, job, path).result())
