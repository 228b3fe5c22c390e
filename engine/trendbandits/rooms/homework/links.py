"""Links to the dashboard, in the words and the markup with which students hand them in."""

import re
from urllib.parse import unquote

from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario

_START = re.compile(r"[#?]s=")
_TOKEN = re.compile(r"[#?]s=([\w-]+)", re.ASCII)
_WEB_ADDRESS = re.compile(r"https?:/")


def has_link(text: str) -> bool:
    """Whether the text has a link with a scenario, perhaps a damaged one."""
    return bool(_START.search(unquote(text)))  # mail programs wrap a link in one of their own


def has_web_address(text: str) -> bool:
    return bool(_WEB_ADDRESS.search(text))


def tokens_in(text: str) -> list[str]:
    """The part of each different link that holds its scenario."""
    return list(dict.fromkeys(_TOKEN.findall(unquote(text))))


def scenario_in(text: str) -> Scenario:
    """The scenario of the text's last link. ValueError says why there is none."""
    if not text:
        raise ValueError("no link was handed in")
    try:
        return files.from_address(text).scenario  # this joins a link that was broken into lines
    except ValueError:
        tokens = tokens_in(text)  # and this leaves out whatever follows the link
        if not tokens:
            raise
        return files.from_link(tokens[-1])


def opens(text: str) -> bool:
    try:
        scenario_in(text)
    except ValueError:
        return False
    return True
