"""The lab in words: its strategies, and what happens in one round."""

import numpy as np

from trendbandits.gaussian.densities import Duel
from trendbandits.gaussian.estimators import Estimates
from trendbandits.gaussian.exact import Curve
from trendbandits.gaussian.strategies import Strategy
from trendbandits.model.rounding import only_rounding
from trendbandits.plots import looks
from trendbandits.plots.lab import ESTIMATOR_TITLES
from trendbandits.scenario.lab import Lab

HELP: dict[Strategy, str] = {
    "best-only": "Samples nothing but the arm with the highest true mean.",
    "one-arm": "Samples nothing but the arm that you choose.",
    "round-robin": "Samples each arm in turn.",
    "optik": "Samples whichever arm raises the next μ_g most. With two arms this is the paper's "
    "optiK2, and no schedule does better.",
    "greedy": "Always samples the arm with the highest sample mean so far.",
    "epsilon-greedy": "Samples a random arm with chance ε, and otherwise the leader.",
    "epsilon-decreasing": "Explores always at first, and then with a chance that falls as 1/t.",
    "estimated-optik": "optiK on the sample means and standard deviations. It first takes two "
    "samples of every arm.",
}


def explain(lab: Lab, duel: Duel, curve: Curve) -> str:
    """Where the best arm stands against its rivals, and what the next sample does."""
    best = lab.gaussians().means.max()
    error = 1e-6 * np.ptp(duel.x)  # of the rival's mean
    rival = duel.rival_mean if abs(duel.rival_mean) > error else 0
    words = (
        f"The best rival averages {rival:.3g} with a standard deviation of {duel.rival_sd:.3g}, "
    )
    if rival > best + error:
        words += f"above the best mean of {best:.3g}: the best arm needs luck."
    else:
        words += f"against the best mean of {best:.3g}."
    if lab.round == lab.rounds:
        return words
    if lab.round > 0:
        words += f" μ_g began at {curve.gain[0]:.3g} and is now {curve.gain[lab.round]:.3g}."
    return f"{words} {_next_sample(lab, curve)}"


def _next_sample(lab: Lab, curve: Curve) -> str:
    now = lab.round
    sampled = int((curve.counts[now + 1] - curve.counts[now]).argmax())
    change = curve.gain[now + 1] - curve.gain[now]
    if now + 1 in curve.falls:
        effect = f"lowers μ_g by {-change:.2g}"
    elif change > 0 and not only_rounding(change, np.ptp(lab.gaussians().means)):
        effect = f"raises μ_g by {change:.2g}"
    else:
        effect = "hardly moves μ_g"
    return f"The next sample, of {looks.arm_name(sampled).lower()}, {effect}."


def judge(found: Estimates, curve: Curve) -> str:
    """How far the estimators lie from the truth after the last round."""
    truth = curve.gain[-1]
    ends = []
    for name, title in ESTIMATOR_TITLES.items():
        if np.isfinite(mean := found.means[name][-1]):
            ends.append(f"{title.lower()} {mean:.3g} ± {found.sds[name][-1]:.2g}")
    words = f"At the end μ_g is {truth:.3g}. The samples say: {', '.join(ends)}."
    if len(ends) < len(ESTIMATOR_TITLES):
        words += " The other estimators need two samples of every arm: "
        words += "follow Round-robin, or raise Samples."
    return words
