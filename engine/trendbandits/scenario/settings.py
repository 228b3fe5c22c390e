"""The base of every part of a scenario."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from trendbandits.model.validation import CONFIG, no_booleans_for_numbers, plain_errors


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, **CONFIG)  # type: ignore[misc]
    _no_booleans = no_booleans_for_numbers()

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        with plain_errors():
            return type(self)(**{**dict(self), **changes})
