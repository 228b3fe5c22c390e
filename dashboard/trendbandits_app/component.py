"""The base of the parts that the browser draws."""

from functools import partial
from pathlib import Path
from typing import Any

from bokeh.document import Document

from trendbandits_app import outputs
from trendbandits_app.internals import OneWayComponent
from trendbandits_app.session import poster

_SHOWN = "shown"  # what a form sends once it is on the screen in a notebook


def scripts(*paths: str) -> str:
    """The text of some of this package's files, joined into one module or stylesheet."""
    return "\n".join(Path(__file__).parent.joinpath(path).read_text("utf-8") for path in paths)


class Component(OneWayComponent):
    """Parameters flow to the browser, and what its script sends comes to `receive`.

    A page can use only the subclasses that were defined before it opened.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"margin": 0, **params})
        self._post = poster()
        self._output: Document | None = None  # the notebook's latest document of it

    def receive(self, message: Any) -> None:
        raise NotImplementedError

    def shown_in_notebook(self, document: Document) -> None:
        self._output = document
        outputs.await_output(document)

    def _handle_msg(self, message: Any) -> None:
        if message != _SHOWN:
            self._post(partial(self.receive, message))
        elif self._output is not None:
            outputs.output_shown(self._output)
