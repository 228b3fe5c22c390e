"""The frame's stylesheets."""

from pathlib import Path


def source(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


TOKENS = source("tokens.css")  # for the outermost element only: all others inherit them
LAYOUT = source("layout.css")
