"""`trendbandits grade`."""

from pathlib import Path
from typing import Annotated

import typer

from trendbandits import saving
from trendbandits.cli import output
from trendbandits.rooms.homework import grading
from trendbandits.rooms.homework.marks import check_format, mark_sheet
from trendbandits.rooms.homework.submissions import HandedIn, read_submissions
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
    target: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Write the marks here: a workbook for .xlsx, otherwise CSV."
        ),
    ] = None,
    column: Annotated[
        str | None, typer.Option(help="The heading or the number of the column with the links.")
    ] = None,
    max_seconds: Annotated[
        float, typer.Option(min=0.001, help="Give up on a link after this long.")
    ] = 60,
) -> None:
    """Mark homework that was handed in as links.

    It writes a row for each link, with the score of its game or the results of its scenario. If the
    links come in a table, its other columns are kept. A bad link gets its reason in the column
    `fault`, and the other links are still marked. Without --output it prints the rows as CSV.

    \b
    trendbandits grade submissions.xlsx --output marks.xlsx
    """
    if target is not None:
        check_format(target)
        inputs = [Path(source) for source in sources]
        saving.check_output(target, *inputs)
    handed_in = [each for source in sources for each in _read(source, column)]
    marks = []
    with output.progress_bar("Grading") as progress:
        for each in handed_in:
            marks.append(grading.grade(each.link, max_seconds))
            progress(len(marks) / len(handed_in))
    sheet = mark_sheet(handed_in, marks)
    if target is None:
        typer.echo(sheet.as_csv(), nl=False)
    else:
        saving.save(target, sheet.as_file(target))
    faulty = [mark for mark in marks if mark.faults]
    output.tell(f"{counted(len(marks), 'row')}, {len(faulty):,} with a fault")


def _read(source: str, column: str | None) -> list[HandedIn]:
    if files.is_link(source):
        return [HandedIn(link=source, beside={})]
    submissions = read_submissions(Path(source), column)
    for note in submissions.notes:
        output.tell(note)
    return submissions.rows
