"""The choice behind μ_g: the arm with the best observed rate, with ties shared evenly."""

from trendbandits.kernels.jit import inline
from trendbandits.kernels.tolerances import lowest_tied

NO_EVIDENCE = -1e300  # in place of a rate, and below any
NO_ARM_YET = -2e300  # the best rate before any arm is compared


@inline
def observed_rate(total: float, evidence: float) -> float:
    return total / evidence if evidence > 0 else NO_EVIDENCE


@inline
def compare(
    best: float, sum_of_means: float, tied: float, rate: float, mean: float
) -> tuple[float, float, float]:
    """Take in one more arm, with its `rate` and true `mean`.

    Returns the best rate so far, and the sum of the means and the number of the arms that tie for
    it. Start from (NO_ARM_YET, 0, 0). No branch is taken, so that a loop over runs is vectorised.
    """
    best_stays = lowest_tied(rate) <= best
    arm_joins = rate >= lowest_tied(best)
    new_best = best if best_stays else rate
    new_sum = (sum_of_means if best_stays else 0.0) + (mean if arm_joins else 0.0)
    new_tied = (tied if best_stays else 0.0) + (1.0 if arm_joins else 0.0)
    return new_best, new_sum, new_tied
