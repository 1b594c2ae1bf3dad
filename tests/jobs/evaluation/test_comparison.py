import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from jobs.evaluation.comparison import Hypothesis, compare, explore, holm, judge
from jobs.evaluation.metrics.estimates import Key, Tally

NDCG, MAE = Key("ndcg", 20, "playlist"), Key("mae", None, "listener")


def findings_of(key, *models):
    return {fit: {key: Tally.of(np.arange(len(v)), np.array(v))} for fit, v in enumerate(models)}


def test_pairs_are_tested_as_scipy_does_and_corrected_as_holm_says():
    models = np.random.default_rng(0).random((3, 40)) + np.array([[0.2], [0.1], [0]])
    rows = list(explore(findings_of(NDCG, *models), [NDCG]))
    for row in rows:
        expected = stats.ttest_rel(models[row["fit_id"]], models[row["other_fit_id"]])
        assert row["p_value"] == pytest.approx(expected.pvalue)
        assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected.confidence_interval())
    rows.sort(key=lambda row: row["p_value"])
    scaled = [row["p_value"] * factor for row, factor in zip(rows, (3, 2, 1), strict=True)]
    assert [row["p_holm"] for row in rows] == pytest.approx(np.maximum.accumulate(scaled))


def test_two_equally_good_models_differ_in_one_comparison_of_twenty():
    random, verdicts = np.random.default_rng(0), []
    for _ in range(1000):
        ease = random.beta(0.3, 3, 200)  # Most playlists are hard for every model.
        findings = findings_of(NDCG, *random.binomial(5, ease, (2, 200)) / 5)
        verdicts += [row["verdict"] for row in explore(findings, [NDCG])]
    assert 0.035 < 1 - verdicts.count("inconclusive") / 1000 < 0.065


@pytest.mark.parametrize(("key", "verdict"), [(NDCG, "supported"), (MAE, "refuted")])
def test_a_verdict_knows_which_way_is_better(key, verdict):
    findings = findings_of(key, [0.9, 0.8, 0.91, 0.7], [0.2, 0.2, 0.3, 0.1])
    [row] = judge([compare(findings, 0, 1, key)], "hypothesis")
    assert row["verdict"] == verdict


@pytest.mark.parametrize("values", [[0.5], [0.5, 0.7]])
def test_what_cannot_be_tested_has_a_reason(values):
    [row] = explore(findings_of(NDCG, values, values), [NDCG])
    assert (row["p_value"], bool(row["reason"])) == (None, True)


def test_a_claim_may_name_a_cut_off_and_a_segment():
    claim = Hypothesis.parse("a  beats b on Recall@20 in genre=Hip Hop")
    assert claim == ("a", "b", "recall", 20, "genre=Hip Hop")
    assert Hypothesis.parse("a>b:ndcg").key({NDCG: None}, "playlist") == NDCG


@given(st.lists(st.sampled_from([0, 0.01, 1]) | st.floats(0, 1), min_size=1, max_size=8))
@settings(max_examples=15)
def test_holms_correction_is_that_of_statsmodels(p_values):
    assert holm(p_values) == multipletests(p_values, method="holm")[1].tolist()
