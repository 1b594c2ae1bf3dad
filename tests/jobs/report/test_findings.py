"""The page says what `experiment analyse` and `study analyse` say."""

from types import SimpleNamespace

import pytest

import segue
from jobs.experiments.cautions import cautions
from tests.nights import night
from tests.pages import cells, page_of, words
from tests.sql import execute, insert_playlists
from tests.studies import make_study

EVENTS = """
    INSERT INTO events (playlist_id, kind) SELECT unit_id, :kind FROM experiment_assignments
    WHERE arm = :arm ORDER BY unit_id LIMIT :units
"""


@pytest.fixture
def analysed(sqlite):
    """Log so many events of each kind and arm, and return the analysis and its part of the page."""
    insert_playlists(sqlite, {f"p{n}": "ab" if n else "abc" for n in range(400)})
    night(sqlite, "item_knn,popularity", evaluate=False)
    db = segue.connect(str(sqlite))
    db.experiments.create("trial", "item_knn,popularity", metric="saves")

    def analysed(**events):
        for kind, counts in events.items():
            for arm, units in zip("AB", counts, strict=True):
                execute(sqlite, EVENTS, kind=kind, arm=arm, units=units)
        results = db.experiments.analyse("trial")
        [section] = page_of(sqlite).find_class("ab-test")
        assert [*map(words, section.find_class("notice"))] == results.notes[:-1]
        return results, section

    return analysed


def test_every_arm_is_shown_with_all_its_figures_and_the_primary_metric_first(analysed):
    results, section = analysed(click=(50, 50), save=(60, 120))
    control, arm = results.where(metric="saves")
    assert [*map(words, section.iter("h3"))][:2] == ["saves the primary metric", "clicks secondary"]
    assert cells(section) == [
        ["A", "item_knn", str(control.n), f"{control.mean:.4g}", "", "", "", "the control"],
        [
            *("B", "popularity", str(arm.n), f"{arm.mean:.4g}", f"{arm.lift:+.1%}"),
            *(f"{arm.ci_low:+.1%} to {arm.ci_high:+.1%}", "< 0.001", "better"),
        ],
    ]
    assert not section.find_class("notice")


@pytest.mark.parametrize(
    ("events", "warning", "charts"),
    [
        ({"save": (0, 40)}, "The control has no saves", 0),
        ({"click": (50, 60)}, "No arm has any saves, the primary metric", 2),
        ({"save": (1, 9)}, "in saves rests on too few events", 0),
        ({"save": (6, 60)}, "in saves rests on too few events", 1),
        ({"exposure": (190, 90), "save": (50, 50)}, "The split is broken", 0),
    ],
)
def test_a_result_that_could_mislead_is_shown_with_a_warning(analysed, events, warning, charts):
    _, section = analysed(**events)
    assert warning in words(section)
    assert [row[:2] for row in cells(section)] == [["A", "item_knn"], ["B", "popularity"]]
    assert len(section.findall(".//img")) == charts


def test_a_test_that_is_not_analysed_yet_is_named(sqlite, analysed):
    [section] = page_of(sqlite).find_class("ab-test")
    assert "not been analysed yet" in words(section)


def test_an_interval_without_zero_beside_no_verdict_is_explained():
    shared = {"metric": "clicks", "n": 500, "mean": 1.0, "split_p_value": 0.5, "is_primary": True}
    unsure = {"lift": 0.1, "ci_high": 0.2, "verdict": "inconclusive"}
    rows = [
        SimpleNamespace(arm="A", lift=None, **shared),
        SimpleNamespace(arm="B", ci_low=0.01, **unsure, **shared),
        SimpleNamespace(arm="C", ci_low=-0.01, **unsure, **shared),
    ]
    [caution] = cautions(rows)
    assert caution.startswith("Arm B's interval for clicks excludes 0, but is for that arm alone")


def test_a_study_shows_its_participants_exclusions_and_tests(sqlite):
    make_study(sqlite, "rating")
    studies = segue.connect(str(sqlite)).studies
    studies.simulate("pilot", participants=8)
    execute(sqlite, "UPDATE participants SET excluded = 'attention' WHERE id <= 2")
    summary = studies.analyse("pilot").summary
    [section] = page_of(sqlite).find_class("study")
    people, excluded, *_ = summary.where(statistic=["participants", "excluded"])["value"]
    assert excluded >= 2
    assert f"{people:.0f} participants analysed, {excluded:.0f} excluded (attention: 2" in words(
        section
    )
    assert "SIMULATED" in words(section.find("h2"))
    shown = {row[0].removesuffix(" (F)"): row for row in cells(section)}
    for test in summary.where(statistic=["anova_participants", "difference"]):
        _, _, value, _, n, _, p_value = shown[test.statistic]
        assert (value, n) == (f"{test.value:,.3f}", str(test.n))
        assert p_value == ("< 0.001" if test.p_value < 0.001 else f"{test.p_value:.3f}")
