"""The designer: a trend to drag, above the controls for everything else."""

from functools import partial

from trendbandits.model.problem import law_of
from trendbandits.model.trend import Trend
from trendbandits.plots.arms import trend_color, trend_draft
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form, refusal
from trendbandits_app.state import EditedTrend, Store
from trendbandits_app.views.designer import arms, batches, edits, scaling
from trendbandits_app.views.designer.canvas import Canvas
from trendbandits_app.views.designer.handles import Handles, dropped, handles
from trendbandits_app.views.designer.measured import PayoutFile, Target
from trendbandits_app.views.designer.trend import trend_controls
from trendbandits_app.views.upload import STYLE

_ROLES = {False: "Assumed trend", True: "True trend"}
_SEGMENT_LETTERS = 24  # more do not fit side by side
_HELP = {
    "Trend of": "Whose trend the plot's points and the sliders change.",
    "Edit": "The policies plan with the assumed trend. The true trend is the one that pays.",
    "Wrong": "Let the trend that pays differ from the one that the policies assume.",
}


class Designer:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.canvas = Canvas(store, self._use_points, self._refuse_points)
        self.form = Form(
            store, css_classes=["scrolls"], sizing_mode="stretch_both", stylesheets=[STYLE]
        )
        self.measured = PayoutFile(store, self._target, self.redraw)
        self.panels = [self.canvas.screen, self.form]
        self._opened: Scenario | None = None
        self._shared_prior = True
        self._refused_points: ValueError | None = None
        self._drawn: object = None  # all that the plot on show depends on

    @property
    def edited(self) -> EditedTrend:
        """The trend that the user chose to edit or, while the scenario lacks it, the nearest."""
        scenario = self.store.scenario
        arm, true = self.store.edited
        if arm is not None:
            arm = min(arm, len(scenario.problem.arms) - 1)
        return EditedTrend(arm, true and scenario.true_trends is not None)

    def show(self, scenario: Scenario) -> None:
        if self.store.dragging:  # the controls wait for the release
            self._draw_plot()
            return
        if self._opened is not self.store.opened:
            self._opened = self.store.opened
            self._shared_prior = True
            self.measured.forget()
        if len({law_of(arm) for arm in scenario.problem.arms}) > 1:
            self._shared_prior = False
        self._refused_points = None
        self.redraw()

    def redraw(self) -> None:
        self._draw_plot()
        store = self.store
        scenario = store.scenario
        trend = self._edited_trend()
        if self._would_merge_trends():
            shaping = self._offer_to_merge(trend)
        else:
            shaping = trend_controls(trend, scenario.problem, self._use)
        has_method = scenario.tab in ("regret", "sweep")
        has_means = has_method or (scenario.tab == "play" and scenario.play.means == "shuffled")
        self.form.show(
            [
                *self._why_the_points_were_refused(),
                None if scenario.problem.is_gaussian else scaling.switch(store),
                *self._choice_of_trend(scenario),
                *shaping,
                *self.measured.controls(trend),
                ui.row("sources", [self._wrong_trend_switch(scenario), self.measured.upload()]),
                arms.arm_controls(store, has_means),
                batches.batch_controls(store),
                arms.prior_controls(store, self._shared_prior, self._share_prior),
                arms.name_controls(store),
                arms.method_controls(store) if has_method else None,
            ]
        )

    def _draw_plot(self) -> None:
        scenario = self.store.scenario
        problem = scenario.problem
        arm, true = self.edited
        marks = self.measured.marks()
        pinned = self.store.pinned if scenario.tab == "regret" else None
        drawn = problem, scenario.true_trends, pinned, arm, true, marks, self.store.dragging
        if drawn == self._drawn:
            return
        self._drawn = drawn
        dotted = edits.paying(pinned) if pinned else None
        draft = trend_draft(problem, scenario.true_trends, pinned=dotted, measured=marks, arm=arm)
        points = (
            () if self._would_merge_trends() else handles(self._edited_trend(), problem.horizon)
        )
        color = trend_color(edits.trends(scenario, true), arm, true)
        self.canvas.show(draft, points, color, problem.horizon)

    def _edited_trend(self) -> Trend:
        arm, true = self.edited
        return edits.trends(self.store.scenario, true)[arm or 0]

    def _target(self) -> Target:
        return Target(self.edited.arm, self.edited.true)

    def _would_merge_trends(self) -> bool:
        """Whether an edit would replace several different trends with one."""
        arm, true = self.edited
        return arm is None and len(set(edits.trends(self.store.scenario, true))) > 1

    def _why_the_points_were_refused(self) -> list[ui.FormItem]:
        error = self._refused_points
        if error is None:
            return []
        why = ui.text("drag", refusal(error), style="error", role="alert")
        return [why, error.remedy] if isinstance(error, ui.RefusalWithRemedy) else [why]

    def _choice_of_trend(self, scenario: Scenario) -> list[ui.FormItem]:
        arm, true = self.edited
        whose: dict[int | None, str] = {None: "All arms"}
        whose.update(enumerate(scenario.problem.names))
        side_by_side = len(whose) <= 4 and len("".join(whose.values())) <= _SEGMENT_LETTERS
        style = "segments" if side_by_side else ""
        choices = [
            ui.select("Trend of", arm, self._edit_arm, whose, style=style, help=_HELP["Trend of"])
        ]
        if scenario.true_trends:
            choices.append(
                ui.select(
                    "Edit", true, self._edit_role, _ROLES, style="segments", help=_HELP["Edit"]
                )
            )
        return choices

    def _offer_to_merge(self, first: Trend) -> list[ui.FormItem]:
        words = "The arms have different trends. Choose one arm, or first make them alike."
        label = f"Give all the trend of {self.store.scenario.problem.names[0]}"
        return [
            ui.text("unlike", words, style="warning"),
            ui.button(label, partial(self._use, first), key="make alike", style="wraps"),
        ]

    def _wrong_trend_switch(self, scenario: Scenario) -> ui.FormItem:
        misled = scenario.true_trends is not None
        label = "What if the trend is wrong?"
        return ui.switch(label, misled, self._mislead, style="grow", help=_HELP["Wrong"])

    def _edit_arm(self, arm: int | None) -> None:
        self._edit(self.store.edited._replace(arm=arm))

    def _edit_role(self, true: bool) -> None:
        self._edit(self.store.edited._replace(true=true))

    def _edit(self, edited: EditedTrend) -> None:
        self.store.edit_trend(edited)
        self._refused_points = None
        self.form.forget_refusals()
        self.redraw()

    def _mislead(self, wanted: bool) -> None:
        store = self.store
        if not wanted:
            store.update(true_trends=None)
            return
        store.edit_trend(store.edited._replace(true=True))
        try:
            store.update(true_trends=edits.last_true_trends(store.scenario, store.past()))
        except ValueError:  # they do not suit the present horizon
            store.update(true_trends=edits.trends(store.scenario))

    def _share_prior(self, shared: bool) -> None:
        self._shared_prior = shared
        if shared:
            self.store.update(**edits.share_prior(self.store.scenario))
        self.redraw()

    def _use(self, trend: Trend) -> None:
        arm, true = self.edited
        scaling.update(self.store, partial(edits.set_trend, trend=trend, arm=arm, true=true))

    def _use_points(self, points: Handles) -> None:
        if not self._would_merge_trends():
            self._use(dropped(self.canvas.points, points, self.store.scenario.problem.horizon))

    def _refuse_points(self, error: ValueError) -> None:
        self._refused_points = error
        self.redraw()
