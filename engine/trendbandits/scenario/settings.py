"""The base of every part of a scenario."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from trendbandits.model.validation import CONFIG, plain_errors


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, **CONFIG)  # type: ignore[misc]

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        with plain_errors():
            return type(self)(**{**dict(self), **changes})
