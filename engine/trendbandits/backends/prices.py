"""The grid of prices from which any device brackets the FH-Gittins indices."""

import numpy as np

from trendbandits.backends.jobs import Bracketing
from trendbandits.choosers import arm_states
from trendbandits.model.bandit import Bandit
from trendbandits.runtime import limits


def out_of_reach(bandit: Bandit) -> str:
    """Why the horizon is too long for a table. Empty if it is not."""
    if bandit.horizon <= limits.MAX_GITTINS_HORIZON:
        return ""
    return f"{Bracketing.name} reaches {limits.MAX_GITTINS_HORIZON:,} rounds"


def table_bytes(bandit: Bandit) -> float:
    """Two float32 bounds for each index. Raises ValueError if the table is out of reach."""
    limits.require_reach(out_of_reach(bandit))
    return 8.0 * arm_states(bandit)


def grid_size(bandit: Bandit) -> int:
    # Settling a comparison costs remaining², so long horizons repay narrower brackets.
    return int(np.clip(3 * bandit.horizon, 64, 1024))


def grid(bandit: Bandit, arm: int) -> np.ndarray:
    """Half of the grid is even. Half follows the rewards, which may span many magnitudes."""
    trend = bandit.trends[arm]
    alpha, beta = bandit.priors[arm]
    top = trend.max() or 1.0
    shares = np.linspace(0, 1, grid_size(bandit) // 2)
    pulls = np.arange(bandit.horizon)[:, None]
    rewards = trend[:, None] * (alpha + pulls * np.linspace(0, 1, 33)) / (alpha + beta + pulls)
    typical = np.quantile(np.append(rewards[rewards > 0], top), shares)
    # Few digits, so that no two prices are close enough for rounding to reorder their advantages.
    fraction, exponent = np.frexp(np.concatenate([typical, top * shares]))
    prices = np.ldexp(np.round(fraction * 2**14) / 2**14, exponent)
    return np.append(np.unique(prices), top * np.array([1.01, 1.02, 1.03]))
