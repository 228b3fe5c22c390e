"""A scenario as one line of JSON, and as the part of a link that follows the #."""

import base64
import json
import zlib

from trendbandits.runtime import limits
from trendbandits.scenario.settings import Settings


def to_line(scenario: Settings) -> str:
    """The same JSON without any spacing."""
    return json.dumps(scenario.model_dump(mode="json"), ensure_ascii=False, separators=(",", ":"))


def to_fragment(scenario: Settings, longest: float = limits.MAX_LINK_LENGTH) -> str:
    """What follows # in a link. The pin comes last and apart, so a cut may cost only the pin."""
    parts = {"s": scenario.model_copy(update={"pin": None}), "pin": dict(scenario)["pin"]}
    return "&".join(f"{name}={to_link(part, longest)}" for name, part in parts.items() if part)


def to_link(scenario: Settings, longest: float = limits.MAX_LINK_LENGTH) -> str:
    """A URL-safe token that holds the whole scenario."""
    line = to_line(scenario).encode()
    packed = zlib.compress(line, 9) if len(line) <= limits.MAX_LINKED_BYTES else b""
    token = base64.urlsafe_b64encode(packed).decode().rstrip("=")
    if not 0 < len(token) <= longest:
        raise ValueError(
            f"link: this scenario does not fit in {limits.MAX_LINK_LENGTH:,} characters; "
            "save it as a file instead"
        )
    return token
