"""`trendbandits fit`."""

from pathlib import Path
from typing import Annotated

import typer

from trendbandits import saving
from trendbandits.cli import columns, options, output
from trendbandits.data.shapes import FITTED_FAMILIES
from trendbandits.data.trend_fit import fit_trend
from trendbandits.scenario import files
from trendbandits.scenario.fitted import from_fit


def fit(
    file: Annotated[Path, typer.Argument(metavar="LOG", help="A CSV, text or .xlsx file.")],
    family: Annotated[
        str | None,
        typer.Option(help=f"One of {', '.join(FITTED_FAMILIES)}. The best by BIC unless given."),
    ] = None,
    separate: Annotated[bool, typer.Option("--separate", help="A trend for each arm.")] = False,
    arm_column: columns.ArmColumn = None,
    outcome_column: columns.OutcomeColumn = None,
    count_column: columns.CountColumn = None,
    successes_column: columns.SuccessesColumn = None,
    failures_column: columns.FailuresColumn = None,
    exposure_column: columns.ExposureColumn = None,
    scenario: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Save the fit as a scenario, for run and advise."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fit each arm's mean and the trend on its chance of success to a log, oldest row first.

    \b
    trendbandits fit clicks.csv --arm-column banner --outcome-column bought -o fitted.json
    """
    if scenario is not None:
        saving.check_output(scenario, file)
    log = columns.read(
        file,
        arm=arm_column,
        outcome=outcome_column,
        count=count_column,
        successes=successes_column,
        failures=failures_column,
        exposure=exposure_column,
    )
    with output.progress_bar("Fitting") as progress:
        found = fit_trend(log, family and family.lower(), shared=not separate, progress=progress)
    if scenario is not None:
        files.save_scenario(from_fit(found, log), scenario)
    comparison = found.comparison.reset_index()
    if as_json:
        output.print_json(
            family=found.family,
            pulls=log.pulls,
            left_out=log.left_out,
            estimates=found.estimates.to_dict("records"),
            comparison=comparison.to_dict("records"),
        )
        return
    typer.echo(f"{log.summary()}. {found.verdict()}\n")
    head = ["parameter", "arm", "estimate", "95% from", "to"]
    output.print_table(head, found.estimates.itertuples(index=False))
    typer.echo()
    output.print_table(
        ["family", "parameters", "log-likelihood", "BIC above the best"],
        ((f, p, f"{ll:.1f}", f"{bic:.1f}") for f, p, ll, bic in comparison.itertuples(index=False)),
    )
