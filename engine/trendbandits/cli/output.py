"""What commands print. Results go to standard output, everything else to standard error.

Any text may hold a name from a user's file, so all of it is made `printable` here.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rich.progress
import typer
from rich import box
from rich.console import Console
from rich.table import Table

from trendbandits.runtime.control import Progress
from trendbandits.version import version
from trendbandits.words import printable


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A function that moves a bar, which is shown only on a terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:  # even a disabled bar prints a blank line in some versions of Rich
        yield lambda share: None
        return
    with rich.progress.Progress(console=console, transient=True) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)


def print_json(**fields: Any) -> None:
    typer.echo(json.dumps({**fields, "version": version()}, allow_nan=False))


def print_table(head: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column, title in enumerate(head):
        table.add_column(printable(title), justify="left" if column == 0 else "right")
    for row in rows:
        cells = [_cell(value) for value in row]
        table.add_row(*cells)
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = max(console.width, 20 * len(head))  # let the terminal wrap; never cut a number
    console.print(table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "–" if math.isnan(value) else f"{value:z.5g}"
    return printable(str(value))


def print_line(text: str = "") -> None:
    """Print one line of a result."""
    typer.echo(printable(text))


def tell(message: str) -> None:
    """Print one line that is no part of the result."""
    typer.echo(printable(message), err=True)
