"""Writing a file that the user named, without harm to it or to its neighbours."""

import os
import secrets
import shutil
from pathlib import Path


def is_stream(path: Path) -> bool:
    """A pipe or a device: it can be written to once, but not read back or replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse, before any work, a place that cannot be written or that holds an input."""
    target = path if is_stream(path) else Path(os.path.realpath(path))
    if target.exists():
        # An input may be a link to the dashboard, and so no file at all.
        is_input = any(os.path.exists(read) and target.samefile(read) for read in inputs)  # noqa: PTH110
        usable = not target.is_dir() and not is_input and os.access(target, os.W_OK)
    else:
        folder = target.parent
        usable = folder.is_dir() and not target.is_symlink() and os.access(folder, os.W_OK)
    if not usable:
        raise ValueError(f"output: cannot write to {path}; name another file in an existing folder")


def save(path: Path, content: bytes) -> None:
    """Write through links and into pipes. An old file stands until the new one is whole."""
    target = Path(os.path.realpath(path))
    if not _replaceable(path, target):
        path.write_bytes(content)
        return
    fresh = target.with_name(f".trendbandits-{secrets.token_hex(8)}")
    try:
        fresh.touch(0o600, exist_ok=False)
        fresh.write_bytes(content)
        shutil.copymode(target, fresh)
        fresh.replace(target)
    finally:
        fresh.unlink(missing_ok=True)


def _replaceable(path: Path, target: Path) -> bool:
    """Whether a new file in its place would lose no hard link, owner or write protection."""
    if not path.is_file() or not target.is_file() or os.path.ismount(target):
        return False
    facts = target.stat()
    ours = not hasattr(os, "geteuid") or facts.st_uid == os.geteuid()
    writable = os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)
    return facts.st_nlink == 1 and ours and writable
