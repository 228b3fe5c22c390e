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
_SECONDS = 30 * 86_400
SPELLINGS = {"ISO": "{0:%Y-%m-%d}T{1}", "day first": "{0:%d/%m/%Y} {1}"}
JOBS = {
    "read_log without the time": {"time": ""},
    "read_log": {},
    "read_log + fit_trend": {},
    "read_log with the user": {"user": "user"},
}


def write(path: Path, rows: int, spelling: str) -> None:
    """A month of timestamps to the second, oldest first."""
    random = np.random.default_rng(0)
    days = [spelling.format(day, "") for day in pd.date_range("2026-03-01", periods=30)]
    clocks = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for s in range(86_400)]
    with path.open("w") as file:
        file.write("time,user,layout,country,clicked\n")
        for first in range(0, rows, _BLOCK):
            day, second = np.divmod(np.arange(first, first + _BLOCK) * _SECONDS // rows, 86_400)
            users = random.integers(rows // 5, size=_BLOCK)
            arms = random.integers(3, size=_BLOCK)
            won = random.binomial(1, 0.02, size=_BLOCK)
            table = np.column_stack([day, second, users, arms, won]).tolist()
            file.writelines(
                f"{days[d]}{clocks[s]},user{user},layout {arm},FR,{outcome}\n"
                for d, s, user, arm, outcome in table
            )


def measure(job: str, path: Path) -> str:
    start = time.perf_counter()
    if job == "pandas.read_csv":
        pd.read_csv(path)
    else:
        log = tb.read_log(path, arm="layout", outcome="clicked", **JOBS[job])
        if job == "read_log + fit_trend":
            tb.fit_trend(log)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000  # Linux counts kB
    return f"{job:26} {time.perf_counter() - start:5.1f} s, {peak:,.0f} MB for the whole process"


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
    with tempfile.TemporaryDirectory() as folder:
        log_path = Path(folder, "log.csv")
        for name, each in SPELLINGS.items():
            write(log_path, count, each)
            print(
                f"{count:,} rows, 5 columns, {log_path.stat().st_size / 1e6:,.0f} MB, {name} dates"
            )
            for work in (*JOBS, "pandas.read_csv") if name == "ISO" else ["read_log"]:
                with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                    print(fresh.submit(measure, work, log_path).result())
