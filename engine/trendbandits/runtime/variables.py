"""The operator's settings, read from environment variables. An empty one counts as not set."""

import math
import os
import re
from contextlib import suppress

_SIZE = re.compile(r"(?P<number>(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf) *((?P<prefix>[kmgt]i?)b?)?")


def memory_bytes() -> float:
    return _size("TRENDBANDITS_MEMORY_GB", math.inf)


def cache_bytes() -> int:
    """How much the dashboard keeps of its finished jobs' results."""
    return int(min(_size("TRENDBANDITS_CACHE_MB", 128e6, zero_allowed=True), 2**62))


def upload_bytes() -> int:
    """The largest log or table of payouts that a visitor may send."""
    return int(min(_size("TRENDBANDITS_UPLOAD_MB", 50e6), 2**40))


def threads() -> int | None:
    text = _text("TRENDBANDITS_THREADS")
    try:
        return max(1, int(text)) if text else None
    except ValueError:
        raise ValueError(f"TRENDBANDITS_THREADS: {text!r} should be a whole number") from None


def most_job_seconds() -> float:
    """How long the dashboard lets one job run."""
    text = _text("TRENDBANDITS_MAX_JOB_SECONDS") or "inf"
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise ValueError(f"TRENDBANDITS_MAX_JOB_SECONDS: {text!r} should be a positive number")


def scheduler() -> str | None:
    return _text("TRENDBANDITS_SCHEDULER") or None


def check() -> None:
    """Raise ValueError now for what would otherwise fail in the middle of a job."""
    for read in (memory_bytes, cache_bytes, upload_bytes, threads, most_job_seconds):
        read()


def _text(name: str) -> str:
    return os.environ.get(name, "").strip()


def _size(name: str, default: float, *, zero_allowed: bool = False) -> float:
    """Bytes. A bare number has the unit that the variable's name ends in."""
    text = _text(name)
    if not text:
        return default
    unit = name[-2:]
    match = _SIZE.fullmatch(text.lower())
    if match is None or not (float(match["number"]) or zero_allowed):
        raise ValueError(
            f"{name}: {text!r} should be a positive number of {unit}, such as 4 or 0.5, "
            "or a size, such as 512MB"
        )
    prefix = match["prefix"] or unit[0].lower()
    base = 1024 if prefix.endswith("i") else 1000
    return float(match["number"]) * base ** (1 + "kmgt".index(prefix[0]))
