from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.nights import asked_for, night, shown_runs, songs_for
from tests.sql import column, execute, insert_playlists, rows
from warehouse.blocks import add_blocks, list_blocks, remove_block
from warehouse.db.database import SqlDatabase
from warehouse.db.migrations import open_database, upgrade
from warehouse.errors import BadInputError, DatabaseFailedError
from warehouse.importers import ImportOptions, import_files
from warehouse.results.publishing import roll_back

SONGS = """song_id,artist,title
s,S,Start
A1,A,One
A2,A,Two
A3,A,Three
B1,B,One
R,A,One - 2011 Remaster
"""
VIEWS = ["served_recommendations", "current_recommendations"]


@pytest.fixture
def stocked(database, once):
    """For playlists `p` and `q`, the songs rank A1, A2, A3, B1, R."""

    def fill():
        Path("songs.csv").write_text(SONGS)
        import_files(database, "songs", [Path("songs.csv")], ImportOptions())
        ranking = ["s", "A1", "A2", "A3", "B1"]
        insert_playlists(
            database, {"p": "s", "q": "s"} | {str(n): ranking[:n] for n in (2, 3, 4, 5)}
        )

    once(database, fill)
    return database


def test_the_default_model_is_served_with_the_same_rows_as_its_current_lists(stocked):
    night(stocked, "popularity,noisy_bayes", top=3)
    current = rows(stocked, "SELECT * FROM current_recommendations WHERE model = 'noisy_bayes'")
    assert sorted(rows(stocked, "SELECT * FROM served_recommendations")) == sorted(current)
    assert songs_for(stocked, "p") == ["A1", "A2", "A3"]


def test_another_model_is_served_only_until_the_default_has_lists(stocked):
    for models, served in [
        ("bayes", "bayes"),
        ("noisy_bayes", "noisy_bayes"),
        ("nmf", "noisy_bayes"),
    ]:
        night(stocked, models)
        assert column(stocked, "SELECT DISTINCT model FROM served_recommendations") == [served]


def test_the_cap_per_artist_applies_before_the_cut(stocked):
    night(stocked, top=3, settings={"rules": {"per_artist": 2}})
    assert songs_for(stocked, "p") == ["A1", "A2", "B1"]
    assert column(
        stocked, "SELECT DISTINCT origin FROM served_recommendations WHERE playlist_key = 'p'"
    ) == ["model"]


def test_no_other_release_of_a_held_song_is_offered_unless_allowed(stocked):
    night(stocked)
    assert songs_for(stocked, "2") == ["A2", "A3", "B1"]
    night(stocked, settings={"rules": {"other_releases": True}})
    assert songs_for(stocked, "2") == ["A2", "A3", "B1", "R"]


def test_a_new_playlist_is_served_popular_songs_under_the_same_rules(stocked):
    night(stocked, top=2)
    insert_playlists(stocked, {"empty": "", "new": ["s", "R"]})
    add_blocks(stocked, songs=["A2"], playlist="new")
    assert songs_for(stocked, "empty") == ["s", "A1"]
    query = """
        SELECT rank, song_key, score, origin FROM served_recommendations
        WHERE playlist_key = 'new' ORDER BY rank
    """
    assert rows(stocked, query) == [(1, "A3", None, "fallback"), (2, "B1", None, "fallback")]


def test_an_empty_list_is_not_mistaken_for_a_new_playlist(stocked):
    insert_playlists(stocked, {"all": ["s", "A1", "A2", "A3", "B1", "R"]})
    night(stocked)
    execute(stocked, "DELETE FROM playlist_songs WHERE position = 6")
    assert songs_for(stocked, "all") == []


@pytest.mark.parametrize("view", VIEWS)
def test_a_takedown_acts_at_once_and_outlasts_a_rollback(stocked, view):
    night(stocked, top=2)
    night(stocked, top=2)
    [block] = add_blocks(stocked, songs=["A - One"])
    left = ["A2", "A3"] if view.startswith("served") else ["A2"]  # A spare song moves up.
    assert songs_for(stocked, "p", view) == left
    roll_back(stocked)
    assert songs_for(stocked, "p", view) == left
    remove_block(stocked, block)
    assert songs_for(stocked, "p", view) == ["A1", "A2"]


def test_served_ranks_close_up_after_a_block_and_keep_their_scores(stocked):
    query = """
        SELECT rank, score, origin FROM served_recommendations
        WHERE playlist_key = 'p' ORDER BY rank
    """
    night(stocked, top=4)
    longer = rows(stocked, query)
    night(stocked, top=3)
    add_blocks(stocked, songs=["A1"])
    assert rows(stocked, query) == [(rank - 1, *rest) for rank, *rest in longer[1:]]


@pytest.mark.parametrize("view", VIEWS)
def test_an_artist_blocked_in_one_playlist_by_plain_insert_is_replaced_the_next_night(
    stocked, view
):
    night(stocked, top=1)
    execute(
        stocked,
        """INSERT INTO blocks (artist_id, playlist_id)
           SELECT a.id, p.id FROM artists a, playlists p WHERE a.name = 'A' AND p.key = 'p'""",
    )
    left = ["B1"] if view.startswith("served") else []
    assert (songs_for(stocked, "p", view), songs_for(stocked, "q", view)) == (left, ["A1"])
    assert asked_for(stocked, "p")[0] == "B1"
    night(stocked, top=1)
    assert (songs_for(stocked, "p", view), songs_for(stocked, "q", view)) == (["B1"], ["A1"])


def test_a_block_lasts_until_its_expiry_in_any_time_zone(stocked):
    now = datetime.now(UTC)
    add_blocks(stocked, songs=["A1"], expires_at=now + timedelta(hours=1))
    execute(
        stocked,
        "INSERT INTO blocks (song_id, expires_at) SELECT id, :time FROM songs WHERE key = 'A2'",
        time=f"{now + timedelta(hours=4):%FT%T}+05:00",
    )
    night(stocked, top=2)
    assert songs_for(stocked, "p") == ["A2", "A3"]
    assert [row.song_key for row in list_blocks(stocked).values] == ["A1"]


@pytest.mark.parametrize("values", ["(1, 1, NULL)", "(NULL, NULL, NULL)", "(1, NULL, 'soon')"])
def test_a_block_that_could_not_work_is_refused(stocked, values):
    with pytest.raises(DatabaseFailedError):
        execute(stocked, f"INSERT INTO blocks (song_id, artist_id, expires_at) VALUES {values}")


def test_one_unknown_name_blocks_nothing(stocked):
    with pytest.raises(BadInputError, match="No artist"):
        add_blocks(stocked, songs=["A1"], artists=["Nobody"])
    assert not list_blocks(stocked).values


@pytest.mark.parametrize("view", VIEWS)
def test_deleted_rows_leave_the_views_and_do_not_come_back_as_others(database, view):
    insert_playlists(database, {"p": "a", "q": "abc"})
    insert_playlists(database, {"last": "a"})
    run = night(database)
    execute(
        database, "DELETE FROM songs WHERE key = 'c'", "DELETE FROM playlists WHERE key = 'last'"
    )
    insert_playlists(database, {"new": "abz"})
    assert songs_for(database, "p", view) == ["b"]
    assert songs_for(database, "new", view) == songs_for(database, "last", view) == []
    assert shown_runs(database, view) == [run]


def test_lists_published_under_the_first_schema_are_served_after_the_upgrade(url):
    database = SqlDatabase(url)
    upgrade(database, "0001")
    insert_playlists(database, {"p": "a", "q": "b"})
    execute(
        database,
        """INSERT INTO runs (kind, status, started_at, version, seed, settings)
           VALUES ('nightly', 'published', '2026-01-01', '0.1.0', 0, :settings)""",
        "INSERT INTO fits (run_id, model, params) VALUES (1, 'nmf', '{}'), (1, 'bayes', '{}')",
        "INSERT INTO lists VALUES (2, 1, :songs, :scores, 'm')",
        "INSERT INTO published VALUES ('nmf', 1), ('bayes', 2)",
        settings='{"run": {"default_model": "bayes", "top": 20}}',
        songs="[2]" if database.is_sqlite else "{2}",
        scores="[1]" if database.is_sqlite else "{1}",
    )
    with pytest.raises(BadInputError, match=r"db\.upgrade"):
        open_database(url)
    upgrade(database)
    assert songs_for(open_database(url), "p") == ["b"]


def test_a_library_gets_a_list_and_supplies_songs_but_is_no_evidence(database):
    insert_playlists(database, {"library": "axy", "p": "a", "q": "ab"})
    execute(database, "UPDATE playlists SET is_library = true WHERE key = 'library'")
    night(database)
    lists = "SELECT song_key, origin FROM served_recommendations WHERE playlist_key = :key"
    assert rows(database, lists, key="library") == [("b", "model")]
    assert rows(database, f"{lists} ORDER BY rank", key="p") == [
        ("b", "model"),
        ("x", "fallback"),
        ("y", "fallback"),
    ]


def test_a_night_of_nothing_but_libraries_is_published(database):
    insert_playlists(database, {"mine": "ab", "yours": "bc"})
    execute(database, "UPDATE playlists SET is_library = true")
    night(database, models=None)
    assert songs_for(database, "mine") == ["c"]


def test_a_model_is_retired_as_documented(stocked):
    night(stocked, "noisy_bayes,nmf")
    execute(stocked, "UPDATE fits SET has_lists = false WHERE model = 'nmf'")
    night(stocked)
    assert column(stocked, "SELECT DISTINCT model FROM current_recommendations") == ["noisy_bayes"]
    assert column(stocked, "SELECT DISTINCT model FROM fits JOIN stored_models ON fit_id = id") == [
        "noisy_bayes"
    ]
