"""The regret tab's choice of whose shares by batch are drawn."""

from trendbandits import policies
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.regret.ranking import ByPolicy

_TOTALS = "totals"
_HELP = "One policy's share for each arm, batch by batch, or every policy's pulls in all."


def shown_policy(scenario: Scenario, current: ByPolicy) -> str | None:
    """None if the pulls are drawn in all, as they are without batches."""
    if not scenario.problem.in_batches or scenario.shares_of == _TOTALS:
        return None
    if scenario.shares_of in current:
        return scenario.shares_of
    return next(iter(current), None)


def control(store: Store, current: ByPolicy) -> ui.FormItem | None:
    scenario = store.scenario
    if not scenario.problem.in_batches or scenario.spread.shown or not current:
        return None
    options = {name: f"{policies.find(name, scenario.problem).title}, by batch" for name in current}
    options[_TOTALS] = "Every policy, in all"
    chosen = shown_policy(scenario, current) or _TOTALS
    select = ui.select(
        "Pulls of", chosen, lambda name: store.update(shares_of=name), options, help=_HELP
    )
    return ui.row("shares", [select])
