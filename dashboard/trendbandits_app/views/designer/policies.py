"""The choice of policies, and their settings."""

from collections.abc import Iterable, Sequence
from functools import partial

from trendbandits.model.problem import outcome_of
from trendbandits.plots.looks import policy_strokes
from trendbandits.policies import POLICIES, find, with_settings
from trendbandits.policies.base import Policy
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store

_ZERO_IS_USUAL = " (0: the usual)"  # how a setting's label ends if the policy can choose it itself


def chooser(store: Store) -> ui.FormItem:
    """A button that unfolds a chip for each policy, above the settings of those that are chosen."""
    return ui.disclosure("Choose policies", [policy_chips(store)])


def policy_chips(store: Store) -> ui.FormItem:
    names = store.scenario.policies
    chosen = [find(name) for name in names]
    strokes = policy_strokes(names)

    def choose(family: str, wanted: bool) -> None:
        others = [name for name in store.scenario.policies if find(name).family != family]
        _use(store, [*others, family] if wanted else others)

    items = []
    for family in POLICIES:
        policy = find(family, store.scenario.problem)
        shown = [each.name for each in chosen if each.family == family]
        # A chip has the colour of its first curve, or the one that its curve would get.
        stroke = strokes[shown[0]] if shown else policy_strokes(_sorted([*names, family]))[family]
        on = partial(choose, family)
        about = policy.help
        if policy.needs_states and not outcome_of(store.scenario.problem).has_states:
            about = "It plans over successes and failures, so it has no curve for amounts."
        chip = ui.switch(
            policy.title, bool(shown), on, style="chip", color=stroke.color, help=about
        )
        items.append(chip)

    rows = []
    for place, policy in enumerate(chosen):
        if policy.parameters:
            earlier = sum(each.family == policy.family for each in chosen[:place])
            rows.append(_settings(store, policy, earlier, strokes[policy.name].color))
    if rows:
        changed = any(policy.name != policy.family for policy in chosen)
        items.append(ui.section("Settings", rows, open=changed, style="wide"))
    return ui.row("policies", items, style="chips")


def _settings(store: Store, policy: Policy, earlier: int, color: str) -> ui.FormItem:
    """`earlier` counts the settings of the same policy that come before this one."""
    title = POLICIES[policy.family].title
    if earlier:
        title += f" ({earlier + 1})"

    def change(setting: str, value: float | str) -> None:
        if isinstance(value, str):
            raise ValueError("should be a number")
        names = store.scenario.policies
        renamed = with_settings(policy.name, {setting: value})
        if renamed != policy.name and renamed in names:
            raise ValueError("that setting is already shown")
        _use(store, [renamed if name == policy.name else name for name in names])

    def remove() -> None:
        _use(store, [name for name in store.scenario.policies if name != policy.name])

    items = [ui.text(title, title, style="setting", color=color)]
    for each in policy.parameters:
        props = ui.NumberProps(key=f"{title} {each.name}", spoken=f"{each.symbol} of {title}")
        props["help"] = each.label
        if each.label.endswith(_ZERO_IS_USUAL):
            props["zero"] = "auto"
            props["help"] = f"{each.label.removesuffix(_ZERO_IS_USUAL)}. Empty, it is the usual."
        value = int(each.value) if each.whole else each.value
        items.append(ui.number(each.symbol, value, partial(change, each.name), **props))
    if earlier:
        about = f"Remove {title}"
        button = ui.button("×", remove, key=about, help=about, spoken=about, style="quiet")
    else:
        about = f"Compare another setting of {title}"
        add = partial(_add_another, store, policy)
        button = ui.button("+", add, key=about, help=about, spoken=about, style="quiet")
    return ui.row(title, [*items, button])


def _add_another(store: Store, policy: Policy) -> None:
    """Add the policy with its first setting somewhere else in the usual range."""
    setting = policy.parameters[0]
    shown = store.scenario.policies
    low, high = setting.usual
    for share in 0.5, 0.25, 1, 0.75, 0.125, 0:
        value = float(f"{low + share * (high - low):.2g}")
        name = with_settings(policy.name, {setting.name: round(value) if setting.whole else value})
        if name not in shown:
            _use(store, [*shown, name])
            return
    raise ValueError("change one of these settings first")


def _use(store: Store, names: Sequence[str]) -> None:
    store.update(policies=_sorted(names))


def _sorted(names: Iterable[str]) -> list[str]:
    """In the order of the chips."""
    families = list(POLICIES)
    return sorted(names, key=lambda name: families.index(name.partition(":")[0]))
