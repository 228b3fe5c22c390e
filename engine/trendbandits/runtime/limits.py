"""Hard limits on input. Past them a request is refused before any work starts."""

MAX_ARMS = 50
MAX_HORIZON = 200_000
MAX_HORIZON_IN_BATCHES = 10**8
MAX_BATCHES = 10_000  # of a horizon beyond MAX_HORIZON; also the longest delay
MAX_GITTINS_HORIZON = 1_000
MAX_INDEX_ROUNDS = 10_000  # ahead of a single index, whose work is quadratic in them
MAX_DISCOUNT = 0.9999
MAX_CHANCE_PLANNING_HORIZON = 2_000
MAX_COUNT = 10**9  # of an arm's successes, or of its failures
MAX_RUNS = 1_000_000
MAX_SEED = 2**53 - 1  # survives a trip through JavaScript
MAX_PAYOUT = 1e12
MIN_PRIOR = 1e-6
MAX_PRIOR = 1e12
MIN_DEVIATION = 1e-9  # of a Gaussian arm's noise or prior
MAX_NAME_LENGTH = 120
MAX_FORMULA_LENGTH = 200
MAX_FORMULA_WORK = 10**8  # a problem's characters of formula × rounds: a fraction of a second
MAX_DRAWN_POINTS = 200
MAX_SWEEP_POINTS = 2_500
MAX_SCENARIO_BYTES = 20_000_000
MAX_LINKED_BYTES = 2_000_000  # of a link, once it is inflated
MAX_LINK_LENGTH = 16_000


def require_reach(reason: str) -> None:
    """Raise ValueError if there is a reason why the horizon is too long."""
    if reason:
        raise ValueError(f"horizon: {reason}; shorten the horizon")
