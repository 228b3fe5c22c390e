"""Field types shared by the models, and pydantic's errors as one readable line."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from typing import Annotated, Any, TypeVar, dataclass_transform

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from trendbandits.runtime import limits

T = TypeVar("T")

CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False)

Payout = Annotated[float, Field(ge=0, le=limits.MAX_PAYOUT, allow_inf_nan=False)]
Mean = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Horizon = Annotated[int, Field(ge=1, le=limits.MAX_HORIZON)]
Count = Annotated[int, Field(ge=0, le=10**9)]
RunCount = Annotated[int, Field(ge=2, le=limits.MAX_RUNS)]
Seed = Annotated[int, Field(ge=0, le=limits.MAX_SEED)]

_WHOLE, _NUMBER = "should be a whole number", "should be a number"
# Pydantic's wording speaks of inputs, tuples and parsing.
_FAULTS = {
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), _WHOLE),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), _NUMBER),
    "int_parsing_size": "is too large",
    "greater_than": "should be above {gt}",
    "greater_than_equal": "should be at least {ge}",
    "less_than": "should be below {lt}",
    "less_than_equal": "should be at most {le}",
    "too_short": "should have at least {min_length}, not {actual_length}",
    "too_long": "should have at most {max_length}",
    "string_too_long": "should have at most {max_length} characters",
}


def describe(error: ValueError, field: str = "") -> str:
    """The first fault as `field: remedy`."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors(include_url=False)[0]
    place = ".".join(str(part) for part in (field, *first["loc"]) if part != "")
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] in _FAULTS:
        bounds = {name: _bound(value) for name, value in first.get("ctx", {}).items()}
        message = _FAULTS[first["type"]].format(**bounds)
    message = message.removeprefix(f"{place.rpartition('.')[2]}: ")
    return f"{place}: {message}" if place else message


def fault(error: ValueError) -> str:
    """The first fault without its field, for where the field is plain to see."""
    return re.sub(r"^([\w.]+: )+", "", describe(error))


def _bound(value: Any) -> str:
    if not isinstance(value, int | float):
        return str(value)
    return f"{value:,.0f}" if 1 <= abs(value) <= 1e9 and value % 1 == 0 else f"{value:g}"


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
