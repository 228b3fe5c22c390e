"""Whether a policy, an outcome model, a schedule and a method go together, and if not, why."""

from typing import Literal, NamedTuple

from trendbandits.choosers import ByBestSplits, Chooser
from trendbandits.model.bandit import Bandit
from trendbandits.model.environment import Environment
from trendbandits.policies.base import ChoosesByState, PlaysRuns, Policy, SplitsBatches
from trendbandits.policies.bayesian import OPTIMAL

# Exact curves, simulated curves and games, or a map of errors.
Use = Literal["exact", "simulate", "errors"]


class Refusal(NamedTuple):
    field: str  # the argument to change
    reason: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.field}: {self.reason}; {self.remedy}"


def why_not(policy: Policy, environment: Environment, use: Use) -> Refusal | None:
    """The obstacle to this use of the policy on any machine, or None.

    The environment's bandits carry the outcome model and the schedule. Whether a job fits this
    machine's memory is for `backends.choice` to say.
    """
    has_states = environment.assumed.outcome.has_states
    if not has_states and (refusal := _why_not_with_amounts(policy, use)):
        return refusal
    if environment.assumed.schedule.in_batches:
        return _why_not_in_batches(policy, environment, use)
    if use == "errors" and (reason := _why_no_errors(policy, environment)):
        return Refusal("policy", reason, "examine another policy")
    if reason := policy.out_of_reach(environment.assumed):
        return Refusal("horizon", reason, "shorten the horizon")
    if use == "errors" and (reason := OPTIMAL.out_of_reach(environment.assumed)):
        return Refusal("horizon", reason, "shorten the horizon")
    if use == "exact" and (reason := _why_not_exact(policy, environment)):
        return Refusal("method", reason, "choose 'simulate'")
    if use == "simulate" and not isinstance(policy, PlaysRuns):
        return Refusal("method", f"{policy.title} does not play runs", "choose 'exact'")
    return None


def require(policy: Policy, environment: Environment, use: Use) -> None:
    """Raise the obstacle as a ValueError, if there is one."""
    refusal = why_not(policy, environment, use)
    if refusal is not None:
        raise ValueError(str(refusal))


def _why_not_with_amounts(policy: Policy, use: Use) -> Refusal | None:
    if use == "errors":
        reason = "errors are counted over successes and failures, and Gaussian arms give amounts"
        return Refusal("arms", reason, "change the outcome")
    if policy.needs_states:
        reason = f"{policy.title} plans over successes and failures, and Gaussian arms give amounts"
        return Refusal("policy", reason, "choose another, such as 'planner'")
    if use == "exact":
        return Refusal("method", "exact curves need successes and failures", "choose 'simulate'")
    return None


def _why_not_in_batches(policy: Policy, environment: Environment, use: Use) -> Refusal | None:
    bandit = environment.assumed
    if use == "errors":
        single = "set the batch to 1 and the delay to 0"
        return Refusal("batch", "errors are counted one pull at a time", single)
    if reason := policy.why_not_in_batches(bandit):
        return Refusal("policy", reason, "choose another, such as 'planner'")
    if reason := policy.out_of_reach(bandit):
        return Refusal("horizon", reason, "shorten the horizon")
    if use != "exact":
        return None
    if not isinstance(in_runs(policy, bandit), ByBestSplits):
        return Refusal(
            "method", "in batches only the optimum has exact curves", "choose 'simulate'"
        )
    if reason := _why_no_walk(environment):
        return Refusal("method", reason, "choose 'simulate'")
    return None


def _why_not_exact(policy: Policy, environment: Environment) -> str:
    return _why_no_walk(environment) or policy.why_not_by_state(environment.assumed)


def _why_no_walk(environment: Environment) -> str:
    paying = environment.paying
    if environment.means_are_drawn:
        return paying.outcome.why_no_walk_under_priors(paying.trends)
    return ""


def _why_no_errors(policy: Policy, environment: Environment) -> str:
    """Errors are counted over folded states, so the policy must treat alike arms alike."""
    if reason := policy.why_not_by_state(environment.assumed):
        return reason
    if not by_state(policy, environment.assumed).symmetric:
        return f"{policy.title} does not choose by the state"
    return ""


def by_state(policy: Policy, bandit: Bandit) -> Chooser:
    """The chooser of a policy that `why_not` has passed for exact curves or errors."""
    assert isinstance(policy, ChoosesByState)
    return policy.by_state(bandit)


def in_runs(policy: Policy, bandit: Bandit) -> Chooser:
    """The chooser of a policy that `why_not` has passed for simulation."""
    if bandit.schedule.in_batches:
        assert isinstance(policy, SplitsBatches)
        return policy.in_batches(bandit)
    assert isinstance(policy, PlaysRuns)
    return policy.in_runs(bandit)
