"""The index in words, and as a table."""

import math

import numpy as np

from trendbandits.scenario import index_table
from trendbandits.solver.retirement import IndexGrid
from trendbandits.words import counted
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.index.subject import Subject

ABOUT = (
    "The index is the safe payout at which going on and retiring are equally good. To invest is to "
    "go on at a loss, for what the pull teaches or what the trend pays later."
)
_TIE = 1e-9  # of the index


def headline(subject: Subject, index: float) -> ui.FormItem:
    view = subject.view
    state = "Untried, the arm"
    if view.pulls:
        state = f"With {counted(view.successes, 'success')} in {view.pulls:,}, the arm"
    # The verdicts are about equally long, so that a drag does not shift the plots.
    verdict = "The safe arm beats it: retire."
    if math.isclose(index, subject.price, rel_tol=_TIE):
        verdict = "The safe arm ties: do either."
    elif index > subject.price:
        verdict = "It beats the safe arm: go on."
    lead = f"{state} has the index {index:.4g}."
    return ui.text("headline", verdict, lead=lead, style="title grow")


def remarks(subject: Subject, least_index: float) -> list[str]:
    """What the numbers on show cannot be taken for."""
    said = subject.ahead.doubts(least_index)
    if subject.rounds < subject.problem.horizon:
        said.append(f"This tab covers the first {subject.rounds:,} rounds of the horizon.")
    if subject.problem.in_batches:
        said.append("An index is for one pull at a time, so the batches play no part here.")
    return said


def table(subject: Subject, grid: IndexGrid) -> ui.FormItem:
    """The states in which to retire are muted, and the one that is explained is marked."""
    places = index_table.places_for(grid.indices, digits=3)
    explained = subject.view.successes, subject.view.failures

    def cell(won: int, lost: int, index: float) -> ui.Cell:
        if math.isnan(index):
            return {"text": "–", "style": "retired"}
        styles = ["kept" if index > subject.price else "retired"]
        if (won, lost) == explained:
            styles.append("ringed")
        text = f"{index:.{places}f}" if places <= 5 and index < 1e5 else f"{index:.1e}"
        return {"text": text, "style": " ".join(styles)}

    rows = []
    for won, indices in zip(grid.successes.tolist(), grid.indices, strict=True):
        if np.isfinite(indices).any():
            cells = zip(grid.failures.tolist(), indices.tolist(), strict=True)
            rows.append([f"{won} won", *(cell(won, lost, index) for lost, index in cells)])
    first, *others = grid.failures.tolist()
    return ui.table("Indices", ["", f"{first} lost", *map(str, others)], rows)
