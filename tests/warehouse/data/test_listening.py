import numpy as np
import pytest

from tests.catalogs import listening_of
from tests.sql import execute, insert_playlists
from warehouse.data.snapshot import take_full_snapshot

DAY = 86_400


def by_key(listening, matrix, listener=0):
    row = matrix[[listener]]
    return dict(zip(listening.catalog.songs.keys[row.indices], row.data.tolist(), strict=True))


def liking(songs):
    listening = listening_of({"u": songs, "other": {"a": 1000}})
    return by_key(listening, listening.liking, 1)


def test_plays_are_damped_and_relative_to_the_listener():
    assert liking({"a": 1, "b": 81}) == pytest.approx({"a": 41**-0.25, "b": 3 * 41**-0.25})
    assert liking({"a": 10, "b": 810}) == pytest.approx(liking({"a": 1, "b": 81}))


def test_recent_plays_count_more_and_old_ones_still_count():
    ages = {"new": 0, "half": 180, "old": 9000}
    found = liking({song: {"listens": 5, "times": (1e4 - age) * DAY} for song, age in ages.items()})
    assert found == pytest.approx({"new": 1.6, "half": 1, "old": 0.4})


def test_likes_playlists_ratings_and_skips_each_have_their_say():
    songs = {
        "usual": 4,
        "liked": {"liked": True},
        "saved": {"saved": True, "skips": 9},
        "hated": {"listens": 4, "ratings": 1.0},
        "loved": {"ratings": 5.0},
        "mixed": {"listens": 4, "skips": 8},
        "once": {"skips": 1},
        "often": {"skips": 3},
        "always": {"listens": 4, "skips": 40},
    }
    assert liking(songs) == pytest.approx(
        {"usual": 1, "liked": 1.5, "saved": 1, "loved": 1.25, "mixed": 0.5}
    )
    listening = listening_of({"u": songs})
    assert by_key(listening, listening.skipping) == pytest.approx({"often": 2 / 3, "always": 1})
    enjoyed = listening.heard.songs[listening.heard.enjoyed(listening.scales)]
    assert {*listening.catalog.songs.keys[enjoyed]} == {"usual", "liked", "saved", "loved", "mixed"}


def add_plays(database, *plays):
    """Each is a song's key, a day of January 2025 or None, and other columns."""
    execute(database, "INSERT INTO listeners (key) VALUES ('u') ON CONFLICT DO NOTHING")
    for song, day, more in plays:
        values = {"played_at": day and f"2025-01-{day:02} 00:00:00+00:00", **more}
        execute(
            database,
            f"INSERT INTO plays (listener_id, song_id, {', '.join(values)}) "
            f"SELECT 1, id, :{', :'.join(values)} FROM songs WHERE key = :song",
            song=song,
            **values,
        )


def heard_by_key(listening, *fields):
    heard = listening.heard
    columns = (getattr(heard, field).tolist() for field in fields)
    return dict(
        zip(listening.catalog.songs.keys[heard.songs], zip(*columns, strict=True), strict=True)
    )


def test_the_snapshot_sums_plays_and_adds_the_playlists_that_a_listener_owns(database):
    insert_playlists(database, {"mine": "ae", "theirs": "bcd", "namesake": "f"})
    execute(
        database,
        "UPDATE playlists SET owner = 'u' WHERE key <> 'theirs'",
        "UPDATE playlists SET source = 'elsewhere' WHERE key = 'namesake'",
    )
    add_plays(
        database,
        *[("a", 1, {}), ("a", 3, {"ms_played": 200_000}), ("a", None, {"plays": 10})],
        *[("b", 1, {"ms_played": 900}), ("b", 1, {"skipped": True})],
        ("c", 1, {"ms_played": 900, "skipped": False}),
        ("d", None, {"plays": 0, "liked": True}),
    )
    snapshot = take_full_snapshot(database)
    assert heard_by_key(snapshot.listening, "listens", "skips", "liked", "saved") == {
        "a": (12, 0, False, True),
        "b": (0, 2, False, False),
        "c": (0, 0, False, False),
        "d": (0, 0, True, False),
        "e": (0, 0, False, True),
    }
    assert heard_by_key(snapshot.listening, "times")["a"] == (
        np.datetime64("2025-01-02", "s").astype(int),
    )
    assert snapshot.listening.playlists.playlists.keys.tolist() == ["theirs", "namesake"]
    assert snapshot.counts["plays"] == 15


def test_a_snapshot_for_a_test_by_time_keeps_later_plays_out_of_earlier_sums(database):
    insert_playlists(database, {"p": "abc"})
    days = [("a", 1), ("a", 2), ("a", 3), ("a", 8), ("b", 7), ("b", 9), ("c", None), ("a", None)]
    add_plays(database, *((song, day, {}) for song, day in days))
    listening = take_full_snapshot(database, latest_share=0.5).listening
    assert listening.cut == np.datetime64("2025-01-07", "s").astype(int)
    ages = {
        k: (n, (t - listening.cut) / DAY)
        for k, (n, t) in heard_by_key(listening.before(listening.cut), "listens", "times").items()
    }
    assert ages == {"a": (3, -5)}
