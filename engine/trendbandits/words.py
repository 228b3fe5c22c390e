"""Numbers, lists and names as messages spell them."""

import re
from collections.abc import Sequence

_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}
_BREAKS = re.compile("[\t-\r\x85\u2028\u2029]")
# Control characters, those that turn the text after them around, and those that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """A user's text as one line that is safe on a terminal and in a picture.

    Tabs and line breaks become spaces, and other control characters become "�". Files keep a name
    as it was typed, so call this where the name is shown.
    """
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", _BREAKS.sub(" ", text))


def counted(count: float, noun: str) -> str:
    """Such as "1 pull", "1,200 pulls" or "2 successes"."""
    if count == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{count:,.0f} {noun}{ending}"


def ordinal(number: int) -> str:
    if number % 100 in (11, 12, 13):
        return f"{number:,}th"
    return f"{number:,}{_ORDINAL_ENDINGS.get(number % 10, 'th')}"


def arm_called(names: Sequence[str], arm: int) -> str:
    """An arm inside a sentence: its name, or "arm 2" if it has none. `names` may be empty."""
    if not names or names[arm] == f"Arm {arm + 1}":
        return f"arm {arm + 1}"
    if names[arm].isdigit():
        return f"arm {names[arm]}"
    return names[arm]


def listing(words: Sequence[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def chance_among(chance: float, arms: int) -> str:
    """One arm's chance in per cent, which is never 0% or 100% by rounding."""
    if arms > 1 and not 0.001 <= chance <= 0.999:
        return "< 0.1%" if chance < 0.5 else "> 99.9%"
    return f"{chance:.1%}"
