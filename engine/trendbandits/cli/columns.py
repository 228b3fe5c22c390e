"""The options that say how to read a log."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from trendbandits.data.layout import Question, Unclear
from trendbandits.data.log import Log
from trendbandits.data.log_reader import read_log


def _column(about: str) -> Any:
    return Option(metavar="HEADING", help=f"The log's column with {about}.")


ArmColumn = Annotated[str | None, _column("the arm")]
OutcomeColumns = Annotated[
    list[str] | None, _column("the outcome: 1 or 0, yes or no. Repeat it if each arm has its own")
]
CountColumns = Annotated[
    list[str] | None, _column("how many pulls a row stands for, or '' for none")
]
SuccessesColumns = Annotated[list[str] | None, _column("a row's successes, in place of an outcome")]
FailuresColumns = Annotated[list[str] | None, _column("a row's failures, in place of its count")]
AmountColumns = Annotated[
    list[str] | None, _column("an amount, such as revenue. Beside a count it is the row's total")
]
MeanColumns = Annotated[list[str] | None, _column("the mean of a row's amounts")]
SdColumns = Annotated[list[str] | None, _column("the standard deviation of a row's amounts")]
TimeColumn = Annotated[str | None, _column("the date or time, or '' for none")]
UserColumn = Annotated[str | None, _column("the user. The trend then follows each user's views")]
ExposureColumn = Annotated[
    str | None, _column("how often the user has seen the arm. The trend then follows that")
]
Cumulative = Annotated[
    bool | None,
    Option(help="Whether the log's counts are running totals.", show_default=False),
]
DayFirst = Annotated[
    bool | None,
    Option("--day-first/--month-first", help="How to read a date such as 03/04/2025."),
]
Summaries = Annotated[
    bool,
    Option(
        "--drop-summaries/--keep-summaries",
        help="What to do with rows that are the sum or the mean of the others.",
    ),
]

_FLAGS = {
    "cumulative": ("--cumulative", "--no-cumulative"),
    "day_first": ("--day-first", "--month-first"),
}


def called(paths: Sequence[Path]) -> str:
    return ", ".join(str(path) for path in paths)


def read(paths: Sequence[Path], **settings: Any) -> Log:
    """`settings` are the keywords of `read_log`."""
    for role, value in settings.items():
        if isinstance(value, list) and len(value) == 1:
            settings[role] = value[0]
    try:
        return read_log(list(paths), **settings)
    except Unclear as unclear:
        layout = unclear.layout
        remedy = "name them with --arm-column, --outcome-column and --count-column ('' for none)"
        if guess := layout.suggested("--{role}-column {name}"):
            remedy += f", as in {guess}"
        raise ValueError(f"{paths[0]}: {layout.doubt}. {layout.listed()}; {remedy}") from None
    except Question as question:
        yes, no = _FLAGS[question.argument]
        remedy = f"give {yes} for {question.yes}, or {no} for {question.no}"
        raise ValueError(f"{called(paths)}: {question.doubt}; {remedy}") from None
    except ValueError as error:
        fault = str(error).removeprefix("file: ")
        raise ValueError(f"{paths[0]}: {fault}" if len(paths) == 1 else fault) from None
