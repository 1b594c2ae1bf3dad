"""Variants of one model as a study's conditions, and side-by-side questions."""

from collections import Counter

import pandas as pd
import pytest
from pydantic import ValidationError
from scipy import stats

from jobs.studies.analysis.analyse import analyse
from jobs.studies.analysis.preferences import analyse_preferences
from jobs.studies.design import Design
from jobs.studies.simulate import simulate
from jobs.studies.site.itinerary import main_part
from jobs.studies.site.web import create_app
from tests.sql import column, rows
from tests.studies import make_study, take_part
from warehouse.errors import BadInputError
from warehouse.studies.store import Trial

VARIANTS = [
    {"name": "plain", "model": "item_knn"},
    {"name": "explained", "model": "item_knn", "explanations": True},
    {"name": "diverse", "model": "item_knn", "diversity": 0.7},
]
NO_PRETEST = {"pretest": {"per_genre": 0}, "attention_checks": []}


def test_a_page_shows_one_variant_and_only_that_one_has_explanations(sqlite):
    study = make_study(sqlite, "rating", variants=VARIANTS, **NO_PRETEST)
    pages = take_part(create_app(sqlite, study).test_client(), "/", {})[1:-1]
    shown = column(sqlite, "SELECT model FROM study_pages ORDER BY step")
    assert sorted(shown) == ["diverse", "explained", "plain"]
    assert [page.count("Because") for page in pages] == [10 * (m == "explained") for m in shown]
    assert not any(name in "".join(pages) for name in shown)
    assert rows(sqlite, "SELECT count(*) FROM study_ratings GROUP BY trial, model") == [(10,)] * 3
    for (trial, _, model), why in study.explanations.items():
        cues = [cue.title for cue in study.trials[trial].cues]
        assert model != "explained" or any(title in why for title in [*cues, "popular"])


def test_a_diverse_list_has_more_artists_and_a_cap_holds(sqlite):
    capped = {"name": "capped", "model": "item_knn", "per_artist": 1}
    make_study(sqlite, "rating", variants=[*VARIANTS, capped], trials=4)
    query = """
        SELECT model, avg(artists) FROM (
            SELECT model, count(DISTINCT artist) AS artists FROM study_fits
            JOIN trial_scores ON study_fit_id = id JOIN trial_songs USING (trial, song_key)
            GROUP BY model, trial
        ) GROUP BY model
    """
    artists = dict(rows(sqlite, query))
    assert artists["capped"] == 10 >= artists["diverse"] > artists["plain"] == artists["explained"]


def test_variants_are_crossed_with_cue_counts_and_sides_are_balanced():
    design = Design(task="rating", variants=VARIANTS, trials=9, comparison={"trials": 3})
    shapes = [(item, cues) for item in range(12) for cues in design.cues]
    trials = [Trial(n, item, "", "", "g", [""] * cues, []) for n, (item, cues) in enumerate(shapes)]
    sides, firsts = Counter(), Counter()
    for ordinal in range(6):
        steps = [s for s in main_part(design, trials, {"g"}, ordinal) if s.kind != "check"]
        met = [shapes[int(step.subject)] for step in steps]
        assert len({item for item, _ in met}) == 12
        shown = [(cues, *step[2:]) for (_, cues), step in zip(met, steps, strict=True)]
        assert len(set(shown[:9])) == 9
        firsts[steps[0].model] += 1
        sides.update(shown[9:])
    assert (len(sides), set(sides.values()), set(firsts.values())) == (18, {1}, {2})


def test_a_planted_preference_is_recovered_from_ratings_and_comparisons(database):
    comparison = {"trials": 4}
    make_study(
        database, "rating", variants=VARIANTS[:2], trials=2, comparison=comparison, **NO_PRETEST
    )
    simulate(database, "pilot", 12, prefer="explained", effect=1.5)
    found = {
        row.statistic: row for row in analyse(database, "pilot").values if row.p_value is not None
    }
    for statistic, least in [("difference", 0.8), ("preference", 0.75)]:
        row = found[statistic]
        assert (row.model, row.segment, row.n) == ("explained", "against plain", 12)
        assert (row.value > least, row.p_value < 0.01) == (True, True)
    assert found["left_preference"].value == pytest.approx(0.5, abs=0.15)


def test_each_participant_counts_once_and_no_preference_counts_half():
    answers = [(1, "a", "b", "a")] * 8 + [
        (2, "b", "a", "b"),
        (2, "a", "b", None),
        (3, "b", "a", "a"),
    ]
    columns = ["participant", "left_model", "right_model", "preferred"]
    preference, left = analyse_preferences(pd.DataFrame(answers, columns=columns))
    expected = stats.ttest_1samp([1, 0.25, 1], 0.5).pvalue
    assert (preference.value, preference.n, preference.p_value) == pytest.approx(
        (0.75, 3, expected)
    )
    assert left.value == pytest.approx((1 + 0.75 + 0) / 3)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"task": "completion", "variants": VARIANTS}, "need the task rating"),
        ({"variants": VARIANTS * 2}, "two have one name"),
        ({"variants": VARIANTS, "trials": 2}, "one for each"),
        ({"comparison": {"trials": 1}, "subjects": "between"}, "within"),
        ({"comparison": {"trials": 1}, "models": ["bayes"]}, "two models"),
        ({"trials": 0}, "at least one"),
    ],
)
def test_a_design_that_compares_nothing_is_refused(choices, message):
    with pytest.raises(ValidationError, match=message):
        Design(**{"task": "rating"} | choices)


def test_explanations_need_a_model_that_gives_reasons(sqlite):
    with pytest.raises(BadInputError, match="gives reasons"):
        make_study(sqlite, "rating", variants=[VARIANTS[1] | {"model": "prototype"}])
