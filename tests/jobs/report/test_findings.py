"""The page says what `experiment analyse` and `study analyse` say."""

from datetime import UTC, datetime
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


def conclusion(section):
    return " ".join(map(words, section.find_class("conclusion")))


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
        said = [*section.find_class("notice"), *section.find_class("counted")]
        assert [*map(words, said)] == results.notes[:-1]
        return results, section

    return analysed


def test_every_arm_is_shown_with_all_its_figures_and_the_primary_metric_first(analysed):
    results, section = analysed(click=(50, 50), save=(60, 120))
    control, arm = results.where(metric="saves")
    assert [*map(words, section.iter("h3"))][:2] == ["saves the primary metric", "clicks secondary"]
    assert cells(section) == [
        ["A", "item_knn", "the control", "", "", "", str(control.n), f"{control.mean:.4g}"],
        [
            *("B", "popularity", "better", f"{arm.lift:+.1%}"),
            *(f"{arm.ci_low:+.1%} to {arm.ci_high:+.1%}", "< 0.001", str(arm.n), f"{arm.mean:.4g}"),
        ],
    ]
    assert conclusion(section).startswith("popularity (arm B) is better than item_knn in saves, by")
    assert not section.find_class("notice")


@pytest.mark.parametrize(
    ("events", "warning", "charts"),
    [
        ({"save": (0, 40)}, "mean of saves is 0", 0),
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


@pytest.mark.parametrize(
    ("saves", "verdict"),
    [((0, 73), "better"), ((0, 12), "better"), ((12, 0), "worse"), ((0, 2), "inconclusive")],
)
def test_a_difference_is_tested_without_a_lift_or_with_few_events(analysed, saves, verdict):
    results, _ = analysed(save=saves)
    assert results.where(metric="saves", arm="B")["verdict"] == [verdict]


def test_a_large_mean_has_no_exponent(sqlite, analysed):
    execute(
        sqlite,
        "INSERT INTO events (playlist_id, kind, value) SELECT id, 'time', 16290 FROM playlists",
    )
    _, section = analysed()
    assert "16,290" in words(section)
    assert "e+0" not in words(section)


def test_figures_are_out_of_date_until_a_night_or_the_stop_analyses_them(database):
    def section():
        [found] = page_of(database).find_class("ab-test")
        assert bool(found.find_class("outdated")) != bool(conclusion(found))
        return found

    insert_playlists(database, {f"p{n}": "ab" if n else "abc" for n in range(200)})
    db = segue.connect(database.url.render_as_string(hide_password=False))
    night(database, "item_knn,popularity", evaluate=False)
    db.experiments.create("trial", "item_knn,popularity", metric="saves")
    execute(database, EVENTS, kind="save", arm="B", units=40)
    db.experiments.analyse("trial", effect="20%")
    assert "is better" in conclusion(section())

    execute(database, EVENTS, kind="save", arm="A", units=90)
    assert cells(section())[1][2].startswith("better (out of date)")
    assert "figures of trial are out of date" in db.report("experiments").notes[0]
    night(database, "item_knn,popularity", evaluate=False)
    assert "is worse" in conclusion(section())
    assert not db.report("experiments").notes
    assert db.sql("SELECT DISTINCT effect FROM experiment_results")["effect"] == [0.2]

    execute(database, EVENTS, kind="save", arm="B", units=90)
    db.experiments.stop("trial")
    later = "INSERT INTO events (playlist_id, kind, occurred_at) VALUES (1, 'save', '2999-01-01')"
    execute(database, later)
    assert "not shown to differ" in conclusion(section())
    execute(database, "DELETE FROM events WHERE id = 1")
    assert section().find_class("outdated")


def test_no_event_counts_while_an_arm_does_not_get_its_model(database):
    def log(arm, units):
        event = {"kind": "save", "occurred_at": datetime.now(UTC).isoformat()}
        keys = db.sql(f"SELECT key FROM experiment_assignments WHERE arm = '{arm}'")["key"]
        db.import_events([event | {"playlist_id": key} for key in keys[:units]])

    insert_playlists(database, {f"p{n}": "ab" if n else "abc" for n in range(200)})
    db = segue.connect(database.url.render_as_string(hide_password=False))
    db.run(["item_knn"], evaluate=False)
    db.run(["item_knn", "popularity"], evaluate=False)
    db.experiments.create("trial", "item_knn,popularity", metric="saves")
    db.rollback()
    log("A", 5)
    log("B", 70)
    assert "Serving popularity" not in db.run(["item_knn"], evaluate=False).serving
    [section] = page_of(database).find_class("ab-test")
    assert conclusion(section).startswith("There is no result on popularity (arm B) yet")
    assert "Arm B did not get popularity from" in words(section)
    assert "75 events in all" in words(section)

    assert "(arm B of the A/B test trial)" in db.run(["popularity"], evaluate=False).serving
    log("A", 40)
    control, arm = db.experiments.analyse("trial").where(metric="saves")
    assert (round(control.mean * control.n), arm.mean, arm.verdict) == (40, 0, "worse")


def test_a_completion_study_is_summed_up_until_its_responses_change(database):
    make_study(database, "completion")
    studies = segue.connect(database.url.render_as_string(hide_password=False)).studies
    studies.simulate("pilot", participants=6)
    summary = studies.analyse("pilot").summary
    [section] = page_of(database).find_class("study")
    fitted = summary.where(statistic="f1_people", segment="cross_validated")
    best = max(fitted, key=lambda row: row.value)
    assert f"{best.model} comes closest to their choices, with an F1 of {best.value:.2f}" in words(
        section
    )
    assert {row[0] for row in cells(section)} == {"people", *fitted["model"]}
    assert "f1_" not in words(section)

    execute(database, "UPDATE participants SET excluded = 'attention' WHERE id <= 3")
    [section] = page_of(database).find_class("study")
    assert (conclusion(section), len(section.find_class("outdated"))) == ("", 1)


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
    assert "were rated highest" in conclusion(section)
    shown = {row[0]: row for row in cells(section)}
    names = {
        "anova_participants": "F of the models, by participant",
        "difference": "Difference in mean rating",
    }
    for test in summary.where(statistic=[*names]):
        _, _, value, _, n, _, p_value = shown[names[test.statistic]]
        assert (value, n) == (f"{test.value:,.3f}", str(test.n))
        assert p_value == ("< 0.001" if test.p_value < 0.001 else f"{test.p_value:.3f}")
