"""A dashboard server of the benchmark's own, on loopback. It logs each job that it finishes.

It may be another checkout's, so that two versions can be timed in one run.
"""

import argparse
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psutil

Samples = dict[str, list[float]]  # by the name of what was measured

_WARM_UP = "from trendbandits import warmup; warmup.warm_up()"


class Server(NamedTuple):
    url: str
    process: psutil.Process
    log: Path

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system


class Target(NamedTuple):
    """Either a greatest ratio to the other checkout's median, or a least median of this one's."""

    most_ratio: float | None = None
    least: float | None = None


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    about = "another checkout, to time back to back with this one"
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help=about)
    return parser


def pythons(against: Path | None) -> dict[str, str]:
    """The interpreter of each version, for a benchmark that runs the other in its own `.venv`."""
    found = {"This": sys.executable}
    if against:
        found["Other"] = str(against.absolute() / ".venv/bin/python")
    for python in found.values():
        subprocess.run([python, "-c", _WARM_UP], check=True)
    return found


def checkouts(against: Path | None) -> dict[str, Path]:
    """The versions to time on this interpreter, by name. Their kernels are compiled first."""
    found = {"This": Path(__file__).parents[1]}
    if against:
        found["Other"] = against.absolute()
    for checkout in found.values():
        subprocess.run([sys.executable, "-c", _WARM_UP], env=_environment(checkout), check=True)
    return found


def compare(samples: Mapping[str, Samples], targets: Mapping[str, Target]) -> bool:
    """Print a table of each version's samples. Returns whether all the targets are met."""
    head = ["Measure", *(f"{version}: median (least to most)" for version in samples)]
    head += ["Ratio", "Target"]
    print("|", " | ".join(head), "|")
    print("|---" * len(head) + "|")
    all_met = True
    for name, own in samples["This"].items():
        cells = [_summary(version[name]) for version in samples.values()]
        other = statistics.median(samples["Other"][name]) if "Other" in samples else 0
        ratio = statistics.median(own) / other if other else None
        target = targets.get(name, Target())
        met = True
        verdict = ""
        if target.least is not None:
            met = statistics.median(own) >= target.least
            verdict = f"at least {target.least:g}"
        elif target.most_ratio is not None and ratio is not None:
            met = ratio <= target.most_ratio
            verdict = f"a ratio of at most {target.most_ratio:g}"
        if verdict:
            verdict += ": met" if met else ": MISSED"
        print(
            "|", " | ".join([name, *cells, "" if ratio is None else f"{ratio:.2f}", verdict]), "|"
        )
        all_met = all_met and met
    return all_met


@contextmanager
def serving(checkout: Path = Path(__file__).parents[1]) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        command = [sys.executable, "-u", __file__, "serve", "--port", str(port)]
        with log.open("w") as out:
            process = subprocess.Popen(command, stdout=out, stderr=out, env=_environment(checkout))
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


def launch(playwright: Any) -> Any:
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


def _environment(checkout: Path) -> dict[str, str]:
    packages = [str(checkout / "engine"), str(checkout / "dashboard")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(packages)}


def _summary(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def _serve_and_log_jobs() -> None:
    from trendbandits.cli import main
    from trendbandits_app.jobs.pool import Pool

    method = "run" if hasattr(Pool, "run") else "_run"  # as older checkouts call it
    run = getattr(Pool, method)

    def run_and_log(pool: Pool, job: Any, task: Any) -> None:
        run(pool, job, task)
        if task.done:
            sys.stdout.write(f"job {hash(job.key)} {task.error or 'finished'}\n")

    setattr(Pool, method, run_and_log)
    main()


if __name__ == "__main__":
    _serve_and_log_jobs()
