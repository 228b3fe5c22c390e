"""The names of policies, as scenarios store them."""

from typing import Annotated

from pydantic import AfterValidator

from trendbandits.policies import POLICIES


def _known(name: str) -> str:
    if name not in POLICIES:
        raise ValueError(f"{name[:40]!r} is unknown; choose from {', '.join(POLICIES)}")
    return name


PolicyName = Annotated[str, AfterValidator(_known)]
