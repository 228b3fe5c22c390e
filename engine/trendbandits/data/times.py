"""A column of dates, timestamps or numbers of days, as numbers that put its rows in order."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trendbandits.data import cells

if TYPE_CHECKING:
    import pandas as pd

SECONDS_A_DAY = 86_400
_LEAP_YEAR = "2000"  # for dates without a year
_YEAR_FIRST = re.compile(r"(\d{4})\D{1,2}(\d{1,2})\D{1,2}(\d{1,2})[日일]?")
_YEAR_LAST = re.compile(
    r"(?:[^\W\d]+\.?,? )?(\d{1,2})([./-]) ?(\d{1,2})(?:\2 ?(\d{4}|\d{2})?)?,?(?!\d)"
)
_NUMBERED = re.compile(r"(?:(\d{4})\W?)?(?:day|week|month|period|tag|kw|cw|[dwq]) ?(\d+)", re.I)
_AFTER_THE_HOUR = re.compile(r"(\d\d)(?::(\d\d(?:[.,]\d+)?))?(.*)")
_ZONE_NAME = re.compile(r" ?\(?\b(?![AP]M)[A-Z]{2,5}\)?$")
_FIRST_EPOCH = 6e8  # larger numbers count seconds since 1970, or thousandths of them


class Times(NamedTuple):
    """By row, under each reading of a date such as 03/04/2025. NaN where it cannot be read."""

    day_first: np.ndarray
    month_first: np.ndarray  # the same array if the readings agree
    dated: bool  # they are seconds since 1970, and not plain numbers such as days 1, 2, 3


def read(column: "pd.Series", dated: bool | None = None) -> Times:
    """Unless `dated` says, most of the column decides between dates and plain numbers."""
    import pandas as pd

    if pd.api.types.is_datetime64_any_dtype(column):
        seconds = _seconds(column)
        return Times(seconds, seconds, dated=True)
    codes, values = pd.factorize(column.to_numpy(dtype=object))
    if dated is None:
        sample = [_number(value) for value in values[:100] if cells.tidy(value)]
        dated = 2 * sum(number < _FIRST_EPOCH for number in sample) <= len(sample)
    if dated:
        day_first, month_first = _dates(values)
    else:
        day_first = month_first = _numbers(values)
    by_row = np.append(day_first, np.nan)[codes]  # a missing value has the code -1
    if np.array_equal(day_first, month_first, equal_nan=True):
        return Times(by_row, by_row, dated)
    return Times(by_row, np.append(month_first, np.nan)[codes], dated)


def _number(value: object) -> float:
    """Of 3, "3", "Day 3" or "2025-W03"."""
    text = cells.tidy(value)
    if numbered := _NUMBERED.fullmatch(text):
        return 1000 * float(numbered[1] or 0) + float(numbered[2])
    return max(cells.readings(text).values(), default=np.nan)


def _numbers(values: np.ndarray) -> np.ndarray:
    import pandas as pd

    numbers = np.array(pd.to_numeric(values, errors="coerce"), dtype=float)
    unread = np.isnan(numbers)
    numbers[unread] = [_number(value) for value in values[unread]]
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _seconds(values: object, spelling: str | None = None) -> np.ndarray:
    import pandas as pd

    moments = pd.to_datetime(values, format=spelling, utc=True, errors="coerce")
    return np.array((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(seconds=1), dtype=float)


def _dates(values: np.ndarray) -> np.ndarray:
    """[reading, value]. Whatever spelling the first values have is tried on all, for speed."""
    first = [cells.tidy(value) for value in values[:20]]
    if any(_number(text) >= _FIRST_EPOCH for text in first):
        since_1970 = _numbers(values)
        while np.nanmedian(since_1970) > 1000 * _FIRST_EPOCH:
            since_1970 /= 1000
        return np.array([since_1970, since_1970])
    seconds = np.full((2, len(values)), np.nan)
    if any(re.match(r"\d{4}-", text) for text in first):
        seconds[:] = _seconds(values, "ISO8601")
    unread = np.isnan(seconds[0])
    if unread.any():
        seconds[:, unread] = _spelled_dates([str(value) for value in values[unread]])
    return seconds


def _spelled_dates(texts: Sequence[str]) -> np.ndarray:
    """[reading, text]. Cut at the first colon, even many timestamps have few different parts."""
    import pandas as pd

    halves = [text.partition(":") for text in texts]
    head_codes, heads = pd.factorize(np.array([half[0] for half in halves], dtype=object))
    tail_codes, tails = pd.factorize(np.array([half[2] for half in halves], dtype=object))
    within_hour, endings = zip(*(_after_the_hour(tail) for tail in tails), strict=True)
    ending_codes, distinct_endings = pd.factorize(np.array(endings, dtype=object))
    hour_codes, pairs = pd.factorize(head_codes * len(distinct_endings) + ending_codes[tail_codes])
    hours = [
        cells.tidy(heads[head] + distinct_endings[ending])
        for head, ending in zip(*np.divmod(pairs, len(distinct_endings)), strict=True)
    ]
    readings = zip(*(_unambiguous(hour) for hour in hours), strict=True)
    seconds = np.array([_seconds(list(reading), "mixed") for reading in readings])
    return seconds[:, hour_codes] + np.array(within_hour)[tail_codes]


def _after_the_hour(tail: str) -> tuple[float, str]:
    """The seconds in "04:05 PM", and ":00 PM", which makes a full hour of what came before."""
    if not tail:
        return 0.0, ""
    parts = _AFTER_THE_HOUR.fullmatch(tail.strip())
    if not parts:
        return np.nan, ""
    seconds = 60 * int(parts[1]) + float((parts[2] or "0").replace(",", "."))
    return seconds, ":00" + _ZONE_NAME.sub("", parts[3])


def _unambiguous(text: str) -> tuple[str, str]:
    """With the day first and with the month first, or empty where that makes no date."""
    if date := _YEAR_FIRST.match(text):
        spelled = "{}-{:0>2}-{:0>2}".format(*date.groups()) + text[date.end() :]
        return spelled, spelled
    if date := _YEAR_LAST.match(text):
        first, mark, second, year = date.groups()
        year = (year or _LEAP_YEAR).rjust(3, "0").rjust(4, "2")
        rest = text[date.end() :]
        day_first = f"{year}-{second:0>2}-{first:0>2}{rest}" if int(second) <= 12 else ""
        month_first = f"{year}-{first:0>2}-{second:0>2}{rest}" if int(first) <= 12 else ""
        if mark == ".":  # nobody puts the month first with points
            return day_first, day_first
        return day_first, month_first
    numbers = re.findall(r"\d+", text)
    if not numbers or cells.readings(text):
        return "", ""
    if len(numbers) == 1 and len(numbers[0]) <= 2:  # such as Mar 5
        text += f" {_LEAP_YEAR}"
    return text, text
