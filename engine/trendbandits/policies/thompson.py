"""Thompson sampling: pull the arm with the highest draw from its posterior."""

from collections.abc import Callable
from functools import partial

import numpy as np

from trendbandits.backends.base import Backend
from trendbandits.kernels.scores import chances_of_highest_draw, split_ties
from trendbandits.model.bandit import Bandit, States
from trendbandits.policies.base import Cost, Player, Policy, Rule
from trendbandits.runtime.control import Control

_MOST_NODES = 120


def _nodes(bandit: Bandit) -> int:
    """With whole priors the chances integrate polynomials, which this many nodes do exactly."""
    return int(bandit.horizon + (bandit.priors.sum(axis=1) - 1).sum()) // 2 + 1


class Thompson(Policy):
    reach = 0.7
    on_gpu = False

    def cost(self, bandit: Bandit) -> Cost:
        return Cost(per_choice=7e-8 * bandit.arms, per_state=7e-8 * bandit.arms)

    def why_not_exact(self, bandit: Bandit) -> str:
        if (bandit.priors % 1).any() or _nodes(bandit) > _MOST_NODES:
            return "Thompson sampling is exact only for small whole priors and short horizons"
        return ""

    def player(self, bandit: Bandit, backend: Backend, control: Control) -> Player:
        from scipy import special

        x, weights = special.roots_sh_legendre(_nodes(bandit))
        pulls, successes = np.tril_indices(bandit.horizon)
        priors = bandit.one_of_each_kind.priors
        alpha = (priors[:, :1] + successes)[..., None]
        beta = (priors[:, 1:] + pulls - successes)[..., None]
        densities = weights * np.exp(
            (alpha - 1) * np.log(x) + (beta - 1) * np.log1p(-x) - special.betaln(alpha, beta)
        )
        cdfs, kinds = special.betainc(alpha, beta, x), np.array(bandit.kinds)

        def rule(states: States) -> np.ndarray:
            return chances_of_highest_draw(densities, cdfs, kinds, states.pulls, states.successes)

        return lambda _: rule

    def simulated(
        self, bandit: Bandit, backend: Backend, control: Control, seed: int
    ) -> Callable[[int], Player]:
        def rule_of(first_run: int, round_: int) -> Rule:
            generator = np.random.default_rng((seed, first_run, round_))
            return lambda states: split_ties(
                generator.beta(
                    bandit.priors[:, 0] + states.successes,
                    bandit.priors[:, 1] + (states.pulls - states.successes),
                )
            )

        return lambda first_run: partial(rule_of, first_run)


THOMPSON = Thompson(
    "thompson",
    "Thompson sampling",
    "Draws a mean from each arm's posterior and pulls the highest. It ignores the trend.",
)
