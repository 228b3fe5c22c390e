"""Every built-in policy. One listed here appears in the dashboard, the commands and the files."""

from trendbandits.policies.base import Policy
from trendbandits.policies.bayesian import BLIND_GITTINS, FH_GITTINS, OPTIMAL
from trendbandits.policies.classic import CLASSIC
from trendbandits.policies.planning import PLANNING_GITTINS
from trendbandits.policies.scoring import IndexPolicy, ScoreFunction
from trendbandits.policies.thompson import THOMPSON

POLICIES: dict[str, Policy] = {
    policy.name: policy
    for policy in (OPTIMAL, FH_GITTINS, PLANNING_GITTINS, *CLASSIC, THOMPSON, BLIND_GITTINS)
}


def find(policy: str | ScoreFunction) -> Policy:
    """A built-in policy by its name, or a user's score function under the function's name."""
    if callable(policy):
        name = getattr(policy, "__name__", "custom")
        return IndexPolicy(name, name, "", policy)
    if not isinstance(policy, str) or policy not in POLICIES:
        raise ValueError(f"policies: {policy!r} is unknown; choose from {', '.join(POLICIES)}")
    return POLICIES[policy]
