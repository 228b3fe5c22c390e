"""A dashboard server of the benchmark's own, on loopback. It logs each job that it finishes."""

import socket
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


@contextmanager
def serving() -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        with log.open("w") as out:
            command = [sys.executable, "-u", __file__, "serve", "--port", str(port)]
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
