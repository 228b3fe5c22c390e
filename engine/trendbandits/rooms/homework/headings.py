"""Which line of a table of homework holds its headings, if any does, and its columns' names.

A line without a link may as well be that of a student who handed in none. So a line is taken for
the headings only on evidence: cells such as "Name" or "Link to your game".
"""

import re
from collections.abc import Iterable, Sequence

from trendbandits.data import cells
from trendbandits.rooms.homework import links
from trendbandits.rooms.homework.workbooks import Lines
from trendbandits.words import listing

_MAX_TITLE_LINES = 20
_LISTED_COLUMNS = 30
# What headings name, in English, German, French, Spanish, Italian, Portuguese and Dutch.
_FOR_LINKS = """
    link links url urls answer answers response submission text
    antwort abgabe lien réponse enlace respuesta risposta resposta antwoord
"""
_FOR_THE_REST = """
    name names surname firstname lastname fullname username nickname user student students
    participant who id identifier number matriculation email address timestamp date time
    group team comment comments score
    vorname nachname matrikelnummer zeitstempel gruppe nom prénom courriel horodateur étudiant
    nombre apellido apellidos correo alumno estudiante nome cognome aluno naam voornaam achternaam
"""
# A heading has no other words than those and these. "My link did not work" has.
_QUALIFIERS = """
    first second last family given full online sis login the of to your please paste here copy
    enter what is game scenario dashboard homework start completion required optional
"""


def heading_line(lines: Lines, named: str | None) -> int | None:
    """The number of the line with the headings. `named` is a heading that the user has given."""
    with_links = [line for line in lines.values() if _has_link(line)]
    merits = {}
    least_evidence = 1
    for number, line in list(lines.items())[:_MAX_TITLE_LINES]:
        if not _has_link(line):
            if named and _has_heading(line, named):
                return number
            evidence = _evidence(line, with_links)
            if evidence >= least_evidence:
                merits[number] = (evidence, _filled(line))
        if _has_link(line) or _filled(line) > 1:
            least_evidence = 2  # this line may be a student's, and headings would make it a title
    return max(merits, key=lambda number: merits[number], default=None)


def column_names(headings: Sequence[str]) -> list[str]:
    """A different name for each column. One without a heading is "Column 2", say."""
    names: list[str] = []
    for number, heading in enumerate(headings, 1):
        name = heading or f"Column {number}"
        if headings.count(name) > 1:
            name = f"{name} {number}"
        while name in names:
            name = f"{name} {number}"
        names.append(name)
    return names


def find_column(names: Sequence[str], given: str) -> int:
    """The column with this name, in any letter case, or else with this number from 1."""
    wanted = cells.tidy(given)
    if wanted in names:
        return names.index(wanted)
    alike = [column for column, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if len(alike) == 1:
        return alike[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise ValueError(f"there is no one column {wanted!r}. {listed(names)}")


def listed(names: Sequence[str]) -> str:
    quoted = [repr(name) for name in names[:_LISTED_COLUMNS]]
    if len(names) > _LISTED_COLUMNS:
        quoted.append("more")
    return f"Its columns are {listing(quoted)}"


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, with a number if a spreadsheet could not tell it from a name that is taken."""
    folded = {name.casefold() for name in taken}
    name = wanted
    number = 1
    while name.casefold() in folded:
        number += 1
        name = f"{wanted} {number}"
    return name


def _evidence(line: Sequence[str], with_links: Sequence[Sequence[str]]) -> int:
    """How many of the line's cells read as headings. `with_links` are surely students' lines."""
    found = 0
    for column, cell in enumerate(line):
        below = [other[column] for other in with_links]
        if _has_link(below):
            subjects = _words(_FOR_LINKS)
        else:  # a word that the students' own cells have, as in "Student B", is no evidence
            subjects = _words(_FOR_LINKS + _FOR_THE_REST) - _words(" ".join(below))
        words = _words(cell)
        if words & subjects and words <= subjects | _words(_QUALIFIERS):
            found += 1
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold().replace("e-mail", "email")))


def _has_heading(line: Sequence[str], given: str) -> bool:
    """A number counts the columns, and may be in any student's line."""
    wanted = cells.tidy(given).casefold()
    return not wanted.isdecimal() and wanted in [cell.casefold() for cell in line]


def _has_link(texts: Sequence[str]) -> bool:
    return any(links.has_link(text) for text in texts)


def _filled(line: Sequence[str]) -> int:
    return len([cell for cell in line if cell])
