"""Scenarios as JSON files and as links.

Both spell out every field, so what was stored keeps its meaning when a default changes.
"""

import base64
import json
import os
import re
import warnings
import zlib
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from trendbandits import saving
from trendbandits.model.validation import plain_errors
from trendbandits.runtime import limits
from trendbandits.scenario.model import VERSION, Scenario

_LINE_WIDTH = 100
_MAX_FIELDS = 100
_LINK = re.compile(r"^\s*https?:/|[#?]s=")


class Linked(NamedTuple):
    scenario: Scenario
    pin_fault: str = ""  # why the link's pin was left out


def load_scenario(path: str | os.PathLike[str]) -> Scenario:
    """The `Scenario` in a JSON file, or in a link to the dashboard. `path` is either of them.

    Files and links of every earlier format open too. One that is damaged, or comes from a newer
    version, raises a ValueError that names the field.

    >>> import trendbandits as tb
    >>> link = tb.presets["Crossing the gap"].link()
    >>> tb.load_scenario(link).name
    'Crossing the gap'
    """
    _check_path(path)
    if is_link(path):
        scenario, pin_fault = from_address(os.fspath(path))
        if pin_fault:
            warnings.warn(f"the link's pin is left out: {pin_fault}", stacklevel=2)
        return scenario
    with Path(path).open("rb") as file:
        return from_json(file.read(limits.MAX_SCENARIO_BYTES + 1))


def save_scenario(scenario: Scenario, path: str | os.PathLike[str]) -> None:
    """Write a `scenario` to `path`, as a JSON file that the dashboard and the commands open.

    The file spells out every field, so it does not depend on defaults. It replaces any file there.

    >>> import trendbandits as tb
    >>> tb.save_scenario(tb.presets["Crossing the gap"], "gap.json")
    >>> tb.load_scenario("gap.json") == tb.presets["Crossing the gap"]
    True
    """
    _check_path(path)
    if not isinstance(scenario, Scenario):
        raise ValueError("scenario: should be a Scenario")
    saving.save(Path(path), to_json(scenario).encode())


def to_json(scenario: Scenario) -> str:
    text = _readable(scenario.model_dump(mode="json")) + "\n"
    _check_size(len(text.encode()))  # never write what could not be opened again
    return text


def from_json(text: str | bytes) -> Scenario:
    _check_size(len(text))
    try:
        fields = json.loads(text, object_pairs_hook=_fields)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"scenario: not valid JSON at {place} ({error.msg})") from None
    except UnicodeDecodeError:
        raise ValueError("scenario: not a JSON text; save it as UTF-8") from None
    except RecursionError:
        raise ValueError("scenario: the JSON is nested too deeply to be a scenario") from None
    _check_version(fields)
    with plain_errors():
        return Scenario.model_validate(fields)


def is_link(source: str | os.PathLike[str]) -> bool:
    # Unlike Path.exists, this takes a name that is too long for a file.
    return bool(_LINK.search(os.fspath(source))) and not os.path.exists(source)  # noqa: PTH110


def from_address(address: str) -> Linked:
    """The scenario after the # of an address or, as version 1 had it, after the ?."""
    tokens = dict(re.findall(r"(?:^|[#?&])(s|pin)=([^&#]*)", "".join(unquote(address).split())))
    if not tokens.get("s"):
        raise ValueError("link: holds no scenario; copy the whole address again")
    scenario = from_link(tokens["s"])
    if "pin" not in tokens:
        return Linked(scenario)
    try:
        return Linked(scenario.replace(pin=from_link(tokens["pin"])))
    except ValueError as error:
        return Linked(scenario, str(error).removeprefix("link: "))


def from_link(token: str) -> Scenario:
    damaged = ValueError("link: damaged or cut short; copy the whole address again")
    inflater = zlib.decompressobj()
    try:
        packed = base64.urlsafe_b64decode(token + "==")
        text = inflater.decompress(packed, limits.MAX_LINKED_BYTES + 1)
    except (ValueError, zlib.error):
        raise damaged from None
    if len(text) > limits.MAX_LINKED_BYTES:
        raise ValueError("link: larger than a link can be")
    if not inflater.eof:  # the checksum comes last
        raise damaged
    return from_json(text)


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise ValueError("path: should be the path of a file")


def _check_size(size: int) -> None:
    if size > limits.MAX_SCENARIO_BYTES:
        raise ValueError(
            f"scenario: larger than {limits.MAX_SCENARIO_BYTES / 1e6:g} MB; "
            "shorten its tables of values or fit a family to them"
        )


def _check_version(fields: Any) -> None:
    version = fields.get("version") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError(f'version: a scenario is a JSON object with "version": {VERSION}')
    if version > VERSION:
        raise ValueError(
            f"version: this scenario has version {version}, and this trendbandits reads up to "
            f"version {VERSION}; upgrade trendbandits"
        )


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object. Left alone, the parser would keep the last of two equal names in silence."""
    if len(pairs) > _MAX_FIELDS:
        raise ValueError(f"scenario: an object has more than {_MAX_FIELDS} fields")
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"{name[:40]}: given twice; keep one")
        if name.startswith("__"):  # these would collide with pydantic's own arguments
            raise ValueError(f"{name[:40]}: no such field")
        fields[name] = value
    return fields


def _readable(value: Any, margin: str = "", taken: int = 0) -> str:
    """Indented JSON in which short parts and lists of numbers stay on one line."""
    line = json.dumps(value, ensure_ascii=False)
    if len(margin) + taken + len(line) < _LINE_WIDTH:
        return line
    if isinstance(value, dict):
        parts = [(f"{json.dumps(name)}: ", part) for name, part in value.items()]
    elif isinstance(value, list) and any(isinstance(part, dict | list) for part in value):
        parts = [("", part) for part in value]
    else:
        return line
    inner = margin + "  "
    body = ",\n".join(inner + name + _readable(part, inner, len(name)) for name, part in parts)
    return f"{line[0]}\n{body}\n{margin}{line[-1]}"
