"""Field types shared by the models, and pydantic's errors as one readable line."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from itertools import pairwise
from typing import Annotated, Any, TypeVar, dataclass_transform, get_args

import numpy as np
from pydantic import (
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic.dataclasses import dataclass

from trendbandits.runtime import limits
from trendbandits.words import ordinal

T = TypeVar("T")

CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False)

Payout = Annotated[float, Field(ge=0, le=limits.MAX_PAYOUT, allow_inf_nan=False)]
Mean = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Amount = Annotated[float, Field(ge=-limits.MAX_PAYOUT, le=limits.MAX_PAYOUT, allow_inf_nan=False)]
Deviation = Annotated[
    float, Field(ge=limits.MIN_DEVIATION, le=limits.MAX_PAYOUT, allow_inf_nan=False)
]
PseudoCount = Annotated[float, Field(ge=limits.MIN_PRIOR, le=limits.MAX_PRIOR)]
Horizon = Annotated[int, Field(ge=1, le=limits.MAX_HORIZON)]
LongHorizon = Annotated[int, Field(ge=1, le=limits.MAX_HORIZON_IN_BATCHES)]  # also a batch
Delay = Annotated[int, Field(ge=0, le=limits.MAX_BATCHES)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, le=limits.MAX_COUNT)]
RunCount = Annotated[int, Field(ge=2, le=limits.MAX_RUNS)]
Seed = Annotated[int, Field(ge=0, le=limits.MAX_SEED)]

MAY_BE_A_MASK = "true and false count as 1 and 0"  # a note on a field's type

_WHOLE = "should be a whole number"
_NUMBER = "should be a number"
_NOT_BOOLEAN = "cannot be true or false"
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
    "string_type": "should be text",
    "literal_error": "should be {expected}",
    **dict.fromkeys(("bool_parsing", "bool_type"), "should be true or false"),
    **dict.fromkeys(("tuple_type", "list_type"), "should be a list"),
    **dict.fromkeys(("missing", "missing_argument"), "is missing"),
    **dict.fromkeys(("extra_forbidden", "unexpected_keyword_argument"), "is not a known field"),
}
_BY_ARM = ("arms", "means", "true_trends", "successes", "failures", "pulls", "pending")
_STEP = r"(?:[\w.]+|[\d,]+(?:st|nd|rd|th) \w+)"
_PLACES = re.compile(rf"^(?:{_STEP}(?:, {_STEP})*: )+")


def describe(error: ValueError | str, field: str = "") -> str:
    """The first fault as `place: remedy`."""
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors(include_url=False)[0]
    path = [part for part in (field, *first["loc"]) if part != ""]
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] in _FAULTS:
        bounds = {name: _bound(value) for name, value in first.get("ctx", {}).items()}
        message = _FAULTS[first["type"]].format(**bounds)
    if not path:
        return message
    remedy = message.removeprefix(f"{path[-1]}: ")
    return f"{_place(path)}: {remedy}"


def _place(path: list[str | int]) -> str:
    """Such as "means, 2nd arm". An ordinal holds whether the reader counts from 0 or from 1."""
    text = str(path[0])
    for before, part in pairwise(path):
        if isinstance(part, int):
            text = re.sub(r"\.?\barms$", "", text)
            noun = "arm" if before in _BY_ARM else "entry"
            text += f", {ordinal(part + 1)} {noun}"
        elif isinstance(before, int):
            text += f", {part}"
        else:
            text += f".{part}"
    return text.removeprefix(", ")


def fault(error: ValueError | str) -> str:
    """The first fault without its place, for where the field is plain to see."""
    return _PLACES.sub("", describe(error))


def _bound(value: Any) -> str:
    if not isinstance(value, int | float):
        return str(value)
    if 1 <= abs(value) <= 1e9 and value % 1 == 0:
        return f"{value:,.0f}"
    return f"{value:g}"


@contextmanager
def plain_errors(field: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise ValueError(describe(error, field)) from None


_adapter: Callable[[Any], TypeAdapter[Any]] = lru_cache(maxsize=64)(TypeAdapter)


def checked(field: str, kind: Any, value: Any) -> Any:
    """`value` as the type `kind`, or a ValueError that names `field`."""
    if _holds_boolean(value):
        raise ValueError(f"{field}: {_NOT_BOOLEAN}")
    with plain_errors(field):
        return _adapter(kind).validate_python(value)


def no_booleans_for_numbers() -> Any:
    """A validator for all of a model's fields. Left alone, pydantic would take true for 1."""

    def validate(cls: Any, value: Any, info: ValidationInfo) -> Any:
        field = cls.__pydantic_fields__[info.field_name]
        wanted = bool in (field.annotation, *get_args(field.annotation))
        if not wanted and MAY_BE_A_MASK not in field.metadata and _holds_boolean(value):
            raise ValueError(_NOT_BOOLEAN)
        return value

    return field_validator("*", mode="before")(classmethod(validate))


def _holds_boolean(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_boolean, value))
    return isinstance(value, bool | np.bool_)


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def record(cls: type[T]) -> type[T]:
    """A frozen, validated dataclass whose errors name the field, even for positional arguments."""
    cls._no_booleans = no_booleans_for_numbers()  # type: ignore[attr-defined]
    model: Any = dataclass(frozen=True, config=CONFIG)(cls)
    names = [field.name for field in dataclasses.fields(model)]
    validate = model.__init__

    @wraps(validate)
    def __init__(self: T, /, *values: Any, **named: Any) -> None:
        if len(values) > len(names):
            raise TypeError(f"{cls.__name__} takes only {', '.join(names)}")
        with plain_errors():
            validate(self, **dict(zip(names, values, strict=False)), **named)

    model.__init__ = __init__
    return model
