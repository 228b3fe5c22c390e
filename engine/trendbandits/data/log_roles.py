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
_MIGHT_COUNT = re.compile(
    rf"n|num(ber)?( .*)?|.* count|counts|total|weight|times|users|views|rows|{_KNOWN['count'][1]}"
)
_NEVER_COUNTS = re.compile(
    r"(.* )?(id|index|round|payout|reward|revenue|price|time|timestamp|date|day|year|age"
    r"|user|player|visitor|customer|session)"
)


def suggest(sheet: Sheet, named: Mapping[str, object], headed: bool | None = None) -> Layout:
    """`named` maps roles to headings, or to "" for no column. Known headings take the others."""
    unused = {role for role, name in named.items() if name == ""}
    named = {role: name for role, name in named.items() if role not in unused}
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
        found = (
            _free_candidates(layout, role) if _lacks(layout, role) and role not in unused else []
        )
        if len(found) > 1:
            names = [cells.quoted(layout.names[k]) for k in found]
            doubts.append(f"the {role} could be in {listing(names, 'or')}")
        layout = layout.given(dict.fromkeys(found[:1], role))
    if incomplete(layout):
        plain = not any(layout.headings) and sum(map(any, _columns(body))) == 2
        layout = _guessed(layout, body)
        if not plain or incomplete(layout) or _could_be_swapped(layout, body):
            doubts.append("the headings do not say which column holds what")
    if "count" not in unused and "count" not in layout.roles and "outcome" in layout.roles:
        layout, doubt = _with_count(layout, body, trusting=named.keys() >= {"arm", "outcome"})
        doubts.append(doubt)
    return layout.given({}, next(filter(None, doubts), ""))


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
        "count": ("failures", "outcome"),  # beside an outcome, a count takes more care
    }
    return not {role, *rivals.get(role, ())} & set(layout.roles)


def _free_candidates(layout: Layout, role: str) -> list[int]:
    free = ["" if taken else n for n, taken in zip(layout.headings, layout.roles, strict=True)]
    return _candidates(free, role)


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


def _with_count(layout: Layout, body: Sequence[Row], trusting: bool) -> tuple[Layout, str]:
    """With any column that may turn each row into many pulls, and the doubt about it.

    It is likely where no arm and outcome occur twice. `trusting` passes over vaguer hints.
    """
    used, columns = layout.columns("arm") + layout.columns("outcome"), _columns(body)
    summed = len({tuple(row.cells[k] for k in used) for row in body}) == len(body) > 1
    names = [*map(cells.heading, layout.headings)]
    plain = [k for k, name in enumerate(names) if re.fullmatch(_KNOWN["count"][0], name)]
    hinted = [k for k, name in enumerate(names) if _MIGHT_COUNT.fullmatch(name) and not trusting]
    others = [k for k, name in enumerate(names) if name and not _NEVER_COUNTS.fullmatch(name)]
    for k in (*plain, *hinted, *(others if summed else ())):
        values = cells.whole_numbers(filter(None, columns[k])) or [1]
        if layout.roles[k] or _is_running(layout, body, k) or (max(values) < 2 and k not in plain):
            continue
        sure = k in plain and (summed or sum(map(any, columns)) == 3)
        doubt = f"{cells.quoted(layout.names[k])} might say how many pulls a row stands for"
        return layout.given({k: "count"}), "" if sure else doubt
    return layout, ""
