"""Field types shared by the models, and pydantic's errors as one readable line."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from typing import Annotated, Any, TypeVar, dataclass_transform

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from trendbandits import limits

T = TypeVar("T")

CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False)

Payout = Annotated[float, Field(ge=0, le=limits.MAX_PAYOUT, allow_inf_nan=False)]
Mean = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Horizon = Annotated[int, Field(ge=1, le=limits.MAX_HORIZON)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Runs = Annotated[int, Field(ge=2, le=limits.MAX_RUNS)]
Seed = Annotated[int, Field(ge=0, le=limits.MAX_SEED)]


def describe(error: ValueError, field: str = "") -> str:
    """The first fault as `field: remedy`."""
    if not isinstance(error, ValidationError):
        return str(error)
    fault = error.errors(include_url=False)[0]
    place = ".".join(str(part) for part in (field, *fault["loc"]) if part != "")
    message = fault["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


@contextmanager
def plain_errors(field: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise ValueError(describe(error, field)) from None


_adapter: Callable[[Any], TypeAdapter[Any]] = lru_cache(maxsize=64)(TypeAdapter)


def checked(field: str, kind: Any, value: Any) -> Any:
    """`value` as the type `kind`, or a ValueError that names `field`."""
    with plain_errors(field):
        return _adapter(kind).validate_python(value)


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def record(cls: type[T]) -> type[T]:
    """A frozen, validated dataclass whose errors name the field, even for positional arguments."""
    model: Any = dataclass(frozen=True, config=CONFIG)(cls)
    names, validate = [field.name for field in dataclasses.fields(model)], model.__init__

    @wraps(validate)
    def __init__(self: T, /, *values: Any, **named: Any) -> None:
        if len(values) > len(names):
            raise TypeError(f"{cls.__name__} takes only {', '.join(names)}")
        with plain_errors():
            validate(self, **dict(zip(names, values, strict=False)), **named)

    model.__init__ = __init__
    return model
