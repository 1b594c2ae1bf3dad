from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score
from statsmodels.formula.api import ols
from statsmodels.stats.anova import AnovaRM, anova_lm

from jobs.studies.analysis.analyse import analyse
from jobs.studies.analysis.completion import _fitted, _mean_within
from jobs.studies.analysis.ratings import analyse_ratings
from jobs.studies.simulate import simulate
from jobs.studies.site.web import create_app
from tests.studies import make_study, right_answers, take_part
from warehouse.results.reports import run_report


def found(rows, statistic, **labels):
    wanted = {"statistic": statistic, "segment": "all", "cues": None, "rank": None} | labels
    [row] = [row for row in rows if all(getattr(row, k) == v for k, v in wanted.items())]
    return row


def made_up_ratings(seed=0):
    cells = product(range(12), ["a", "b", "c"], range(1, 5), [2, 4])
    ratings = pd.DataFrame(cells, columns=["participant", "model", "rank", "cues"])
    return ratings.assign(rating=np.random.default_rng(seed).integers(1, 8, len(ratings)))


def test_the_anovas_agree_with_statsmodels():
    ratings = made_up_ratings().sample(frac=0.9, random_state=0)
    ours = list(analyse_ratings(ratings))
    for statistic, terms in {
        "anova_model": "model",
        "anova_interaction": "model * C(rank)",
    }.items():
        table, row = anova_lm(ols(f"rating ~ {terms}", ratings).fit()), found(ours, statistic)
        expected = (*table.iloc[-2][["F", "PR(>F)", "df"]], table["df"].iloc[-1])
        assert (row.value, row.p_value, row.df1, row.df2) == pytest.approx(expected)
    within = AnovaRM(ratings, "rating", "participant", ["model"], aggregate_func="mean").fit()
    row = found(ours, "anova_participants")
    assert row.value == pytest.approx(within.anova_table["F Value"].item())
    assert 1 <= row.df1 <= 2
    own = ratings.query("model == 'b' and rank == 2")["rating"]
    row = found(ours, "mean_rating", model="b", rank=2)
    assert (row.value, row.sem, row.n) == pytest.approx((own.mean(), stats.sem(own), len(own)))


def test_with_two_models_the_participants_anova_is_the_paired_t_test():
    ratings = made_up_ratings().query("model != 'c'")
    means = ratings.pivot_table("rating", "participant", "model")
    ours, expected = list(analyse_ratings(ratings)), stats.ttest_rel(means["a"], means["b"]).pvalue
    assert found(ours, "anova_participants").p_value == pytest.approx(expected)
    assert found(ours, "difference", segment="against b").p_value == pytest.approx(expected)


def test_ratings_that_are_all_equal_give_reasons_in_place_of_tests():
    tests = [row for row in analyse_ratings(made_up_ratings().assign(rating=4)) if row.sem is None]
    assert len(tests) == 6
    assert all(row.value is None and row.reason for row in tests)


def test_a_planted_preference_is_recovered_and_never_pooled_with_people(database):
    study = make_study(database, "rating", pretest={"per_genre": 0})
    simulate(database, "pilot", 15, prefer="item_knn", effect=1.5)
    take_part(create_app(database, study).test_client(), "/", right_answers(study))
    results = analyse(database, "pilot").values
    difference = found(results, "difference", segment="against item_knn", simulated=True)
    assert (difference.value < -0.3, difference.p_value < 0.001) == (True, True)
    real = found(results, "mean_rating", model="bayes", simulated=False)
    assert (real.value, real.n) == (7, 30)
    report = run_report(database, "studies").only(["participants", "statistic", "model", "value"])
    assert ["real", "mean_rating", "bayes", 7] in report.values
    assert ["simulated", "participants", None, 15] in report.values


def test_f1_and_the_gradient_correlation_follow_from_the_stored_rows(sqlite):
    make_study(sqlite, trials=5, pretest={"per_genre": 0}, attention_checks=[])
    simulate(sqlite, "pilot", 8)
    results = analyse(sqlite, "pilot").values
    query = """
        SELECT c.*, score FROM study_choices c JOIN trial_scores USING (trial, song_key)
        JOIN study_fits f ON f.id = study_fit_id WHERE f.model = 'item_knn' AND stated
    """
    with sqlite.read() as connection:
        rows = pd.read_sql(query, connection)
    rows["chance"] = rows.score / rows.groupby(["participant", "trial"]).score.transform("max")
    responses = [each for _, each in rows.groupby(["participant", "trial"])]
    for statistic, model, pair in [
        ("f1_playlist", "people", lambda r: (r.level == "in_playlist", r.chosen)),
        ("f1_playlist", "item_knn", lambda r: (r.level == "in_playlist", r.chance >= 0.5)),
        ("f1_people", "item_knn", lambda r: (r.chosen, r.chance >= 0.5)),
    ]:
        expected = np.mean([f1_score(*pair(each)) for each in responses])
        assert found(results, statistic, model=model).value == pytest.approx(expected)
        if model != "people":
            assert found(results, statistic, model=model, segment="fitted").value >= expected
    means = rows.groupby(["level", "cues"])[["chance", "chosen"]].mean()
    row = found(results, "gradient_correlation", model="item_knn")
    assert (row.value, row.p_value) == pytest.approx(stats.pearsonr(means.chance, means.chosen))
    cell = found(results, "selection_probability", model="people", segment="in_genre", cues=3)
    assert (row.n, cell.value) == (15, pytest.approx(means.chosen["in_genre", 3]))


def test_cross_validation_does_not_reward_fitting_to_noise():
    values, folds = np.array([[1.0, 1, 0, 0.1], [0, 0, 1, 1]]), np.array([0, 0, 1, 1])
    criterion = lambda row, within: _mean_within("f1", row, within)  # noqa: E731
    fitted, unseen = _fitted(criterion, values, folds, ["first", "second"], "model")
    assert (fitted.value, fitted.params, unseen.value) == (0.525, "first", 0.025)
