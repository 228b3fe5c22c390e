"""Links that students hand in, and what each is worth."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from threading import Event, Timer
from typing import Any, NamedTuple

from trendbandits.data import cells
from trendbandits.data.layout import Layout
from trendbandits.data.sheet import open_sheet
from trendbandits.game import costs
from trendbandits.model.validation import describe
from trendbandits.rooms.room import game_of
from trendbandits.runtime.control import Cancelled, Control
from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.run import run

_LINK = re.compile(r"https?:/|[#?]s=")
_LINK_HEADING = re.compile(r"\b(links?|urls?)\b")


class HandedIn(NamedTuple):
    link: str
    beside: dict[str, str]  # the other cells of its row, by heading


def read_links(path: Path, column: str | None = None) -> list[HandedIn]:
    """From a table, or a list with one link a line. Unless named, the column is found by them."""
    sheet = open_sheet(path)
    linked = [[k for k, cell in enumerate(row.cells) if _LINK.search(cell)] for row in sheet.top]
    if not any(linked):
        raise ValueError(f"{path}: holds no links to the dashboard")
    above = sheet.top[: next(k for k, found in enumerate(linked) if found)]
    # The rows between the headings and the first link are of students who handed in none.
    headings = [
        k
        for k, row in enumerate(above)
        if any(_LINK_HEADING.search(cells.heading(cell)) for cell in row.cells)
        and row.filled >= min(2, sheet.width)
    ] or sorted(range(len(above)), key=lambda k: -above[k].filled)
    layout = Layout.below(sheet, headings[0] if headings else 0, headed=bool(headings))
    if column is not None:
        chosen = layout.find(column)
    else:
        counts = [sum(k in found for found in linked) for k in range(sheet.width)]
        chosen = counts.index(max(counts))
        if sorted([0, *counts])[-2] * 2 > max(counts):
            raise ValueError(f"{path}: several columns hold links. {layout.listed()}; use --column")
    names = [
        name if layout.names.count(name) == 1 else f"{name} {k}"
        for k, name in enumerate(layout.names, 1)
    ]
    rows = (
        dict(zip(names, map(cells.tidy, row), strict=False))
        for piece in layout.pieces(sheet, None)
        for row in piece.astype(object).where(piece.notna(), "").to_numpy().tolist()
    )
    return [HandedIn(row.pop(names[chosen]), row) for row in rows if any(row.values())]


def grade(link: str, most_seconds: float = math.inf) -> dict[str, Any]:
    """A row of results by heading. `fault` says why some or all of them are missing."""
    row: dict[str, Any] = {}
    faults, late = [], Event()
    timer = Timer(min(most_seconds, 1e6), late.set)
    timer.start()
    try:
        if not link:
            raise ValueError("no link was handed in")
        scenario = files.from_address(link).scenario
        row |= _design(scenario)
        for part in (_game if scenario.tab == "play" else _results)(scenario, Control(None, late)):
            faults.append(part.pop("fault", ""))
            row |= part
    except Cancelled:
        faults.append(f"stopped after {most_seconds:g} s")
    except ValueError as error:
        faults.append(describe(error))
    finally:
        timer.cancel()
    return {"fault": "; ".join(filter(None, faults)), **row}


def _design(scenario: Scenario) -> dict[str, Any]:
    problem, on_play = scenario.problem, scenario.tab == "play"
    means = None if on_play and scenario.play.means == "drawn" else scenario.means
    return {
        "kind": "game" if on_play else "scenario",
        "scenario": scenario.name,
        "arms": len(problem.arms),
        "horizon": problem.horizon,
        "trends": " / ".join(dict.fromkeys(arm.trend.title for arm in problem.arms)),
        "means": " / ".join(f"{mean:g}" for mean in means or ()) or "drawn",
    }


def _game(scenario: Scenario, control: Control) -> Iterator[dict[str, Any]]:
    game = game_of(scenario, scenario.play.seed, scenario.play.moves)
    yield {"seed": game.seed, "rounds": len(game.moves), "score": game.score}
    if game.remaining:
        yield {"fault": f"unfinished: {len(game.moves):,} of {game.assumed.horizon:,} rounds"}
    if game.moves:
        yield {"cost_in_hindsight": float(costs.in_hindsight(game, control).sum())}
        yield {"cost_as_known": float(costs.as_known(game, control).sum())}


def _results(scenario: Scenario, control: Control) -> Iterator[dict[str, Any]]:
    """A policy that is out of reach is named, and the others still run."""
    regrets = {}
    if not scenario.policies:
        raise ValueError("policies: none is chosen")
    for name in scenario.policies:
        try:
            last = run(scenario, [name], cancel=control.cancel).isel(policy=0, round=-1)
        except ValueError as error:
            yield {"fault": f"{name}: {error}"}
            continue
        regrets[name] = last["regret"].item()
        yield {"least_regret": min(regrets, key=lambda each: float(f"{regrets[each]:.9g}"))}
        yield {f"regret_{name}": regrets[name]}
        if last["method"].item() != "exact":
            yield {f"regret_se_{name}": last["regret_se"].item()}
