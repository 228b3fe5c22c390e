"""`trendbandits fit`."""

from pathlib import Path
from typing import Annotated

import typer

from trendbandits import saving
from trendbandits.cli import columns, options, output
from trendbandits.data.shapes import FITTED_FAMILIES
from trendbandits.data.trend_fit import TrendFit, fit_trend
from trendbandits.scenario import files
from trendbandits.scenario.fitted import from_fit


def fit(
    logs: Annotated[
        list[Path],
        typer.Argument(metavar="LOG...", help="CSV, text or .xlsx files that make one log."),
    ],
    family: Annotated[
        str | None,
        typer.Option(
            help=f"The family of trends to fit: {', '.join(FITTED_FAMILIES)}. "
            "By default the log decides."
        ),
    ] = None,
    separate: Annotated[
        bool, typer.Option("--separate", help="Fit a trend for each arm, not one for all.")
    ] = False,
    arm_column: columns.ArmColumn = None,
    outcome_column: columns.OutcomeColumns = None,
    count_column: columns.CountColumns = None,
    successes_column: columns.SuccessesColumns = None,
    failures_column: columns.FailuresColumns = None,
    amount_column: columns.AmountColumns = None,
    mean_column: columns.MeanColumns = None,
    sd_column: columns.SdColumns = None,
    time_column: columns.TimeColumn = None,
    user_column: columns.UserColumn = None,
    exposure_column: columns.ExposureColumn = None,
    cumulative: columns.Cumulative = None,
    day_first: columns.DayFirst = None,
    summaries: columns.Summaries = True,
    scenario: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Save the fit as a scenario, for run and advise."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fit each arm's mean and a trend to a log.

    The trend scales the chance of success, or the mean if the log holds amounts. It prints the
    estimates with their 95% intervals, how the families of trends compare, and a warning for
    anything that the fit rests on and that may not hold.

    \b
    trendbandits fit clicks.csv --arm-column banner --outcome-column bought -o fitted.json
    """
    if scenario is not None:
        saving.check_output(scenario, *logs)
    log = columns.read(
        logs,
        arm=arm_column,
        outcome=outcome_column,
        count=count_column,
        successes=successes_column,
        failures=failures_column,
        amount=amount_column,
        mean=mean_column,
        sd=sd_column,
        time=time_column,
        user=user_column,
        exposure=exposure_column,
        cumulative=cumulative,
        day_first=day_first,
        summaries=summaries,
    )
    with output.progress_bar("Fitting") as progress:
        found = fit_trend(log, family and family.lower(), shared=not separate, progress=progress)
    if scenario is not None:
        files.save_scenario(from_fit(found), scenario)
    if not as_json:
        _print(found)
        return
    output.print_json(
        family=found.family,
        pulls=log.pulls,
        left_out=log.left_out,
        dispersion=found.dispersion,
        **({"noises": log.noises} if log.has_amounts else {}),
        rivals=list(found.rivals),
        warnings=found.warnings,
        estimates=found.estimates.to_dict("records"),
        comparison=found.comparison.reset_index().to_dict("records"),
    )


def _print(found: TrendFit) -> None:
    typer.echo(f"{found.log.summary()}. {found.verdict()}")
    for warning in found.warnings:
        typer.echo(f"Note: {warning}")
    typer.echo()
    head = ["parameter", "arm", "estimate", "95% from", "to"]
    output.print_table(head, found.estimates.itertuples(index=False))
    typer.echo()
    rows = [
        (row.Index, row.parameters, f"{row.log_likelihood:.1f}", f"{row.extra_bic:.1f}")
        for row in found.comparison.itertuples()
    ]
    output.print_table(["family", "parameters", "log-likelihood", "BIC above the best"], rows)
