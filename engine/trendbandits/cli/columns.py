"""The options that say which column of a log holds what."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from trendbandits.data.layout import Unclear
from trendbandits.data.log import Log
from trendbandits.data.log_reader import read_log


def _column(about: str) -> Any:
    return Option(metavar="HEADING", help=f"The log's column with {about}.")


ArmColumn = Annotated[str | None, _column("the arm")]
OutcomeColumn = Annotated[str | None, _column("the outcome: 1 or 0, yes or no")]
CountColumn = Annotated[str | None, _column("how many pulls a row stands for, or '' for none")]
SuccessesColumn = Annotated[str | None, _column("a row's successes, in place of an outcome")]
FailuresColumn = Annotated[str | None, _column("a row's failures, in place of its count")]
ExposureColumn = Annotated[
    str | None, _column("what the trend follows in place of the arm's pull number")
]


def read(path: Path, **columns: Any) -> Log:
    try:
        return read_log(path, **columns)
    except Unclear as unclear:
        layout = unclear.layout
        remedy = "name them with --arm-column, --outcome-column and --count-column ('' for none)"
        if guess := layout.suggested("--{role}-column {name}"):
            remedy += f", as in {guess}"
        raise ValueError(f"{path}: {layout.doubt}. {layout.listed()}; {remedy}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {str(error).removeprefix('file: ')}") from None
