"""The words and columns of each outcome model, so that what shows them need not ask which it is."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np


class Terms(NamedTuple):
    gives: Literal["successes", "amounts"]

    # The trend
    scaled: str  # what it scales
    trend_title: str
    height: str  # what to call one of its values

    # An arm
    law_columns: Mapping[str, str]  # by title, a format for the parameters of `law_of`
    total_column: str  # for the total of its outcomes
    total_type: type

    # An arm's past
    past_keywords: tuple[str, str]  # of `advise`, which are also attributes of a `Log`
    past_field: str  # what a refusal of too many pulls names
    past_in_words: str  # what a visitor types

    # A fit to a log
    fit_title: str
    fit_axis: tuple[str, str, tuple[float | None, float | None]]  # its name, label and span
    scatter: str  # a format for how much more the periods vary than they should


OF_PAYOUTS = Terms(
    gives="successes",
    scaled="what a success pays",
    trend_title="What a success pays",
    height="payout",
    law_columns={"Prior": "Beta({0:g}, {1:g})"},
    total_column="successes",
    total_type=np.int64,
    past_keywords=("successes", "failures"),
    past_field="successes and failures",
    past_in_words="successes and failures",
    fit_title="The fitted chance · dots: the log's rates, with 95% intervals",
    fit_axis=("chance_of_success", "Chance of success", (0, None)),
    scatter="The log's rates vary by about ±{:.0%} more than chance explains.",
)
OF_CHANCES = OF_PAYOUTS._replace(
    scaled="the chance of success",
    trend_title="What scales the chance of success",
    height="level",
)
OF_AMOUNTS = Terms(
    gives="amounts",
    scaled="the mean reward",
    trend_title="What scales the mean reward",
    height="level",
    law_columns={"Noise": "{2:g}", "Prior": "Normal({0:g}, {1:g}²)"},
    total_column="total",
    total_type=float,
    past_keywords=("counts", "totals"),
    past_field="counts",
    past_in_words="pulls and mean reward",
    fit_title="The fitted mean · dots: the log's means, with 95% intervals",
    fit_axis=("mean_amount", "Mean amount", (None, None)),
    scatter="The log's periods differ by more than its noise explains.",
)
