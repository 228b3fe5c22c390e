"""What commands print. Results go to standard output, everything else to standard error."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rich.progress
import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

from trendbandits.runtime.control import Progress
from trendbandits.version import version


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Shown only on a terminal."""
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
    table = Table(
        *(Column(title, justify="right" if k else "left") for k, title in enumerate(head)),
        box=box.SIMPLE_HEAD,
        show_edge=False,
    )
    for row in rows:
        table.add_row(*(_cell(value) for value in row))
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = max(console.width, 20 * len(head))  # let the terminal wrap; never cut a number
    console.print(table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "–" if value != value else f"{value:z.5g}"
    return str(value)


def tell(message: str) -> None:
    typer.echo(message, err=True)
