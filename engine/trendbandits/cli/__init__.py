"""The command line."""

import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from trendbandits.cli import (
    advise,
    doctor,
    fit,
    formats,
    grade,
    index,
    output,
    report,
    run,
    serve,
    solve,
    sweep,
)
from trendbandits.model.validation import describe
from trendbandits.runtime import variables
from trendbandits.version import version

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
_COMMANDS = serve.serve, solve.solve, run.run, sweep.sweep, advise.advise, fit.fit, grade.grade
for command in (*_COMMANDS, index.index, report.report, doctor.doctor):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _overview(
    context: typer.Context,
    show_version: Annotated[
        bool, typer.Option("--version", help="Print the version, and the formats that it reads.")
    ] = False,
) -> None:
    """Exact regret curves and optimal policies for bandits whose arms follow known trends."""
    if show_version:
        typer.echo(f"trendbandits {version()}\nIt reads {formats.readable()}.")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())
        raise typer.Exit
    variables.check()


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    try:
        sys.exit(app(arguments, prog_name="trendbandits", standalone_mode=False) or 0)
    except ValueError as error:
        _fail(describe(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        # Typer's usage errors have no public base class.
        if not hasattr(error, "format_message"):
            raise
        _fail(f"{error.format_message()} (see --help)", status=2)


def _fail(message: str, status: int = 1) -> NoReturn:
    output.tell(f"error: {' '.join(message.split())}")
    sys.exit(status)
