"""Which columns of a log hold what: as the user says, or else where it is beyond doubt."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from trendbandits.data import cells
from trendbandits.data.layout import Layout, counts_up, locate
from trendbandits.data.sheet import Row, Sheet
from trendbandits.runtime import limits
from trendbandits.words import listing

ROLES = ("arm", "outcome", "count", "successes", "failures", "exposure")

# Headings by rank. Two columns of the highest rank that occurs leave a doubt.
_KNOWN = {
    "arm": ("arm", "arm name", "arm id", "variant", "option|action|choice|treatment", "group"),
    "outcome": ("outcome", "result|success|converted|clicked|click|won", "y|reward"),
    "successes": ("successes|wins|conversions|clicks",),
    "failures": ("failures|losses",),
    "count": ("count|frequency|freq", "pulls|trials|visitors|impressions"),
}
_MIGHT_COUNT = re.compile(r"n|num(ber)?( .*)?|.*counts?|total|weight|times|users|views|rows")
_NEVER_COUNTS = re.compile(
    r"(.* )?(id|index|round|payout|reward|revenue|price|time|timestamp|date|day|year|age"
    r"|user|player|visitor|customer|session)"
)


def suggest(sheet: Sheet, named: Mapping[str, object], headed: bool | None = None) -> Layout:
    """`named` maps roles to headings. The other roles go to the columns that are known for them."""
    wanted = {cells.tidy(name).casefold() for name in named.values()}

    def is_known(row: Row) -> bool:
        if wanted and not any(map(cells.readings, wanted)):
            return wanted <= {cell.casefold() for cell in row.cells}
        return bool(_candidates(row.cells, "arm")) and any(
            _candidates(row.cells, role) for role in ("outcome", "successes")
        )

    layout = locate(sheet, is_known, _is_value, headed)
    chosen = {layout.find(name): role for role, name in named.items()}
    if len(chosen) < len(named):
        raise ValueError("file: one column is given two roles; name a column for each")
    layout = layout.given(chosen)
    body = layout.body(sheet)
    if not body:
        raise ValueError("file: it has headings but no pulls")
    doubts = []
    for role in ("arm", "outcome", "successes", "failures", "count"):
        found = _free_candidates(layout, role, body) if _lacks(layout, role) else []
        if len(found) > 1:
            names = [cells.quoted(layout.names[k]) for k in found]
            doubts.append(f"the {role} could be in {listing(names, 'or')}")
        layout = layout.given(dict.fromkeys(found[:1], role))
    if incomplete(layout):
        plain = not any(layout.headings) and sum(map(any, _columns(body))) == 2
        doubt = incomplete(layout)
        layout = _guessed(layout, body)
        if not plain or incomplete(layout) or _could_be_swapped(layout, body):
            doubts.append(doubt)
    if not named.keys() >= {"arm", "outcome"} and (column := _unclaimed_count(layout, body)):
        doubts.append(f"{cells.quoted(layout.names[column[0]])} might say how often a row occurred")
        layout = layout.given({column[0]: "count"})
    return layout.given({}, doubts[0] if doubts else "")


def incomplete(layout: Layout) -> str:
    """What keeps these roles from being read, if anything."""
    times = Counter(filter(None, layout.roles))
    if twice := [role for role in times if times[role] > 1]:
        return f"only one column can hold the {twice[0]}"
    if times["outcome"] and (times["successes"] or times["failures"]):
        return "give either an outcome for each row, or its successes and failures"
    held = {"arm": times["arm"], "outcome": times["outcome"] + times["successes"]}
    if lacking := [role for role in held if not held[role]]:
        return f"no column is known to hold the {' or the '.join(lacking)}"
    if times["successes"] and not times["failures"] + times["count"]:
        return "the successes need a column of failures, or of the count of pulls"
    return ""


def _is_value(cell: str) -> bool:
    return bool(cells.readings(cell)) or (cells.outcome(cell) is not None)


def _columns(body: Sequence[Row]) -> list[tuple[str, ...]]:
    return list(zip(*(row.cells for row in body), strict=True))


def _candidates(headings: Sequence[str], role: str) -> list[int]:
    names = [*map(cells.heading, headings)]
    by_rank = ([k for k, n in enumerate(names) if re.fullmatch(rank, n)] for rank in _KNOWN[role])
    return next(filter(None, by_rank), [])


def _lacks(layout: Layout, role: str) -> bool:
    rivals = {
        "outcome": ("successes", "failures"),
        "successes": ("outcome",),
        "failures": ("outcome", "count"),
        "count": ("failures",),
    }
    return not {role, *rivals.get(role, ())} & set(layout.roles)


def _free_candidates(layout: Layout, role: str, body: Sequence[Row]) -> list[int]:
    free = ["" if taken else n for n, taken in zip(layout.headings, layout.roles, strict=True)]
    found = _candidates(free, role)
    if role == "count" and "outcome" in layout.roles:  # "pulls" may then be anything
        sure = [k for k in found if re.fullmatch(_KNOWN[role][0], cells.heading(free[k]))]
        return [k for k in sure if not _is_running(layout, body, k)]
    return found


def _is_running(layout: Layout, body: Sequence[Row], column: int) -> bool:
    """Whether the column numbers the rows, or each arm's rows."""
    arms = [tuple(row.cells[k] for k in layout.columns("arm")) for row in body]
    values = cells.whole_numbers(row.cells[column] for row in body)
    if values is None or len(values) < 2:
        return False
    own = [[v for v, a in zip(values, arms, strict=True) if a == arm] for arm in set(arms)]
    return counts_up(values) or all(each[0] <= 1 and counts_up(each) for each in own)


def _guessed(layout: Layout, body: Sequence[Row]) -> Layout:
    """A suggestion from the values: an outcome has two, and an arm has few."""
    kinds = [{c for c in column if not cells.is_missing(c)} for column in _columns(body)]
    free = [k for k, role in enumerate(layout.roles) if not role and kinds[k]]
    if _lacks(layout, "outcome"):
        binary = [k for k in free if all(cells.outcome(cell) is not None for cell in kinds[k])]
        pair = len(free) == 2 and not any(layout.headings)  # its faults are then named by line
        layout = layout.given(dict.fromkeys(free[1:] if pair else binary[-1:], "outcome"))
    few = [k for k in free if not layout.roles[k] and len(kinds[k]) <= limits.MAX_ARMS]
    few.sort(key=lambda k: (len(kinds[k]) < 2, all(map(cells.readings, kinds[k])), len(kinds[k])))
    return layout.given(dict.fromkeys(few[:1] if _lacks(layout, "arm") else (), "arm"))


def _could_be_swapped(layout: Layout, body: Sequence[Row]) -> bool:
    arms = {cells.outcome(row.cells[layout.columns("arm")[0]]) for row in body}
    return None not in arms and False in arms


def _unclaimed_count(layout: Layout, body: Sequence[Row]) -> list[int]:
    """Columns that may turn each row into many pulls, as where no arm and outcome occur twice."""
    if "count" in layout.roles or "outcome" not in layout.roles:
        return []
    used = layout.columns("arm") + layout.columns("outcome")
    summed = len({tuple(row.cells[k] for k in used) for row in body}) == len(body) > 1
    found = []
    for k, column in enumerate(_columns(body)):
        name, values = cells.heading(layout.headings[k]), cells.whole_numbers(filter(None, column))
        suggestive = _MIGHT_COUNT.fullmatch(name) or _candidates([name], "count")
        plausible = suggestive or (summed and name and not _NEVER_COUNTS.fullmatch(name))
        if plausible and not layout.roles[k] and values and max(values) > 1:
            found += [k] * (not _is_running(layout, body, k))
    return found
