"""Side-by-side questions: which of two lists do people prefer?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from jobs.studies.analysis import mean_of, with_holm
from warehouse.studies.store import Statistic

_EVEN = 0.5


def analyse_preferences(answers: pd.DataFrame) -> Iterator[Statistic]:
    """Yield the preference between each pair of models, and the bias towards the left list.

    Each participant has equal weight, and "no preference" counts as half a vote for each list.
    """
    left, right = answers["left_model"], answers["right_model"]
    for_left = np.where(answers["preferred"].isna(), _EVEN, answers["preferred"] == left)
    in_order = left < right
    votes = answers.assign(
        for_left=for_left,
        model=left.where(in_order, right),
        other=right.where(in_order, left),
        for_model=np.where(in_order, for_left, 1 - for_left),
    )
    yield from with_holm(
        [
            _share("preference", own, "for_model", model=model, segment=f"against {other}")
            for (model, other), own in votes.groupby(["model", "other"])
        ]
    )
    yield _share("left_preference", votes, "for_left")


def _share(statistic: str, votes: pd.DataFrame, column: str, **labels: Any) -> Statistic:
    """Return the mean of the participants' shares, with a t-test against an even split."""
    shares = votes.groupby("participant")[column].mean()
    mean = mean_of(statistic, shares, **labels)
    if shares.nunique() < 2:
        return mean._replace(reason="a test takes two participants who differ")
    test = stats.ttest_1samp(shares, _EVEN)
    return mean._replace(df1=float(test.df), p_value=float(test.pvalue))
