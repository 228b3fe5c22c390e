"""Which arm of a design each name in a file belongs to."""

from collections.abc import Sequence

from trendbandits.data.log import arm_key, arm_number


def are_places(names: Sequence[str], known: Sequence[str]) -> bool:
    """Arms 1, 2 and 4 are places in the design; 0 and 1, or 10 and 20, are names."""
    coded = {arm_key(name) for k, name in enumerate(known) if not is_unnamed(name, k)}
    if coded & {arm_key(name) for name in names}:
        return False
    most = max(len(known), 2 * len(names) + 1)
    return all(1 <= (arm_number(name) or 0) <= most for name in names)


def places_of(names: Sequence[str], known: Sequence[str]) -> list[int]:
    """Among the `known` arms. New names take those that have none, and then arms of their own."""
    if are_places(names, known):
        return [(arm_number(name) or 1) - 1 for name in names]
    named = {arm_key(name): k for k, name in enumerate(known) if not is_unnamed(name, k)}
    unnamed = [k for k, name in enumerate(known) if is_unnamed(name, k)]
    free = iter([*unnamed, *range(len(known), len(known) + len(names))])
    return [named[key] if key in named else next(free) for key in map(arm_key, names)]


def is_unnamed(name: str, place: int) -> bool:
    return name == f"Arm {place + 1}"
