import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import NormalIndPower

from jobs.experiments.experiments import Sample
from jobs.experiments.lift import lift as lift_of
from jobs.experiments.lift import split_p_value, units_needed

DRAWS = {
    "clicks": lambda random, n: random.poisson(0.5, n) * 1.0,
    "revenue": lambda random, n: (random.random(n) < 0.2) * random.lognormal(0, 1, n),
}


def lift(control, treated):
    return lift_of(control, treated, np.count_nonzero(control) + np.count_nonzero(treated))


@pytest.mark.parametrize("metric", DRAWS)
@pytest.mark.parametrize("sizes", [(1000, 1000), (1900, 100)])
def test_a_against_a_is_significant_about_once_in_twenty(metric, sizes):
    random = np.random.default_rng(0)
    tests = [lift(*(DRAWS[metric](random, n) for n in sizes)) for _ in range(600)]
    # With only twenty buyers in the small arm, the test errs on the side of caution.
    lowest = 0 if (metric, sizes[1]) == ("revenue", 100) else 0.025
    assert lowest < np.mean([p_value < 0.05 for _, p_value in tests]) < 0.075
    assert all((found.ci_low < 0 < found.ci_high) == (p > 0.05) for found, p in tests)


def test_the_interval_holds_a_planted_lift_nineteen_times_in_twenty():
    random = np.random.default_rng(0)
    found = [lift(*random.poisson([[1], [1.2]], (2, 500)) * 1.0)[0] for _ in range(600)]
    assert np.mean([each.value for each in found]) == pytest.approx(0.2, abs=0.01)
    assert 0.93 < np.mean([each.ci_low < 0.2 < each.ci_high for each in found]) < 0.97


def test_the_p_value_is_welchs_where_the_smaller_arm_varies_more():
    random = np.random.default_rng(0)
    control, treated = random.normal(5, 1, 300), random.normal(5.2, 2, 100)
    expected = stats.ttest_ind(control, treated, equal_var=False).pvalue
    assert lift(control, treated)[1] == pytest.approx(expected)


def test_the_units_needed_agree_with_statsmodels():
    control = np.random.default_rng(0).poisson(2, 1000) * 1.0
    effect = 0.05 * control.mean() / control.std(ddof=1)
    first = NormalIndPower().solve_power(effect, alpha=0.05, power=0.8, ratio=5 / 95)
    assert units_needed(control, 0.05, (0.95, 0.05)) == pytest.approx(first / 0.95, rel=1e-3)


@pytest.mark.parametrize("arms", [([0, 0], [1, 2]), ([1, 2], []), ([1] * 50, [1] * 50)])
def test_what_cannot_be_tested_has_a_reason(arms):
    found, p_value = lift(*(np.array(arm, float) for arm in arms))
    assert (bool(found.reason), found.ci_low, p_value) == (True, None, None)


def test_the_split_is_checked_against_its_weights():
    assert split_p_value([950, 50], [95, 5]) == pytest.approx(1)
    assert split_p_value([900, 100], [95, 5]) < 1e-9


def test_a_rate_finds_no_false_lift_when_a_few_units_have_most_exposures():
    random = np.random.default_rng(0)

    def arm():
        exposures = np.ceil(random.lognormal(2, 1, 400))
        clicks = random.binomial(exposures.astype(int), random.beta(1, 9, 400))
        sample = Sample.of_rate(clicks, exposures)
        assert sample.values.mean() == pytest.approx(clicks.sum() / exposures.sum())
        return sample.values

    p_values = np.array([lift(arm(), arm())[1] for _ in range(2500)])
    assert 0.035 < (p_values < 0.05).mean() < 0.07
