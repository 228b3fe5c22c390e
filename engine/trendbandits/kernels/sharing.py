"""The best way to share out all the rounds among arms whose totals may have any shape.

Put a price on each pull. Every arm then has a best number of pulls, and any other number has a
*slack*: how much less it leaves after the price. A plan falls short of a known ceiling by at least
the sum of its slacks. So only the numbers with a small slack need to be combined, and a plan that
ends within that slack of the ceiling is the best of all.
"""

import numpy as np

from trendbandits.kernels.jit import inline, kernel, signed, subroutine, unsigned

_PLACES_PRICED = 128  # any price gives the right result, and a rough one is quick enough
_PRICE_HALVINGS = 16
_WIDENING = 4.0
_SHORTEST_GAP = 16  # between two stretches; a shorter one is quicker to go through than to skip
_ROUNDING = 1e-13


@kernel
def best_total(totals: np.ndarray) -> float:
    """The most that `totals` [arm, m] add up to with at most T pulls in all, where m goes to T.

    Each row begins with 0, and is overwritten by its running maximum.
    """
    arms, size = totals.shape
    for arm in range(arms):
        highest = 0.0
        for m in range(unsigned(size)):
            highest = max(highest, totals[arm, m])
            totals[arm, m] = highest
    price = _clearing_price(totals)
    tops = np.zeros(arms)
    ceiling = price * (size - 1)
    for arm in range(arms):
        best = _best_number(totals[arm], price, signed(1))
        tops[arm] = totals[arm, best] - price * best
        ceiling += tops[arm]

    rounding = _ROUNDING * ceiling
    slack = price + 8 * rounding
    while True:
        found = _best_within(totals, price, tops, slack + rounding, rounding)
        if not ceiling - found > slack + arms * rounding:
            return found
        slack = min(ceiling - found, _WIDENING * slack)


@inline
def _clearing_price(totals: np.ndarray) -> float:
    """About the price at which the arms want T pulls together."""
    arms, size = totals.shape
    stride = 1 + size // _PLACES_PRICED
    low = 0.0
    high = 0.0
    for arm in range(arms):  # above this price the arms want fewer than T pulls
        high += totals[arm, size - 1] / (size - 1)
    for _ in range(_PRICE_HALVINGS):
        price = (low + high) / 2
        wanted = 0
        for arm in range(arms):
            wanted += _best_number(totals[arm], price, stride)
        if wanted > size - 1 - stride:
            low = price
        else:
            high = price
    return low


@subroutine
def _best_number(totals: np.ndarray, price: float, stride: int) -> int:
    best = 0
    top = 0.0
    for m in range(0, totals.size, stride):
        left = totals[unsigned(m)] - price * m
        if left > top:
            top = left
            best = m
    return best


@kernel
def _best_within(
    totals: np.ndarray, price: float, tops: np.ndarray, slack: float, rounding: float
) -> float:
    """A plan's total, which is the best if the best plan's slacks add up to `slack` at most."""
    arms, size = totals.shape
    numbers = np.empty((arms, size), np.int32)
    counts = np.empty(arms, np.int64)
    for arm in range(arms):
        counts[arm] = _list_numbers(totals[arm], price, tops[arm] - slack, rounding, numbers[arm])

    together = np.full(size, -np.inf)  # by their pulls: the total of the arms taken so far
    together[0] = 0.0
    wider = np.empty(size)
    stretches = np.empty((size // _SHORTEST_GAP + 2, 2), np.int64)
    stretch_count = _list_stretches(together[:1], price, -slack, stretches)
    top = 0.0
    for _ in range(arms - 1):  # the arm with most numbers comes last, where they cost nothing
        arm = _fewest(counts)
        reach = min(size, stretches[max(stretch_count - 1, 0), 1] + numbers[arm, counts[arm] - 1])
        for t in range(unsigned(reach)):
            wider[t] = -np.inf
        for place in range(counts[arm]):
            m = signed(numbers[arm, place])
            for stretch in range(stretch_count):
                first = stretches[stretch, 0]
                stop = min(stretches[stretch, 1], size - m)
                if first < stop:
                    _raise(wider[first + m :], together[first:stop], totals[arm, m])
        together, wider = wider, together
        top += tops[arm]
        stretch_count = _list_stretches(together[:reach], price, top - slack, stretches)
        counts[arm] = size + 1

    last = totals[_fewest(counts)]
    best = -np.inf
    for stretch in range(stretch_count):
        for t in range(stretches[stretch, 0], stretches[stretch, 1]):
            best = max(best, together[t] + last[size - 1 - t])
    return best


@inline
def _list_numbers(
    totals: np.ndarray, price: float, least: float, rounding: float, out: np.ndarray
) -> int:
    """The numbers of pulls that leave `least` after the price, and give more than fewer do."""
    count = 0
    highest = -np.inf
    for m in range(totals.size):
        total = totals[unsigned(m)]
        if total - price * m >= least and total > highest + rounding:
            highest = total
            out[unsigned(count)] = m
            count += 1
    return count


@subroutine
def _list_stretches(totals: np.ndarray, price: float, least: float, out: np.ndarray) -> int:
    """Ranges [first, stop) that cover the numbers of pulls that leave `least` after the price."""
    count = 0
    for t in range(totals.size):
        if totals[unsigned(t)] - price * t >= least:
            if count == 0 or t >= out[count - 1, 1] + _SHORTEST_GAP:
                out[count, 0] = t
                count += 1
            out[count - 1, 1] = t + 1
    return count


@inline
def _fewest(counts: np.ndarray) -> int:
    found = 0
    for arm in range(counts.size):
        if counts[arm] < counts[found]:
            found = arm
    return found


@inline
def _raise(best: np.ndarray, others: np.ndarray, own: float) -> None:
    for t in range(unsigned(others.size)):
        total = others[t] + own
        best[t] = total if total > best[t] else best[t]
