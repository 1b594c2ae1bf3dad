import numpy as np
import pytest
import pytrec_eval
import statsmodels.api as sm
from scipy import stats

from jobs.evaluation.metrics.accuracy import ACCURACY, Hits
from jobs.evaluation.metrics.coverage import (
    catalogue_coverage,
    fallback_share,
    gini,
    prediction_coverage,
)
from jobs.evaluation.metrics.discovery import diversity, novelty
from jobs.evaluation.metrics.estimates import Key, Tally, estimate, pool
from jobs.evaluation.metrics.rating_errors import Confusion, ratios
from jobs.models.base import Lists
from tests.catalogs import catalog_of
from warehouse.data.arrays import NONE


def measure(withheld, *lists, k):
    at = [[song in withheld for song in songs.ljust(10)] for songs in lists]
    hits = Hits(np.array(at), np.full(len(lists), len(withheld)), k)
    return {name: function(hits).mean() for name, function in ACCURACY.items()}


def mean_share(values):
    return estimate(Key("ndcg", 1, "playlist"), Tally.of(np.arange(len(values)), values))


def test_the_worked_example():
    expected = {"precision": 0.4, "recall": 2 / 3, "f1": 0.5, "ndcg": 0.4982}
    expected |= {"reciprocal_rank": 0.5, "r_precision": 1 / 3}
    measured = measure("abc", "xaybz", k=5)
    assert {name: measured[name] for name in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("songs", ["abcde", "a"])
def test_precision_divides_by_k_even_for_a_short_list(songs):
    measured = measure("a", songs, k=5)
    assert (measured["precision"], measured["recall"]) == (0.2, 1)


def test_the_ideal_list_is_cut_at_k_but_r_precision_is_not():
    measured = measure("abc", "abc", k=2)
    assert (measured["ndcg"], measured["r_precision"]) == pytest.approx((1, 1))


def test_a_case_without_a_list_counts_as_zero():
    assert measure("ab", "ab", "", k=2) == pytest.approx(dict.fromkeys(ACCURACY, 0.5))
    songs = np.array([[0, 1], [NONE, NONE]])
    lists = Lists(songs, np.ones((2, 2)), songs != NONE)
    assert prediction_coverage(lists).mean() == fallback_share(lists).mean() == 0.5


def test_an_interval_is_students():
    values = np.random.default_rng(0).random(30)
    estimate = mean_share(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.ci_low, estimate.ci_high) == pytest.approx(expected)


def test_one_case_has_no_interval_and_says_why():
    assert mean_share(np.array([0.5])) == (0.5, None, None, 1, "an interval needs two cases")


def test_catalogue_coverage_has_the_jackknifes_interval():
    songs = np.random.default_rng(0).geometric(0.02, (40, 5))
    without = [len(np.unique(np.delete(songs, row, axis=0))) / 1000 for row in range(40)]
    estimate = catalogue_coverage(songs, 1000)
    assert estimate.value == len(np.unique(songs)) / 1000
    margin = stats.t.ppf(0.975, 39) * np.sqrt(39 * np.var(without))
    assert estimate.ci_high - estimate.value == pytest.approx(margin)


def test_ranking_measures_agree_with_trec_eval_on_random_lists():
    random = np.random.default_rng(0)
    names = {"precision": "P_10", "recall": "recall_10", "ndcg": "ndcg_cut_10", "map": "map_cut_10"}
    names |= {"reciprocal_rank": "recip_rank", "r_precision": "Rprec", "hit_rate": "success_10"}
    for _ in range(200):
        songs, withheld = (
            "".join(random.permutation(list("abcdefghijklmnopqrst"))[: random.integers(1, 11)])
            for _ in range(2)
        )
        judge = pytrec_eval.RelevanceEvaluator({"q": dict.fromkeys(withheld, 1)}, {*names.values()})
        theirs = judge.evaluate({"q": {song: -1.0 * at for at, song in enumerate(songs)}})["q"]
        ours = measure(withheld, songs, k=10)
        assert [ours[name] for name in names] == pytest.approx([theirs[n] for n in names.values()])


def test_the_lectures_confusion_matrix():
    liked, said = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [40, 20, 10, 30], axis=1) > 0
    confusion = Confusion.of(liked, said)
    found = {name: t.sum() / b.sum() for name, (t, b) in ratios(liked * 0, confusion, said).items()}
    assert [cell.sum() for cell in confusion] == [40, 20, 10, 30]
    assert (found["precision"], round(found["recall"], 3), found["accuracy"]) == (0.8, 0.667, 0.7)


def test_a_busy_listener_weighs_more_over_predictions_than_over_listeners():
    squares = Tally.of(np.array([1, 1, 1, 2]), np.array([0, 0, 0, 16.0]))
    assert estimate(Key("rmse", None, "prediction"), squares).value == 2
    errors = Tally.of(np.array([1, 1, 1, 2]), np.array([0, 0, 0, 4.0]))
    means = [estimate(Key("mae", None, average), errors) for average in ("prediction", "listener")]
    assert [(mean.value, mean.n) for mean in means] == [(1, 4), (2, 2)]


def test_an_interval_over_predictions_is_clustered_by_listener():
    random = np.random.default_rng(0)
    listeners = random.integers(30, size=400)
    errors = random.random(400) + listeners / 30
    ours = estimate(Key("mae", None, "prediction"), Tally.of(listeners, errors))
    theirs = sm.OLS(errors, np.ones(400)).fit("pinv", "cluster", {"groups": listeners}, use_t=True)
    assert [ours.ci_low, ours.ci_high] == pytest.approx(theirs.conf_int()[0])


def test_a_listener_who_is_in_two_folds_is_one_unit():
    key = Key("mae", None, "listener")
    folds = [{key: Tally.of(np.array(units), np.ones(2))} for units in ([1, 2], [2, 3])]
    assert estimate(key, pool(folds)[key]).n == 3


def test_what_no_case_has_is_null_with_a_reason():
    found = estimate(Key("precision", None, "listener"), Tally.of(np.arange(2), np.zeros(2), 0))
    assert (found.value, found.n, bool(found.reason)) == (None, 0, True)


def test_gini_diversity_and_novelty():
    assert [gini(np.array([songs]), 4).value for songs in ([0, 1, 2, 3], [0, 0])] == [0, 0.75]
    catalog = catalog_of({"1": "ab", "2": "ab", "3": "c"})
    lists = np.array([[0, 1, NONE], [0, 1, 2], [2, NONE, NONE]])
    np.testing.assert_allclose(diversity(lists, catalog), [0, 2 / 3, np.nan], atol=1e-12)
    assert novelty(lists, catalog)[[0, 2]] == pytest.approx(np.log2([4 / 3, 2]))
