import re
from pathlib import Path

import pytest

from tests.sql import column, execute, rows
from tests.warehouse.importers.catalogue import plays, ratings
from warehouse.errors import BadInputError
from warehouse.importers import ImportOptions, import_data
from warehouse.schema import metadata

SAMPLES = Path(__file__).parents[1] / "plays"
# Each sample's rows, the `skipped` of each play in order (S, - or ? for NULL), and one notice.
RIGHT = {
    "StreamingHistory_music_0.json": (1, "-", "under the listener 'me'"),
    "Streaming_History_Audio_2025_0.json": (3, "-S", "Skipped 1 podcast episode"),
    "StreamingHistory0.json": (3, "-", "'The Harbour Hour'"),
    "endsong_0.json": (2, "-", "Skipped 1 nameless row"),
    "unknown-artist.json": (3, "-", "Skipped 2 nameless rows"),
    "same-minute.json": (3, "-SS", ""),
    "repeated-row.json": (3, "--", "Skipped 1 row"),
    "skip-flags.json": (4, "S---", ""),
    "two-uris.json": (2, "--", "for one song"),
    "my_spotify_data.zip": (2, "--", "'Userdata.json'"),
    "listenbrainz.jsonl": (2, "??", ""),
    "listenbrainz-array.json": (2, "??", ""),
    "listenbrainz-export.zip": (3, "???", "'user.json'"),
    "lastfm-no-header.csv": (2, "??", ""),
    "lastfm-semicolon.csv": (2, "??", ""),
    "lastfm-pages.json": (3, "??", 'Skipped 1 "now playing" row'),
    "lastfm-uts.csv": (3, "??", "repeated within seconds"),
    "lastfm-no-time.csv": (4, "???", 'Skipped 1 "now playing" row'),
    "short-and-extended": (5, "---", "Skipped 2 rows"),
    "spotify-and-lastfm": (5, "--?", "Skipped 2 rows"),
    "apple-daily-tracks.csv": (2, "-S", ""),
    "apple-play-activity.csv": (5, "-S", "Skipped 1 non-play event"),
    "lastfm-utc-time.csv": (3, "???", ""),
    "navidrome-listen.jsonl": (1, "?", ""),
    "offline.json": (3, "---", ""),
    "podcast-short": (9, "-", "'Knots Weekly', 'The Harbour Daily Podcast'"),
    "podcast-two-files": (4, "-", "Skipped 3 podcast episodes"),
    "private-session.json": (2, "-", "Skipped 1 private play"),
    "rockbox.scrobbler.log": (3, "-SS", "for UTC"),
    "scrobbles-doubled.csv": (3, "??", "repeated within seconds"),
    "spotify-through-listenbrainz": (2, "-", "Skipped 1 row"),
    "youtube-watch-history.json": (2, "?", "Skipped 1 other video"),
}
COUNTS = "listener_id,song_id,plays\n"
TIMED = "listener_id,song_id,played_at\n"


def add(database, data, kind="plays", **options):
    return import_data(database, kind, data, ImportOptions(**options))


def outcome(summary):
    """Added, replaced, unchanged and removed."""
    return summary.counts[0][1:]


def rows_accounted_for(summary):
    skipped = re.findall(r"^Skipped (\d+)", "\n".join(summary.notes), re.MULTILINE)
    return sum(outcome(summary)) + sum(map(int, skipped))


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.iterdir()))
def test_each_sample_has_its_right_plays(sqlite, name):
    total, skips, notice = RIGHT[name]
    summary = add(sqlite, SAMPLES / name)
    assert "".join({1: "S", 0: "-", None: "?"}[s] for (s,) in plays(sqlite, "skipped")) == skips
    assert outcome(summary) == (len(skips), 0, 0, 0)
    assert rows_accounted_for(summary) == total
    assert notice in " ".join(summary.notes)
    assert rows(sqlite, "SELECT source, key FROM listeners") == [("default", "me")]
    added, replaced, _, removed = outcome(add(sqlite, SAMPLES / name))
    assert (added, replaced, removed) == (0, 0, 0)


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("apple-daily-tracks.csv", ["2025-01-01 00:00:00", "2025-01-02 00:00:00"]),
        ("apple-play-activity.csv", ["2021-05-01 10:03:35", "2021-05-01 10:03:38"]),
        (
            "lastfm-utc-time.csv",
            ["2022-05-10 08:10:00", "2023-01-24 09:11:00", "2023-01-24 09:42:00"],
        ),
        ("offline.json", [f"2025-03-02 09:{t}" for t in ("03:20", "06:40", "10:00")]),
        ("youtube-watch-history.json", ["2024-10-23 22:09:39"]),
    ],
)
def test_samples_have_their_right_times(database, name, times):
    add(database, SAMPLES / name)
    stored = plays(database, "s.key, CAST(played_at AS TEXT)")
    assert [time[:19] for _, time in stored] == times
    assert stored[0][0] == "amber kite - slow ferry"


def test_navidrome_names_each_artist_and_the_length(sqlite):
    add(sqlite, SAMPLES / "navidrome-listen.jsonl")
    credited = (
        "SELECT name, duration FROM song_artists JOIN songs ON id = song_id ORDER BY position"
    )
    assert rows(sqlite, credited) == [("Amber Kite", 215), ("Milo Quay", 215)]


@pytest.mark.parametrize("folder", ["short-and-extended", "spotify-and-lastfm"])
def test_two_exports_give_the_same_plays_in_either_order(database, folder):
    files = sorted((SAMPLES / folder).iterdir())
    for listener, order in {"a": files, "b": files[::-1]}.items():
        for file in order:
            add(database, file, listener=listener)
    stored = plays(database, "l.key, s.key, played_at, stamp, ms_played, skipped")
    assert len(stored) == 6
    assert [row[1:] for row in stored[::2]] == [row[1:] for row in stored[1::2]]


def test_1970_means_that_the_time_is_unknown(sqlite):
    for _ in range(2):
        add(sqlite, SAMPLES / "lastfm-no-time.csv")
    assert plays(sqlite, "title, played_at") == [
        ("Slow Ferry", "2021-01-31 12:00:00"),
        *[("Pier", None)] * 2,
    ]


def test_private_fields_are_kept_nowhere(sqlite):
    history = (SAMPLES / "endsong_0.json").read_text()
    Path("bad.json").write_text(history.replace("2020-01-01T10:03:20Z", "soon"))
    files = [
        "bad.json",
        SAMPLES / "endsong_0.json",
        SAMPLES / "Streaming_History_Audio_2025_0.json",
    ]
    summary = add(sqlite, files, skip_bad_rows=True)
    tables = [rows(sqlite, f"SELECT * FROM {table}") for table in metadata.tables]
    kept = f"{tables} {summary} {Path('segue-rejects.csv').read_text()}"
    assert "soon" in kept
    assert not re.search("192.0.2|invented-user|InventedAgent|android|ZZ", kept)


def test_cells_are_read_as_people_write_them(load, database):
    load(
        "plays",
        "User;Song ID;Timestamp;Play count;ms played;Skipped;Loved\n"
        "a;1;1735725600;;1500.0;YES;0\n"
        "a;2;1735725900000;1;2e+05;false;True\n"
        "a;3;;1,234;2 000 000;;\n",
    )
    assert plays(database, "s.key, plays, ms_played, skipped, liked") == [
        ("1", 1, 1500, True, False),
        ("2", 1, 200_000, False, True),
        ("3", 1234, 2_000_000, None, None),
    ]


def test_bad_cells_are_named_and_nothing_is_stored(sqlite):
    good = {"listener_id": "a", "song_id": "1"}
    bad = {"plays": "1.000", "ms_played": -1, "liked": "meh", "played_at": "x", "listener_id": ""}
    with pytest.raises(BadInputError, match="5 bad rows") as error:
        add(sqlite, [good, *(good | {name: cell} for name, cell in bad.items())])
    for cause in ("plays '1.000'", "ms_played '-1'", "liked 'meh'", "date 'x'", "has no listener"):
        assert cause in str(error.value)
    assert plays(sqlite) == []


def test_the_option_names_the_listener_of_rows_without_one(sqlite):
    summary = add(sqlite, [{"user": "a", "song_id": 1}, {"song_id": 2}], listener="b")
    assert plays(sqlite) == [("a", "1", 1), ("b", "2", 1)]
    assert "Kept the listener that the input names in 1 row" in summary.notes[0]
    with pytest.raises(BadInputError, match="applies to plays"):
        add(sqlite, [{"song_id": 1}], "songs", listener="b")


def test_a_count_replaces_the_stored_one_and_leaves_the_rest(load, database):
    load("plays", "user,song_id,plays,liked,date\na,1,5,,\na,1,0,1,\na,1,7,,2025-01-01\na,2,2,,\n")
    summary = load("plays", {"1.csv": f"{COUNTS}a,1,9", "2.csv": f"{COUNTS}a,1,3\na,1,1\na,2,2"})
    assert outcome(summary) == (0, 2, 1, 0)
    assert rows_accounted_for(summary) == 4
    assert sorted(plays(database, "s.key, plays")) == [("1", n) for n in (0, 1, 3, 7)] + [("2", 2)]


def test_a_count_at_a_time_replaces_a_single_play_and_the_reverse(sqlite):
    for count in (1, 3, 1):
        add(sqlite, [{"song_id": 1, "played_at": "2025-01-01 10:00", "plays": count}])
        assert plays(sqlite, "plays") == [(count,)]


def test_a_count_keeps_its_like_unless_the_input_says_otherwise(sqlite):
    for given, liked in [({"plays": 1, "liked": True}, 1), ({"plays": 2}, 1), ({"liked": 0}, 0)]:
        add(sqlite, [{"song_id": 1, "plays": 2} | given])
        assert plays(sqlite, "liked") == [(liked,)]


def test_plays_with_a_date_alone_count_as_often_as_one_file_has_them(sqlite):
    day = [{"song_id": 1, "date": "2025-01-01"}]
    assert outcome(add(sqlite, day * 2)) == (2, 0, 0, 0)
    assert outcome(add(sqlite, day * 3)) == (1, 0, 2, 0)
    assert outcome(add(sqlite, day)) == (0, 0, 1, 0)


def test_plays_with_a_title_alone_are_of_one_song(sqlite):
    add(sqlite, [{"artist": None, "title": "Pier"}] * 2)
    assert column(sqlite, "SELECT count(*) FROM plays GROUP BY song_id") == [2]


def test_what_an_application_inserted_is_not_imported_again(load, database):
    execute(
        database,
        "INSERT INTO listeners (key) VALUES ('a')",
        "INSERT INTO songs (key) VALUES ('1')",
        "INSERT INTO plays (listener_id, song_id) VALUES (1, 1)",
        """INSERT INTO plays (listener_id, song_id, played_at)
           VALUES (1, 1, '2025-01-02T01:00:05+02:00'), (1, 1, '2025-01-01 12:00:00')""",
    )
    summary = load("plays", f"{TIMED}a,1,\na,1,2025-01-01 23:00:05\na,1,2025-01-01 12:00:11\n")
    assert outcome(summary) == (1, 0, 2, 0)


def test_a_scrobble_is_matched_across_a_pause_and_another_spelling(sqlite):
    add(sqlite, SAMPLES / "repeated-row.json")  # Slow Ferry ran for 200 s, until 10:03:20.
    Path("a.csv").write_text("Amber Kite,,Slow Ferry - 2011 Remaster,01 Jan 2025 09:58")
    assert outcome(add(sqlite, "a.csv")) == (0, 0, 1, 0)
    Path("a.csv").write_text("Amber Kite,,Slow Ferry,01 Jan 2025 10:03")
    assert outcome(add(sqlite, "a.csv")) == (1, 0, 0, 0)


def test_a_song_that_was_renamed_between_two_downloads_is_played_once(sqlite):
    old = SAMPLES / "StreamingHistory_music_0.json"
    Path("new.json").write_text(old.read_text().replace("Slow", "Fast"))
    assert outcome(add(sqlite, [old, "new.json"])) == (1, 0, 0, 0)
    assert [outcome(add(sqlite, file)) for file in (old, "new.json")] == [(0, 0, 1, 0)] * 2


def test_merged_songs_keep_their_plays_once(load, database):
    uri = "spotify:track:0Inventedxxxxxxxxxxx01"
    by_id = f"spotify_id,played_at\n{uri},2025-01-01 10:00:01\n{uri},2025-01-02 10:00:01\n"
    by_name = "artist,title,played_at\nMilo,Pier,2025-01-01 10:00:01\n"
    load("plays", {"a.csv": by_id, "b.csv": by_name})
    load("songs", f"spotify_id,artist,title\n{uri},Milo,Pier\n")
    assert plays(database) == [("me", "milo - pier", 1)] * 2


def test_sync_removes_absent_plays_and_listeners_with_nothing_left(load, database):
    kept = f"{TIMED}a,1,2025-01-01 10:00\na,2,\n"
    load("ratings", "user,song_id,rating\nrates,1,5\nboth,1,4\n")
    load("plays", f"{kept}a,1,2020-01-01 10:00\nb,1,\nboth,1,\n")
    load("plays", f"{TIMED}b,1,\n", source="other")
    assert outcome(load("plays", kept, sync=True)) == (0, 0, 2, 3)
    assert [row[0] for row in plays(database)] == ["a", "a", "b"]
    assert len(ratings(database)) == 2
    assert column(database, "SELECT key FROM listeners ORDER BY key") == ["a", "b", "both", "rates"]


def test_sync_of_one_history_leaves_other_listeners_and_refuses_a_large_loss(sqlite):
    history = [{"song_id": song} for song in range(6)]
    for listener in ("me", "other"):
        add(sqlite, history, listener=listener)
    with pytest.raises(BadInputError, match="5 of 6 plays"):
        add(sqlite, history[:1], sync=True)
    assert outcome(add(sqlite, history[:1], sync=True, force=True)) == (0, 0, 1, 5)
    assert len(plays(sqlite)) == 7


def test_other_syncs_keep_the_listeners_and_songs_that_plays_need(load, database):
    load("ratings", "user,song_id,rating\na,1,5\nb,1,5\n")
    load("plays", f"{COUNTS}a,1,2\na,2,3\na,3,4\n")
    execute(
        database,
        "INSERT INTO listeners (source, key) VALUES ('other', 'c')",
        """INSERT INTO plays (listener_id, song_id)
           SELECT l.id, s.id FROM listeners l, songs s WHERE l.key = 'c' AND s.key = '2'""",
    )
    load("ratings", "user,song_id,rating\nb,1,5\n", sync=True)
    load("songs", "song_id\n1\n", sync=True)
    assert sorted(plays(database)) == [("a", "1", 2), ("a", "2", 3), ("c", "2", 1)]
