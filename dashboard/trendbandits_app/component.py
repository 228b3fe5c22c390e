"""The base of the parts that the browser draws."""

from functools import partial
from typing import Any

from panel.custom import JSComponent

from trendbandits_app.frame import outputs
from trendbandits_app.session import poster

_SHOWN = "shown"  # what a form sends once it is on the screen in a notebook


class Component(JSComponent):
    """Parameters flow to the browser, and what its script sends comes to `receive`.

    A page can use only the subclasses that were defined before it opened.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"margin": 0, **params})
        self._post = poster()
        self._output: Any = None  # the notebook's latest document of it

    def receive(self, message: Any) -> None:
        raise NotImplementedError

    @property
    def _linked_properties(self) -> tuple[str, ...]:
        return ()

    def _get_model(self, doc: Any, root: Any = None, parent: Any = None, comm: Any = None) -> Any:
        if comm is not None:
            self._output = doc
            outputs.await_output(doc)
        return super()._get_model(doc, root, parent, comm)

    def _handle_msg(self, message: Any) -> None:
        if message != _SHOWN:
            self._post(partial(self.receive, message))
        elif self._output is not None:
            outputs.output_shown(self._output)
