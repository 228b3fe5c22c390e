"""The part of a scenario that describes the index tab."""

from typing import Annotated, Any, Self

from pydantic import Field

from trendbandits.model.problem import Problem
from trendbandits.model.validation import Horizon, Payout
from trendbandits.runtime import limits
from trendbandits.scenario.errors import ErrorView
from trendbandits.scenario.settings import Settings
from trendbandits.solver.lookahead import Discount

_Count = Annotated[int, Field(ge=0, le=limits.MAX_HORIZON)]
_ONCE_IN_ERRORS = {"index_arm": "arm", "remaining": "remaining"}


class IndexView(Settings):
    """What the user chose. The problem may have changed since, so read it through `within`."""

    arm: Annotated[int, Field(ge=0, lt=limits.MAX_ARMS)] = 0
    successes: _Count = 0  # of the state that is explained
    failures: _Count = 0
    discounted: bool = False  # then the game has no end, and `remaining` plays no part
    discount: Discount = 0.9
    remaining: Horizon | None = None  # None: all that the state leaves of the horizon
    safe_payout: Payout | None = None  # None: one that suits the arm

    @property
    def pulls(self) -> int:
        return self.successes + self.failures

    def within(self, problem: Problem) -> Self:
        """The nearest choices that exist in the problem."""
        arm = min(self.arm, len(problem.arms) - 1)
        rounds = rounds_explained(problem)
        pulls = min(self.pulls, rounds - 1)
        successes = min(self.successes, pulls)
        if problem.on_chance:
            can_succeed = problem.values_of(problem.arms[arm].trend, pulls=rounds)[:pulls] > 0
            successes = min(successes, int(can_succeed.sum()))
        return self.replace(
            arm=arm,
            successes=successes,
            failures=pulls - successes,
            remaining=min(self.remaining or rounds - pulls, rounds),
        )


def rounds_explained(problem: Problem) -> int:
    """How much of the horizon the tab covers."""
    return min(problem.horizon, limits.MAX_GITTINS_HORIZON)


def moved_out_of_errors(fields: dict[str, Any]) -> dict[str, Any]:
    """A scenario's fields. In versions 1 and 2 the index was a page of the error tab."""
    errors = fields.get("errors")
    if isinstance(errors, ErrorView) and errors.names_the_index:
        errors = dict(errors)
    if not isinstance(errors, dict) or errors.get("page", "errors") not in ("errors", "index"):
        return fields
    errors = dict(errors)
    page = errors.pop("page", "errors")
    moved = {new: errors.pop(old) for old, new in _ONCE_IN_ERRORS.items() if old in errors}
    fields = {**fields, "errors": errors}
    if page == "index":
        moved["remaining"] = moved.get("remaining") or _half_of_the_horizon(fields.get("problem"))
        if fields.get("tab") == "errors":
            fields["tab"] = "index"
    if moved:
        fields["index"] = moved
    return fields


def _half_of_the_horizon(problem: Any) -> int | None:
    """The problem is not yet checked, and may be anything."""
    horizon = getattr(problem, "horizon", None)
    if isinstance(problem, dict):
        horizon = problem.get("horizon")
    return (horizon + 1) // 2 if isinstance(horizon, int) and horizon > 0 else None
