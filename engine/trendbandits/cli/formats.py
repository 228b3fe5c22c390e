"""The stored formats that this version reads, as `--version` and `doctor` give them."""

from trendbandits.rooms import schema
from trendbandits.scenario import model


def readable() -> str:
    scenarios = f"scenario files and links in {_formats_up_to(model.VERSION)}"
    return f"{scenarios}; the rooms' file in {_formats_up_to(schema.VERSION)}"


def _formats_up_to(newest: int) -> str:
    return "formats 1 and 2" if newest == 2 else f"formats 1 to {newest}"
