"""The frame's scripts and stylesheets."""

from trendbandits_app.component import scripts


def source(name: str) -> str:
    return scripts(f"frame/{name}")


TOKENS = source("tokens.css")  # for the outermost element only: all others inherit them
LAYOUT = source("layout.css")
