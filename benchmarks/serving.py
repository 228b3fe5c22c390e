"""A dashboard server of the benchmark's own, on loopback. It logs each job that it finishes.

It may be another checkout's, so that two versions can be timed in one run.
"""

import argparse
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil


class Server(NamedTuple):
    url: str
    process: psutil.Process
    log: Path


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    about = "another checkout, with its environment in .venv, to time back to back with this one"
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help=about)
    return parser


def pythons(against: Path | None) -> dict[str, str]:
    """The interpreter of each version, by name. Its kernels are compiled, and not timed."""
    found = {"This": sys.executable}
    if against:
        found["Other"] = str(against.absolute() / ".venv/bin/python")
    for python in found.values():
        code = "from trendbandits import warmup; warmup.warm_up()"
        subprocess.run([python, "-c", code], check=True)
    return found


def compare(waits: dict[str, dict[str, list[float]]], most: dict[str, float]) -> bool:
    """Print each version's waits. Whether the ratios of their medians stay within `most`."""
    both, met = len(waits) > 1, True
    head = [
        "Wait",
        *(f"{version}: median, worst" for version in waits),
        *["Ratio", "At most"] * both,
    ]
    print("|", " | ".join(head), "|\n" + "|---" * len(head) + "|")
    for name in waits["This"]:
        each = [version[name] for version in waits.values()]
        cells = [f"{statistics.median(times):.2f} s, {max(times):.2f} s" for times in each]
        if both:
            ratio = statistics.median(each[0]) / statistics.median(each[1])
            cells += [f"{ratio:.2f}", str(most.get(name, ""))]
            met &= ratio <= most.get(name, ratio)
        print("|", " | ".join([name, *cells]), "|")
    return met


@contextmanager
def serving(python: str = sys.executable) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with log.open("w") as out:
            command = [python, "-u", __file__, "serve", "--port", str(port)]
            process = subprocess.Popen(command, stdout=out, stderr=out)
        try:
            while "dashboard is at" not in log.read_text():
                if process.poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.02)
            yield Server(f"http://127.0.0.1:{port}/", psutil.Process(process.pid), log)
        except Exception:
            print(log.read_text()[-5000:], file=sys.stderr)
            raise
        finally:
            process.kill()
            process.wait()


if __name__ == "__main__":
    from trendbandits.cli import main
    from trendbandits_app.jobs.pool import Pool

    run = Pool._run

    def run_and_log(pool: Pool, job: Any, task: Any) -> None:
        run(pool, job, task)
        if task.done:
            sys.stdout.write(f"job {hash(job.key)} {task.error or 'finished'}\n")

    Pool._run = run_and_log
    main()
