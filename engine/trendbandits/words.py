"""Numbers and lists as messages spell them."""

from collections.abc import Sequence


def counted(count: float, noun: str) -> str:
    """Such as "1 pull", "1,200 pulls" or "2 successes"."""
    return f"{count:,.0f} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number:,}{ending or 'th'}"


def arm_called(names: Sequence[str], arm: int) -> str:
    """Inside a sentence: its name, or "arm 2" if it has none. `names` may be empty."""
    if not names or names[arm] == f"Arm {arm + 1}":
        return f"arm {arm + 1}"
    return f"arm {names[arm]}" if names[arm].isdigit() else names[arm]


def listing(words: Sequence[str], last: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)
