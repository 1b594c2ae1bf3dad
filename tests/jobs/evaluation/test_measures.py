import numpy as np
import pytest
from scipy import stats

from jobs.evaluation.accuracy import ACCURACY, Hits
from jobs.evaluation.coverage import catalogue_coverage, fallback_share, prediction_coverage
from jobs.evaluation.measurement import mean_share
from jobs.models.base import Lists
from warehouse.catalog import NONE


def measure(withheld, *lists, k):
    at = [[song in withheld for song in songs.ljust(10)] for songs in lists]
    hits = Hits(np.array(at), np.full(len(lists), len(withheld)), k)
    return {name: function(hits).mean() for name, function in ACCURACY.items()}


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
