"""The unit of the speed targets, so that they hold on any machine.

One yardstick is the time of textbook backward induction for two arms and horizon 400: one thread,
every state, two divisions a state.
"""

import time

import numba
import numpy as np


@numba.njit
def textbook_value(horizon: int) -> float:
    value = np.zeros((horizon + 1, horizon + 1, horizon + 1))
    for t in range(horizon - 1, -1, -1):
        for s1 in range(t + 1):
            for f1 in range(t - s1 + 1):
                for s2 in range(t - s1 - f1 + 1):
                    p1 = (s1 + 1) / (s1 + f1 + 2)
                    p2 = (s2 + 1) / (t - s1 - f1 + 2)
                    first = p1 * (1 + value[s1 + 1, f1, s2]) + (1 - p1) * value[s1, f1 + 1, s2]
                    second = p2 * (1 + value[s1, f1, s2 + 1]) + (1 - p2) * value[s1, f1, s2]
                    value[s1, f1, s2] = max(first, second)
    return value[0, 0, 0]


def seconds() -> float:
    textbook_value(2)
    start = time.perf_counter()
    textbook_value(400)
    return time.perf_counter() - start
