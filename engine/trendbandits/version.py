"""The installed version, which every exported result carries."""

from functools import cache
from importlib import metadata


@cache
def version() -> str:
    return metadata.version("trendbandits")
