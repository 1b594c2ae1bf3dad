"""Analyse the paper's second study: which model's songs do people rate highest?"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.formula.api import ols

from jobs.studies.analysis import lacking, mean_of, with_holm
from warehouse.studies.store import Statistic

MAX_INTERACTION_CELLS = 500


def analyse_ratings(ratings: pd.DataFrame) -> Iterator[Statistic]:
    """Yield the mean ratings, the ANOVAs and the pairwise differences between models."""
    for model, own in ratings.groupby("model"):
        yield mean_of("mean_rating", own["rating"], model=model)
        for factor in ("rank", "cues"):
            for value, part in own.groupby(factor):
                yield mean_of("mean_rating", part["rating"], model=model, **{factor: int(value)})
    yield _one_way("anova_model", [own["rating"] for _, own in ratings.groupby("model")])
    yield _interaction(ratings.dropna(subset="rank"))
    yield from _by_participant(ratings.pivot_table("rating", "participant", "model"))


def _one_way(statistic: str, groups: list[pd.Series]) -> Statistic:
    n = sum(map(len, groups))
    if len(groups) < 2 or all(group.nunique() < 2 for group in groups):
        return lacking(statistic, "it takes two models, and ratings that vary within one", n)
    f, p_value = map(float, stats.f_oneway(*groups))
    return Statistic(statistic, f, n, df1=len(groups) - 1, df2=n - len(groups), p_value=p_value)


def _interaction(ratings: pd.DataFrame) -> Statistic:
    """Return the F-test of the model × rank interaction against the two main effects alone."""
    name, n, cells = "anova_interaction", len(ratings), ratings.groupby(["model", "rank"])
    if ratings["model"].nunique() < 2 or ratings["rank"].nunique() < 2:
        return lacking(name, "it takes two models and two ranks", n)
    if cells.ngroups > MAX_INTERACTION_CELLS or (cells["rating"].nunique() < 2).all():
        return lacking(name, f"it takes up to {MAX_INTERACTION_CELLS} cells, and variation", n)
    data = ratings.assign(cell=cells.ngroup())
    full, additive = (
        ols(f"rating ~ {terms}", data).fit() for terms in ("C(cell)", "C(model) + C(rank)")
    )
    if full.df_resid == additive.df_resid:
        return lacking(name, "the models have too few ranks in common", n)
    f, p_value, df = map(float, full.compare_f_test(additive))
    return Statistic(name, f, n, df1=df, df2=float(full.df_resid), p_value=p_value)


def _by_participant(means: pd.DataFrame) -> Iterator[Statistic]:
    """Test each participant's mean per model, because one person's ratings are not independent."""
    name, between = "anova_participants", bool((means.count(axis=1) == 1).all())
    if between:
        yield _one_way(name, [means[model].dropna() for model in means])
    else:
        yield _repeated_measures(name, means.dropna().to_numpy())
    pairs = combinations(means, 2)
    yield from with_holm([_difference(means, *pair, between=between) for pair in pairs])


def _repeated_measures(name: str, means: np.ndarray) -> Statistic:
    """Return a repeated-measures ANOVA with the Greenhouse–Geisser correction.

    The correction is needed because models that share songs violate sphericity.
    """
    n = len(means)
    within = means - means.mean(axis=1, keepdims=True)
    if n < 2 or np.trace(spread := np.cov(within.T)) < 1e-12:
        return lacking(name, "it takes two participants who rated every model, and differ", n)
    f = n * (within.mean(axis=0) ** 2).sum() / np.trace(spread)
    df = np.trace(spread) ** 2 / (spread**2).sum()
    p_value = float(stats.f.sf(f, df, df * (n - 1)))
    return Statistic(name, float(f), n, df1=float(df), df2=float(df * (n - 1)), p_value=p_value)


def _difference(means: pd.DataFrame, model: str, other: str, *, between: bool) -> Statistic:
    labels: dict[str, Any] = {"model": model, "segment": f"against {other}"}
    pair = means[[model, other]] if between else means[[model, other]].dropna()
    ours, theirs = pair[model].dropna(), pair[other].dropna()
    n = len(pair.dropna(how="all"))
    spread = max(ours.std(), theirs.std()) if between else (ours - theirs).std()
    if min(len(ours), len(theirs)) < 2 or spread < 1e-9:
        return lacking("difference", "it takes two participants who differ", n, **labels)
    test = (
        stats.ttest_ind(ours, theirs, equal_var=False) if between else stats.ttest_rel(ours, theirs)
    )
    sem = np.hypot(ours.sem(), theirs.sem()) if between else (ours - theirs).sem()
    found = {"sem": sem, "df1": test.df, "p_value": test.pvalue}
    values: dict[str, Any] = {name: float(value) for name, value in found.items()}
    return Statistic("difference", float(ours.mean() - theirs.mean()), n, **labels | values)
