"""When a difference between two results is only rounding, and so is shown as none."""

from typing import Any

ROUNDING = 1e-9  # relative; long sums taken in another order differ by less


def only_rounding(difference: Any, size: Any) -> Any:
    """For numbers or arrays. `size` is that of what was subtracted, such as the total reward."""
    return abs(difference) <= ROUNDING * abs(size)
