"""The names of policies, as scenarios store them."""

from typing import Annotated

from pydantic import AfterValidator

from trendbandits import policies
from trendbandits.model.validation import fault


def _known(name: str) -> str:
    try:
        return policies.find(name).name
    except ValueError as error:
        raise ValueError(fault(error)) from None


PolicyName = Annotated[str, AfterValidator(_known)]
