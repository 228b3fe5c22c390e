"""The lab's side panel: the table of arms, and which curves to draw."""

from functools import partial
from typing import Any

from trendbandits.gaussian.strategies import ORACLES, PLAYERS, Strategy
from trendbandits.model.environment import Environment
from trendbandits.plots.lab import COLORS, strategy_title
from trendbandits.scenario.lab import MAX_LAB_ARMS, MAX_LAB_ROUNDS, GaussianArm, Lab
from trendbandits.scenario.presets.greedy_gain import CASES
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.state import Store
from trendbandits_app.views.lab import words

CASE_NUMBERS = range(1, 7)  # of each of the paper's tables
_COLUMNS = {
    "mean": ("Mean", "The arm's true mean μ. The players do not know it."),
    "sd": ("σ", "The standard deviation of one sample. 0 means no noise."),
    "samples": ("Samples", "How often the arm has been sampled before round 1."),
}
_STYLE = """
:host(.scrolls) .form { padding: 4px 4px 8px 0; }
.section:first-child { border: 0; padding-top: 0; }
.arm > .items { display: grid; grid-template-columns: 4.5em 1fr 1fr 1fr 1.8em; gap: 0 6px; }
.arm .number { display: contents; }
.arm .number > input { width: 100%; min-width: 0; min-height: 28px; text-align: right; }
.arm .number > .refusal { order: 1; grid-column: 1 / -1; }
.arm .muted { text-align: right; padding-right: 8px; }
.name > p::before { content: "● "; color: var(--tone); }
.name > p { white-space: nowrap; }
.case > button { flex: 1; padding: 3px 10px; text-align: left; white-space: normal; }
"""


class LabControls:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.form = Form(store, css_classes=["scrolls"], stylesheets=[_STYLE])

    @property
    def lab(self) -> Lab:
        return self.store.scenario.lab

    def setter(self, field: str) -> ui.Handler:
        return lambda value: self.store.update(lab=self.lab.replace(**{field: value}))

    def open_case(self, table: int, case: int) -> None:
        preset = CASES[table, case]
        lab = self.lab.with_case(table, case)
        self.store.open(self.store.whole.replace(name=preset.name, note=preset.note, lab=lab))

    def show(self) -> None:
        lab = self.lab
        horizon = ui.slider(
            "Horizon",
            lab.rounds,
            self._set_rounds,
            low=10,
            high=MAX_LAB_ROUNDS,
            step=10,
            style="short",
            help="Each round takes one more sample of one arm.",
        )
        self.form.show(
            [
                self._cases(lab.table) if lab.table else self._arms(),
                horizon,
                ui.section("Oracles: know the arms, exact", self._oracles()),
                ui.section("Players: see only samples, simulated", self._players()),
            ]
        )

    def _cases(self, table: int) -> ui.FormItem:
        buttons = []
        for case in CASE_NUMBERS:
            arms = CASES[table, case].lab.arms
            means = ", ".join(f"{arm.mean:g}" for arm in arms)
            sds = ", ".join(f"{arm.sd:g}" for arm in arms)
            detail = f"μ = {means};  σ = {sds}"
            open_it = partial(self.open_case, table, case)
            buttons.append(ui.button(f"Case {case}", open_it, detail=detail, style="case"))
        return ui.section("Open a case", buttons)

    def _arms(self) -> ui.FormItem:
        count = len(self.lab.arms)
        titles = [
            ui.text(field, label, help=about, style="muted")
            for field, (label, about) in _COLUMNS.items()
        ]
        head = ui.row("head", [ui.text("corner", ""), *titles], style="arm")
        rows = [self._arm(arm) for arm in range(count)]
        add = ui.button("Add an arm", self._add, disabled=count == MAX_LAB_ARMS)
        buttons = ui.row("more arms", [add, self._offer_of_the_design()])
        return ui.section("Gaussian arms", [head, *rows, buttons])

    def _offer_of_the_design(self) -> ui.FormItem | None:
        scenario = self.store.scenario
        if not scenario.problem.is_gaussian:
            return None
        about = "Their means and noises, without the trend. Means that are not fixed are drawn."
        return ui.button("Take the designer's", self._take_the_design, help=about)

    def _take_the_design(self) -> None:
        scenario = self.store.scenario
        if not 2 <= len(scenario.problem.arms) <= MAX_LAB_ARMS:
            raise ValueError(f"the lab takes 2 to {MAX_LAB_ARMS} arms")
        environment = Environment.of(scenario.problem, scenario.means)
        means = environment.means_of_runs(runs=1, seed=scenario.seed)[0]
        self.form.forget_refusals()
        self.store.update(lab=self.lab.with_arms_of(scenario.problem, means.tolist()))

    def _arm(self, arm: int) -> ui.FormItem:
        name = theme.arm_name(arm)
        cells = [ui.text(name, name, color=theme.arm_color(arm), style="name")]
        for field, (label, _) in _COLUMNS.items():
            value = getattr(self.lab.arms[arm], field)
            edit = partial(self._edit, arm, field)
            cells.append(ui.number(f"{name} {label}", value, edit, style="bare"))
        remove = ui.button(
            "×",
            partial(self._remove, arm),
            key=f"remove {arm}",
            help=f"Remove {name.lower()}",
            style="quiet",
            disabled=len(self.lab.arms) == 2,
        )
        return ui.row(name, [*cells, remove], style="arm")

    def _oracles(self) -> ui.Children:
        lab = self.lab
        yield self._chips("oracles", ORACLES)
        if "one-arm" in lab.strategies:
            names = {arm: theme.arm_name(arm) for arm in range(len(lab.arms))}
            yield ui.select("Sample only", lab.one_arm, self.setter("one_arm"), names)

    def _players(self) -> ui.Children:
        lab = self.lab
        yield self._chips("players", PLAYERS)
        if "epsilon-greedy" in lab.strategies:
            yield ui.slider(
                "ε",
                lab.epsilon,
                self.setter("epsilon"),
                low=0,
                high=1,
                step=0.01,
                style="short",
                help="ε-greedy's chance of sampling a random arm.",
            )
        if "epsilon-decreasing" in lab.strategies:
            yield ui.slider(
                "c",
                lab.epsilon_scale,
                self.setter("epsilon_scale"),
                low=0,
                high=200,
                step=1,
                style="short",
                help="In round t, ε-decreasing samples a random arm with chance min(1, c/t).",
            )
        if lab.estimators or any(name in PLAYERS for name in lab.strategies):
            runs = ui.number("Runs", lab.runs, self.setter("runs"), help="Games to average over.")
            seed = ui.number(
                "Seed",
                self.store.scenario.seed,
                lambda seed: self.store.update(seed=seed),
                help="The same seed gives the same curves.",
            )
            yield ui.row("draws", [runs, seed], style="even")

    def _chips(self, key: str, names: tuple[Strategy, ...]) -> ui.FormItem:
        chips = [
            ui.switch(
                strategy_title(name, self.lab),
                name in self.lab.strategies,
                partial(self._choose, name),
                key=name,
                style="chip",
                color=COLORS[name],
                help=words.HELP[name],
            )
            for name in names
        ]
        return ui.row(key, chips, style="chips")

    def _choose(self, name: Strategy, chosen: bool) -> None:
        others = [other for other in self.lab.strategies if other != name]
        self.store.update(lab=self.lab.replace(strategies=[*others, name] if chosen else others))

    def _set_rounds(self, rounds: Any) -> None:
        lab = self.lab.replace(rounds=rounds, round=0)  # which checks the number of rounds
        self.store.update(lab=lab.replace(round=min(self.lab.round, lab.rounds)))

    def _edit(self, arm: int, field: str, value: Any) -> None:
        arms = list(self.lab.arms)
        arms[arm] = arms[arm].replace(**{field: value})
        self.store.update(lab=self.lab.with_arms(arms))

    def _add(self) -> None:
        worst = min(self.lab.arms, key=lambda arm: arm.mean)
        arms = [*self.lab.arms, GaussianArm(mean=worst.mean, sd=worst.sd)]
        self.store.update(lab=self.lab.with_arms(arms))

    def _remove(self, arm: int) -> None:
        lab = self.lab
        self.form.forget_refusals()  # the rows below move up
        if lab.one_arm > arm:
            lab = lab.replace(one_arm=lab.one_arm - 1)
        self.store.update(lab=lab.with_arms(lab.arms[:arm] + lab.arms[arm + 1 :]))
