"""`trendbandits grade`."""

from pathlib import Path
from typing import Annotated

import typer

from trendbandits import saving
from trendbandits.cli import output
from trendbandits.data.writing import write_rows
from trendbandits.rooms import homework
from trendbandits.scenario import files
from trendbandits.words import counted


def grade(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="LINK_OR_FILE...",
            help="Links from the dashboard, or files of them: one a line, or a column of a table.",
        ),
    ],
    csv: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the CSV file here.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(help="The column with the links, if several hold some.")
    ] = None,
    max_seconds: Annotated[
        float, typer.Option(min=0.001, help="Give up on a link after this long.")
    ] = 60,
) -> None:
    """Mark homework: a CSV row for each link, with its scenario's results or its game's score.

    A table's other columns are kept. A bad link gets its reason under `fault`, and the rest go on.
    """
    handed_in = [each for source in sources for each in _links(source, column)]
    if csv is not None:
        saving.check_output(csv, *map(Path, sources))
    marks = []
    with output.progress_bar("Grading") as progress:
        for each in handed_in:
            marks.append(homework.grade(each.link, max_seconds))
            progress(len(marks) / len(handed_in))
    kept = list(dict.fromkeys(name for each in handed_in for name in each.beside))
    added = list(dict.fromkeys(name for mark in marks for name in mark))
    rows = (
        [*map(each.beside.get, kept), *map(mark.get, added), each.link]
        for each, mark in zip(handed_in, marks, strict=True)
    )
    text = write_rows([[*kept, *added, "link"], *rows])
    if csv is None:
        typer.echo(text, nl=False)
    else:
        saving.save(csv, text.encode())
    faulty = sum(bool(mark["fault"]) for mark in marks)
    output.tell(f"{counted(len(marks), 'row')}, {faulty:,} with a fault")


def _links(source: str, column: str | None) -> list[homework.HandedIn]:
    if files.is_link(source):
        return [homework.HandedIn(source, {})]
    return homework.read_links(Path(source), column)
