"""The base of the parts that the browser draws."""

from functools import partial
from typing import Any

from panel.custom import JSComponent

from trendbandits_app.session import poster


class Component(JSComponent):
    """Parameters flow to the browser, and what its script sends comes to `receive`.

    A page can use only the subclasses that were defined before it opened.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"margin": 0, **params})
        self._post = poster()

    def receive(self, message: Any) -> None:
        raise NotImplementedError

    @property
    def _linked_properties(self) -> tuple[str, ...]:
        return ()

    def _handle_msg(self, message: Any) -> None:
        self._post(partial(self.receive, message))
