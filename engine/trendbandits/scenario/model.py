"""The scenario itself. Its fields and their defaults are the stored format."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from trendbandits.model.environment import checked_means
from trendbandits.model.problem import Problem
from trendbandits.model.trend import AnyTrend
from trendbandits.model.validation import Amount, RunCount, Seed
from trendbandits.runtime import limits
from trendbandits.scenario import encoding
from trendbandits.scenario.advice import AdviceView
from trendbandits.scenario.errors import ErrorView
from trendbandits.scenario.index import IndexView, moved_out_of_errors
from trendbandits.scenario.lab import Lab
from trendbandits.scenario.measured import MeasuredPayouts
from trendbandits.scenario.names import PolicyName
from trendbandits.scenario.play import Play
from trendbandits.scenario.settings import Settings
from trendbandits.scenario.spread import SpreadView
from trendbandits.scenario.sweep import Sweep

VERSION = 3
LOCAL_DASHBOARD = "http://localhost:5006/"
TabName = Annotated[str, Field(pattern=r"^[a-z][a-z-]{0,29}$")]  # the dashboard has the list
_ONE_AN_ARM = Field(max_length=limits.MAX_ARMS, fail_fast=True)


class Scenario(Settings):
    """A problem with all the settings that the dashboard, a file or a link keeps beside it.

    Give the arguments by name. Only `problem` is needed.

    - `name` and `note` are a title and a description.
    - `policies` are names of built-in policies, with any settings.
    - `means`, `true_trends`, `method`, `runs`, `seed` and `backend` are as for `evaluate`, but
      `true_trends` needs one trend for each arm.
    - `tab` is the dashboard's tab that opens. `errors`, `index`, `lab`, `play`, `advice` and
      `sweep` hold the settings of those tabs.
    - `spread` says whether the Regret tab shows how single runs vary. In batches, `shares_of` names
      the policy whose shares it draws. `pin` is another scenario that it draws for comparison.
    - `measured` holds payouts from a file, which the designer draws behind the trend.
    - `version` is the number of the stored format. Older formats are brought up to date.

    A scenario is frozen, and `replace` makes a changed copy. `link` gives its address in the
    dashboard, `run` evaluates it, and `save_scenario` writes it to a file.

    >>> import trendbandits as tb
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> scenario = tb.Scenario(problem=problem, means=(0.4, 0.6))
    >>> scenario.replace(policies=["ucb1:c=1", "thompson"]).policies
    ('ucb1:c=1', 'thompson')
    """

    version: Literal[3] = 3
    name: Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH)] = "Untitled"
    note: Annotated[str, Field(max_length=1000)] = ""
    problem: Problem
    means: Annotated[tuple[Amount, ...], _ONE_AN_ARM] | None = None  # None: drawn from the priors
    true_trends: Annotated[tuple[AnyTrend, ...], _ONE_AN_ARM] | None = None  # None: as assumed
    policies: Annotated[tuple[PolicyName, ...], Field(fail_fast=True)] = ("optimal", "fh-gittins")
    method: Literal["auto", "exact", "simulate"] = "auto"
    runs: RunCount = 1000
    seed: Seed = 0
    backend: Literal["auto", "cpu", "gpu"] = "auto"
    tab: TabName = "regret"
    errors: ErrorView = ErrorView()
    index: IndexView = IndexView()
    lab: Lab = Lab()
    play: Play = Play()
    advice: AdviceView = AdviceView()
    sweep: Sweep = Sweep()
    spread: SpreadView = SpreadView()
    # In batches: whose shares the regret tab draws. None: the first policy's.
    shares_of: Literal["totals"] | PolicyName | None = None
    measured: Annotated[tuple[MeasuredPayouts, ...], _ONE_AN_ARM] = ()
    pin: "Scenario | None" = None  # what the dashboard compares this one with

    def link(self, dashboard: str = LOCAL_DASHBOARD) -> str:
        """The address that opens this scenario in the dashboard at `dashboard`."""
        page = dashboard.partition("#")[0].partition("?")[0]
        return f"{page}#{encoding.to_fragment(self)}"

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, fields: Any) -> Any:
        """The defaults of the fields that each version has added say what the older ones meant."""
        if isinstance(fields, dict) and fields.get("version") in range(1, VERSION):
            return {**fields, "version": VERSION}
        return fields

    @model_validator(mode="before")
    @classmethod
    def _with_the_index_on_its_tab(cls, fields: Any) -> Any:
        return moved_out_of_errors(fields) if isinstance(fields, dict) else fields

    @field_validator("pin", mode="before")
    @classmethod
    def _one_pin(cls, pin: Any) -> Any:
        inner = pin.get("pin") if isinstance(pin, dict) else getattr(pin, "pin", None)
        if inner:
            raise ValueError("a pinned scenario cannot have a pin of its own")
        return pin

    @field_validator("policies")
    @classmethod
    def _each_once(cls, policies: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(policies)) < len(policies):
            raise ValueError("one is listed twice")
        return policies

    @model_validator(mode="after")
    def _one_for_each_arm(self) -> Self:
        arms = len(self.problem.arms)
        for name, values in (("means", self.means), ("true_trends", self.true_trends)):
            if values is not None and len(values) != arms:
                raise ValueError(f"{name}: give one for each of the {arms} arms")
        checked_means(self.problem, self.means)
        try:
            self.problem.check(self.true_trends or ())
        except ValueError as error:
            raise ValueError(f"true_trends: {error}") from None
        return self
