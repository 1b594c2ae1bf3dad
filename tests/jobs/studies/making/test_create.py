import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from jobs.settings import Settings
from jobs.studies.design import Design
from jobs.studies.making.create import create_study
from jobs.studies.site.itinerary import balanced_order, condition
from jobs.studies.site.pages import LiveStudy
from jobs.studies.study_file import as_toml, read_design
from tests.sql import column, execute, insert_playlists, rows
from tests.stock import stock
from tests.studies import QUICK, make_study
from warehouse.errors import BadInputError


def songs_of(database, playlist):
    query = """
        SELECT s.key FROM playlists p JOIN playlist_songs e ON e.playlist_id = p.id
        JOIN songs s ON s.id = e.song_id WHERE p.key = :key
    """
    return set(column(database, query, key=playlist))


def test_a_library_is_seven_of_the_playlist_seven_of_its_genre_and_seven_of_neither(sqlite):
    study = make_study(sqlite)
    query = """
        SELECT s.key, g.name FROM songs s JOIN song_genres ON song_id = s.id
        JOIN genres g ON g.id = genre_id
    """
    genre_of = dict(rows(sqlite, query))
    assert {len(trial.cues) for trial in study.trials.values()} == {1, 2, 3, 4, 5}
    for trial in study.trials.values():
        held, cues = songs_of(sqlite, trial.playlist_key), {cue.song_key for cue in trial.cues}
        assert cues <= held - {song.song_key for song in trial.songs}
        assert set(Counter(song.level for song in trial.songs).values()) == {7}
        for key, level, *_ in trial.songs:
            in_genre = "in_genre" if genre_of[key] == trial.genre else "out_of_genre"
            assert level == ("in_playlist" if key in held else in_genre)


def test_a_hybrids_cues_come_from_both_of_its_playlists(sqlite):
    study = make_study(sqlite, "rating", rating={"cue_rule": "half"})
    assert {len(trial.cues) for trial in study.trials.values()} == {2, 4, 6}
    for trial in study.trials.values():
        first, second = (
            songs_of(sqlite, k) for k in (trial.playlist_key, trial.other_playlist_key)
        )
        cues = [cue.song_key for cue in trial.cues]
        assert set(cues) <= first | second
        assert cues[0] in first and cues[1] in second  # noqa: PT018
        listed = [entry for s in trial.songs for entry in study.listings[trial.trial, s.song_key]]
        assert sorted(listed) == [(m, r) for m in QUICK["models"] for r in range(1, 11)]


def test_a_model_that_ignores_the_cues_is_reported_before_anyone_is_recruited(sqlite, caplog):
    make_study(sqlite)
    choices = {"rating": {"cue_rule": "half", "pairing": "any"}}
    design = Design(task="rating", parameters={"bayes": {"genres": 0}}, **QUICK | choices)
    health = create_study(sqlite, Settings(), "hybrids", design, dry_run=True)
    shares = {(row.model, row.cues): row.fallback_share for row in health}
    assert shares["bayes", 6] > 0.8 > shares["item_knn", 6]
    assert "of bayes's songs owe nothing to the cues" in caplog.text
    assert column(sqlite, "SELECT name FROM studies") == ["pilot"]


def test_a_study_outlasts_its_catalogue_and_cannot_be_made_again(database):
    study = make_study(database, "rating")
    execute(database, "DELETE FROM playlists", "DELETE FROM songs")
    assert LiveStudy.load(database, "pilot") == study
    with pytest.raises(BadInputError, match="never changes"):
        make_study(database, empty=False)


@pytest.mark.parametrize(
    ("length", "missing"), [(5, "No playlist has the 13 different songs"), (20, "has a genre")]
)
def test_a_catalogue_that_cannot_fill_a_library_is_told_what_is_missing(sqlite, length, missing):
    insert_playlists(sqlite, {f"p{p}": [f"s{p + s}" for s in range(length)] for p in range(9)})
    with pytest.raises(BadInputError, match=missing):
        make_study(sqlite, empty=False)


@pytest.mark.parametrize("task", ["completion", "rating"])
def test_a_written_study_file_reads_back_as_the_same_design(task):
    survey = [{"key": "age", "text": 'How "old"\n?', "options": ["young", "old"]}]
    design = Design(task=task, survey=survey, parameters={"bayes": {"sigma": 10}})
    Path("study.toml").write_text(as_toml(design), encoding="utf-8")
    assert read_design(Path("study.toml")) == design


def test_a_mistyped_key_is_named():
    Path("study.toml").write_text("[pretest]\npass_marks = 0.5")
    with pytest.raises(BadInputError, match=r"pretest\.pass_marks.*closest is pass_mark"):
        read_design(Path("study.toml"), task="rating")


@pytest.mark.parametrize("conditions", [2, 3, 4, 5])
def test_every_condition_takes_each_place_and_follows_each_other_equally_often(conditions):
    orders = [balanced_order(conditions, ordinal) for ordinal in range(2 * conditions)]
    places = Counter(place for order in orders for place in enumerate(order))
    successions = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(places), set(places.values())) == (conditions**2, {2})
    assert (len(successions), set(successions.values())) == (conditions * (conditions - 1), {2})


def test_groups_between_subjects_are_random_and_even():
    design = Design(task="rating", subjects="between")
    drawn = [condition(design, ordinal) for ordinal in range(40)]
    assert Counter(drawn) == dict.fromkeys(design.models, 10)
    assert drawn != drawn[:4] * 10


@pytest.mark.parametrize("task", ["completion", "rating"])
def test_songs_without_genres_take_those_of_their_playlists(sqlite, task):
    execute(
        stock(sqlite, 400, 400),
        "UPDATE playlists SET genre = CASE WHEN name LIKE '%Pop%' THEN 'bright' ELSE 'dark' END",
        "DELETE FROM song_genres",
    )
    query = """
        SELECT s.key, genre FROM playlists p JOIN playlist_songs ON playlist_id = p.id
        JOIN songs s ON s.id = song_id
    """
    declared, study = set(rows(sqlite, query)), make_study(sqlite, task, empty=False)
    for trial in study.trials.values():
        for key, level, *_ in trial.songs:
            assert ((key, trial.genre) in declared) == (level != "out_of_genre")
    assert rows(sqlite, "SELECT * FROM song_genres") == []


def test_every_table_that_the_docs_add_can_be_pasted_below_the_template():
    docs = (Path(__file__).parents[4] / "docs" / "studies.md").read_text()
    examples = re.findall(r"```toml\n(\[\[.*?)```", docs, re.S)
    template = as_toml(read_design(None, task="rating"))
    Path("study.toml").write_text("\n".join([template, *examples]), encoding="utf-8")
    design = read_design(Path("study.toml"))
    assert all([design.survey, design.pretest.questions, design.variants])


def test_a_study_that_would_strand_those_who_fail_the_pretest_is_warned_of(sqlite, caplog):
    make_study(sqlite, finished={"code": "C1"}, screened_out={"code": "S1"})
    assert "[screened_out]" not in caplog.text
    make_study(sqlite, name="second", empty=False, finished={"code": "C1"})
    assert "has [finished] but no [screened_out]" in caplog.text


def test_the_default_grid_holds_every_value_that_the_paper_arrives_at():
    grid = Design(task="completion").analysis.grid
    fitted = {
        "bayes": {"epsilon": {1e-6, 1e-4}, "sigma": {150}, "genre_weight": {0.1}},
        "prototype": {"decay": {1, 25}},
        "item_knn": {"neighbours": {2}},
        "nmf": {"factors": {100}},
    }
    for model, parameters in fitted.items():
        assert all(values < set(grid[model][name]) for name, values in parameters.items())
