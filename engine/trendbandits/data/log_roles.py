"""Which columns of a log hold what: as the user says, or else where it is beyond doubt."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

import numpy as np

from trendbandits.data import cells, times
from trendbandits.data.layout import Layout, counts_up, locate
from trendbandits.data.sheet import Row, Sheet
from trendbandits.runtime import limits
from trendbandits.words import listing

LEADING = ("outcome", "successes", "amount", "mean")  # a log has its results in one of these
COUNTING = (*LEADING, "failures", "count", "sd")  # with a column for each arm, these repeat
ROLES = ("arm", *COUNTING, "exposure", "time", "user")

# Headings by rank. Two columns of the highest rank that occurs leave a doubt.
_KNOWN = {
    "arm": ("arm", "arm name", "arm id", "variant", "option|action|choice|treatment", "group"),
    "outcome": ("outcome", "result|success|converted|clicked|click|won", "y|reward"),
    "successes": ("successes|wins|conversions|clicks",),
    "failures": ("failures|losses",),
    "count": ("count|frequency|freq", "pulls|trials|visitors|impressions"),
    "amount": ("amount|revenue|total revenue", "profit|sales|spend|spent|score|rating|value"),
    "mean": (r"(mean|average|avg)( \w+)?|\w+ (mean|average|avg)",),
    "sd": (r"(sd|std|std ?dev|standard deviation)( \w+)?|\w+ (sd|std|std ?dev)",),
    "time": (
        r"(\w+ )?(time ?stamp|date ?time)( utc)?|ts|(created|sent|shown|occurred) at|event time",
        r"(\w+ )?date|datum|fecha|reporting starts?",
        "day|tag|week|month|period",
        "time|zeit",
    ),
}
_MIGHT_COUNT = re.compile(
    rf"n|num(ber)?( .*)?|.* count|counts|total|weight|times|users|views|rows|{_KNOWN['count'][1]}"
)
_COUNTS_AMOUNTS = re.compile(r"n|samples|sends|sent|e?mails|recipients|users|sessions|views")
_FEWEST_AMOUNTS = 3  # different ones, since a few odd outcomes are more likely mistakes
_NEVER_COUNTS = re.compile(
    r"(.* )?(id|index|round|payout|reward|revenue|price|time|timestamp|date|day|year|age"
    r"|user|player|visitor|customer|session)"
)
_LIKE_AN_ARM = re.compile(r"[a-w]|(arm|variant|option|version|v) ?\w{1,2}|control|treatment|test")

Named = Mapping[str, object]  # by role: a heading, a list of them, or "" for no column


def suggest(
    sheet: Sheet, named: Named, headed: bool | None = None, *, one_of_several: bool = False
) -> Layout:
    """Known headings take the roles that are not `named`.

    One of several sheets or files needs no column for the arm, since its own name can serve.
    """
    unused = {role for role, name in named.items() if name == ""}
    wanted = [(role, name) for role in named.keys() - unused for name in _listed(named[role])]
    layout = _under_headings(sheet, [name for _, name in wanted], headed)
    chosen = {layout.find(name): role for role, name in wanted}
    if len(chosen) < len(wanted):
        raise ValueError("file: one column is given two roles; name a column for each")
    layout = layout.given(chosen)
    body = layout.body(sheet)
    if not body:
        raise ValueError("file: it has headings but no pulls")

    if "time" not in named:
        layout = _with_time(layout, body)
    if not _free_candidates(layout, "arm") and set(layout.roles) <= {"", "time"}:
        layout = _with_a_column_for_each_arm(layout, body)
    layout = _with_amounts_for_outcomes(layout, body)
    if arms_in_columns(layout):
        return layout
    layout, doubts = _with_known_headings(layout, unused)
    layout = _with_amounts_for_outcomes(layout, body)
    if has_amounts(layout) and "count" not in unused and _lacks(layout, "count"):
        free = [k for k, role in enumerate(layout.roles) if not role]
        counts = [k for k in free if _COUNTS_AMOUNTS.fullmatch(cells.heading(layout.headings[k]))]
        counts = [k for k in counts if not _numbers_the_rows(layout, body, k)]
        layout = layout.given(dict.fromkeys(counts[:1], "count"))
    may_lack_arm = one_of_several and ("arm" in unused or not _could_name_arms(layout, body))
    lacks_only_a_count = has_amounts(layout) and "arm" in layout.roles  # as `read` will say
    if incomplete(layout, one_of_several=may_lack_arm) and not lacks_only_a_count:
        bare_pair = not any(layout.headings) and sum(map(any, _columns(body))) == 2
        layout = _guessed(layout, body)
        if not bare_pair or incomplete(layout) or _could_be_swapped(layout, body):
            doubts.append("the headings do not say which column holds what")
    if "count" not in unused and "count" not in layout.roles and "outcome" in layout.roles:
        trusting = named.keys() - unused >= {"arm", "outcome"}
        layout, doubt = _with_count(layout, body, trusting=trusting)
        doubts.append(doubt)
    return replace(layout, doubt=next(filter(None, doubts), ""))


def has_amounts(layout: Layout) -> bool:
    return "amount" in layout.roles or "mean" in layout.roles


def leading_role(roles: Container[str]) -> str:
    return next((role for role in LEADING if role in roles), LEADING[0])


def incomplete(layout: Layout, *, one_of_several: bool = False) -> str:
    """What keeps these roles from being read, if anything."""
    held = Counter(filter(None, layout.roles))
    arms = sum(held[role] for role in LEADING)
    by_column = not held["arm"] and arms > 1
    for role, columns in held.items():
        if columns > 1 and not (by_column and role in COUNTING):
            return f"only one column can hold the {role}"
    if held["outcome"] and (held["successes"] or held["failures"]):
        return "give either an outcome for each row, or its successes and failures"
    if has_amounts(layout) and (held["outcome"] or held["successes"] or held["failures"]):
        return "give either amounts, or successes and failures"
    if held["amount"] and held["mean"]:
        return "give either a row's amount or its mean"
    if held["sd"] and not has_amounts(layout):
        return "a standard deviation needs a column of means"
    if (held["mean"] or held["sd"]) and not held["count"]:
        return "a mean or a standard deviation needs a column with the count of pulls"
    if held["user"] and held["exposure"]:
        return "give either the user or the exposure, which is counted from the user"
    lacking = []
    if not (held["arm"] or by_column or one_of_several):
        lacking.append("arm")
    if not arms:
        lacking.append("outcome")
    if lacking:
        return f"no column is known to hold the {' or the '.join(lacking)}"
    if held["successes"] and not held["failures"] + held["count"]:
        return "the successes need a column of failures, or of the count of pulls"
    if by_column and any(held[role] not in (0, 1, arms) for role in COUNTING):
        return "with columns for each arm, every arm needs the same ones"
    return ""


def arms_in_columns(layout: Layout) -> dict[str, dict[str, int]]:
    """If each arm has columns of its own: by its name, the column of each of its roles.

    A single column of counts holds for all arms.
    """
    leading = leading_role(layout.roles)
    if "arm" in layout.roles or len(layout.columns(leading)) < 2 or incomplete(layout):
        return {}
    names = _without_common_words([layout.names[k] for k in layout.columns(leading)])
    arms: dict[str, dict[str, int]] = {name: {} for name in names}
    for role in set(COUNTING) & set(layout.roles):
        columns = layout.columns(role)
        own_names = _without_common_words([layout.names[k] for k in columns])
        if len(columns) == 1:
            columns *= len(names)
        elif sorted(own_names) == sorted(names):
            columns = [columns[own_names.index(name)] for name in names]
        for name, column in zip(names, columns, strict=True):
            arms[name][role] = column
    return arms


def _without_common_words(headings: Sequence[str]) -> list[str]:
    """Such as red and blue, from "clicks (red)" and "clicks (blue)"."""
    words = [re.findall(r"[^\W_]+", heading) for heading in headings]
    common = set.intersection(*({word.casefold() for word in own} for own in words))
    common -= {"arm", "variant"}
    names = [" ".join(word for word in own if word.casefold() not in common) for own in words]
    if all(names) and len(set(names)) == len(names):
        return names if common else list(headings)
    return [f"Arm {k + 1}" for k in range(len(names))]


def _listed(names: object) -> Sequence[object]:
    return names if isinstance(names, list | tuple) else [names]


def _under_headings(sheet: Sheet, wanted: Sequence[object], headed: bool | None) -> Layout:
    """Where headings repeat, the row above may name an arm over each group of them."""
    names = {cells.tidy(name).casefold() for name in wanted}

    def is_known(row: Row) -> bool:
        if names and not any(map(cells.readings, names)):
            return names <= {cell.casefold() for cell in row.cells}
        has_outcome = any(_candidates(row.cells, role) for role in LEADING)
        return bool(_candidates(row.cells, "arm") and has_outcome)

    layout = locate(sheet, is_known, _is_value, headed)
    groups = len(_candidates(layout.headings, "successes"))
    above = [row for row in sheet.top if row.line < layout.first_line][-2:-1]
    if groups < 2 or not above or above[0].filled < groups or _candidates(layout.headings, "arm"):
        return layout
    headings = []
    arm = ""
    for over, heading in zip(above[0].cells, layout.headings, strict=True):
        arm = over or arm
        headings.append(f"{arm} {heading}".strip())
    return replace(layout, headings=tuple(headings))


def _with_time(layout: Layout, body: Sequence[Row]) -> Layout:
    """The best known heading whose cells are mostly times."""
    import pandas as pd

    for rank in _KNOWN["time"]:
        for k, heading in enumerate(layout.headings):
            if layout.roles[k] or not re.fullmatch(rank, cells.heading(heading)):
                continue
            texts = [row.cells[k] for row in body]
            found = times.read(pd.Series(texts, dtype=object))
            values = np.fmax(found.day_first, found.month_first)
            values = values[~np.isnan(values)]
            # Plain numbers under "time" are usually durations, and clock times lack their day.
            vague = rank == _KNOWN["time"][-1] and not found.dated
            only_clocks = all(re.match(r"\d\d?:", text) for text in texts if text)
            if 2 * values.size >= len(body) and not vague and not only_clocks:
                return layout.given({k: "time"})
    return layout


def _with_a_column_for_each_arm(layout: Layout, body: Sequence[Row]) -> Layout:
    """From headings such as "red clicks" and "red visitors", or "A" and "B" over outcomes."""
    roles = {}
    for k, heading in enumerate(layout.headings):
        words = re.findall(r"[^\W_]+", heading.casefold())
        if layout.roles[k] or any(cells.is_total(word) for word in words):
            continue
        for role in ("successes", "failures", "count"):
            if _candidates(words, role):
                roles[k] = role
    if arms_in_columns(layout.given(roles)):
        return layout.given(roles)
    arms = [
        k
        for k, column in enumerate(_columns(body))
        if _LIKE_AN_ARM.fullmatch(cells.heading(layout.headings[k]))
        and all(cells.is_missing(cell) or cells.outcome(cell) is not None for cell in column)
    ]
    beside_an_outcome = _candidates(layout.headings, "outcome")
    if len(arms) > 1 and not beside_an_outcome:
        return layout.given(dict.fromkeys(arms, "outcome"))
    return layout


def _with_known_headings(layout: Layout, unused: set[str]) -> tuple[Layout, list[str]]:
    doubts = []
    for role in ("arm", "outcome", "successes", "failures", "mean", "amount", "sd", "count"):
        if role in unused or not _lacks(layout, role):
            continue
        if role == "sd" and not has_amounts(layout):
            continue
        if role == "mean" and not _free_candidates(layout, "sd") and "sd" not in layout.roles:
            continue  # without one, it may as well be a rate or a column that sums up others
        found = _free_candidates(layout, role)
        if len(found) > 1:
            names = [cells.quoted(layout.names[k]) for k in found]
            doubts.append(f"the {role} could be in {listing(names, 'or')}")
        layout = layout.given(dict.fromkeys(found[:1], role))
    return layout, doubts


def _with_amounts_for_outcomes(layout: Layout, body: Sequence[Row]) -> Layout:
    """A column of outcomes holds amounts if it is full of numbers that are no outcomes."""
    columns = layout.columns("outcome")
    texts = {row.cells[k] for row in body for k in columns}
    others = [text for text in texts if cells.outcome(text) is None and cells.readings(text)]
    named_so = any(_candidates([layout.headings[k]], "amount") for k in columns)
    if len(others) >= (1 if named_so else _FEWEST_AMOUNTS):
        return layout.given(dict.fromkeys(columns, "amount"))
    return layout


def _is_value(cell: str) -> bool:
    return bool(cells.readings(cell)) or (cells.outcome(cell) is not None)


def _columns(body: Sequence[Row]) -> list[tuple[str, ...]]:
    return list(zip(*(row.cells for row in body), strict=True))


def _candidates(headings: Sequence[str], role: str) -> list[int]:
    names = [cells.heading(heading) for heading in headings]
    for rank in _KNOWN[role]:
        if found := [k for k, name in enumerate(names) if re.fullmatch(rank, name)]:
            return found
    return []


def _lacks(layout: Layout, role: str) -> bool:
    rivals = {
        "outcome": (*LEADING, "failures"),
        "successes": LEADING,
        "amount": (*LEADING, "failures"),
        "mean": (*LEADING, "failures"),
        "failures": ("outcome", "count", "amount", "mean"),
        "count": ("failures", "outcome"),  # beside an outcome, a count takes more care
    }
    return not {role, *rivals.get(role, ())} & set(layout.roles)


def _free_candidates(layout: Layout, role: str) -> list[int]:
    free = ["" if taken else n for n, taken in zip(layout.headings, layout.roles, strict=True)]
    return _candidates(free, role)


def _could_name_arms(layout: Layout, body: Sequence[Row]) -> bool:
    """Whether a column without a role has a few words that repeat."""
    for role, column in zip(layout.roles, _columns(body), strict=True):
        words = {cell for cell in column if cell and not cells.readings(cell)}
        if not role and 2 <= len(words) <= min(limits.MAX_ARMS, len(column) / 2):
            return True
    return False


def _numbers_the_rows(layout: Layout, body: Sequence[Row], column: int) -> bool:
    """All of them, or each arm's."""
    values = cells.whole_numbers(row.cells[column] for row in body)
    if values is None or len(values) < 2:
        return False
    by_arm: dict[tuple[str, ...], list[int]] = {}
    for row, value in zip(body, values, strict=True):
        by_arm.setdefault(tuple(row.cells[k] for k in layout.columns("arm")), []).append(value)
    return counts_up(values) or all(own[0] <= 1 and counts_up(own) for own in by_arm.values())


def _guessed(layout: Layout, body: Sequence[Row]) -> Layout:
    """A suggestion from the values: an outcome has two, and an arm has few."""
    texts = [{cell for cell in column if not cells.is_missing(cell)} for column in _columns(body)]
    free = [k for k, role in enumerate(layout.roles) if not role and texts[k]]
    if _lacks(layout, "outcome"):
        binary = [k for k in free if all(cells.outcome(cell) is not None for cell in texts[k])]
        bare_pair = len(free) == 2 and not any(layout.headings)  # its faults are then named by line
        layout = layout.given(dict.fromkeys(free[1:] if bare_pair else binary[-1:], "outcome"))

    def unlike_arms(k: int) -> tuple[bool, bool, int]:
        return len(texts[k]) < 2, all(map(cells.readings, texts[k])), len(texts[k])

    few = [k for k in free if not layout.roles[k] and len(texts[k]) <= limits.MAX_ARMS]
    if few and _lacks(layout, "arm"):
        return layout.given({min(few, key=unlike_arms): "arm"})
    return layout


def _could_be_swapped(layout: Layout, body: Sequence[Row]) -> bool:
    arms = {cells.outcome(row.cells[layout.columns("arm")[0]]) for row in body}
    return None not in arms and False in arms


def _with_count(layout: Layout, body: Sequence[Row], *, trusting: bool) -> tuple[Layout, str]:
    """With any column that may turn each row into many pulls, and the doubt about it.

    It is likely where no arm and outcome occur twice. `trusting` passes over vaguer hints.
    """
    columns = _columns(body)
    used = layout.columns("arm") + layout.columns("outcome")
    summed = len({tuple(row.cells[k] for k in used) for row in body}) == len(body) > 1
    names = [cells.heading(heading) for heading in layout.headings]
    plain = [k for k, name in enumerate(names) if re.fullmatch(_KNOWN["count"][0], name)]
    suspects = list(plain)
    if not trusting:
        suspects += [k for k, name in enumerate(names) if _MIGHT_COUNT.fullmatch(name)]
    if summed:
        suspects += [
            k for k, name in enumerate(names) if name and not _NEVER_COUNTS.fullmatch(name)
        ]
    for k in suspects:
        values = cells.whole_numbers(filter(None, columns[k])) or [1]
        only_ones = max(values) < 2 and k not in plain
        if layout.roles[k] or only_ones or _numbers_the_rows(layout, body, k):
            continue
        nothing_else = sum(map(any, columns)) == 3 + len(layout.columns("time"))
        if k in plain and (summed or nothing_else):
            return layout.given({k: "count"}), ""
        doubt = f"{cells.quoted(layout.names[k])} might say how many pulls a row stands for"
        return layout.given({k: "count"}), doubt
    return layout, ""
