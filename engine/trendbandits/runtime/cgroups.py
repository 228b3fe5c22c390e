"""The limits that Linux puts on this process, as containers, systemd and Slurm set them."""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

_MEMORY_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")


class Quota(NamedTuple):
    bytes: float
    cores: float


@cache
def quota(root: Path = Path("/")) -> Quota:
    """The tightest limits of the process's own groups and those above them. Infinite if none."""
    sizes = [_number(group / name) for group in _groups(root, "memory") for name in _MEMORY_FILES]
    cores = [_cores(group) for group in _groups(root, "cpu")]
    return Quota(bytes=min(sizes, default=math.inf), cores=min(cores, default=math.inf))


def _groups(root: Path, controller: str) -> Iterator[Path]:
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2 has one tree for all controllers
            top = root / "sys/fs/cgroup"
        elif controller in controllers.split(","):
            top = root / "sys/fs/cgroup" / controller
        else:
            continue
        own = Path(path.lstrip("/"))
        # A container may see its own group at the top, and none of the folders on the path.
        for folder in (own, *own.parents):
            yield top / folder


def _cores(group: Path) -> float:
    allowed, _, period = _read(group / "cpu.max").partition(" ")
    allowed = allowed or _read(group / "cpu.cfs_quota_us")
    period = period or _read(group / "cpu.cfs_period_us")
    return int(allowed) / int(period) if allowed.isdigit() and period.isdigit() else math.inf


def _number(file: Path) -> float:
    text = _read(file)
    return int(text) if text.isdigit() else math.inf


def _read(file: Path) -> str:
    try:
        return file.read_text().strip()
    except OSError:
        return ""
