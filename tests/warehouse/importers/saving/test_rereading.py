"""Plays that are imported again in a better way, or that another export shows differently."""

import json
from itertools import permutations
from pathlib import Path

import pytest

from tests.sql import execute
from tests.warehouse.importers.catalogue import plays
from tests.warehouse.importers.formats.reading import save
from tests.warehouse.importers.saving.test_plays import SAMPLES, add, outcome

USERNAMES = Path(__file__).parent / "samples/usernames.csv"


def short_history(extended):
    return [
        {
            "endTime": play["ts"][:16].replace("T", " "),
            "artistName": play["master_metadata_album_artist_name"],
            "trackName": play["master_metadata_track_name"],
            "msPlayed": play["ms_played"],
        }
        for play in json.loads(extended.read_text())
    ]


@pytest.mark.parametrize(
    "unread",
    [
        ["played_at"],
        ["time_of_day"],
        ["username"],
        ["username", "time_of_day"],
        ["username", "played_at"],
    ],
)
def test_better_columns_replace_what_poorer_ones_stored(database, unread):
    add(database, USERNAMES, columns=dict.fromkeys(unread, ""))
    assert outcome(add(database, USERNAMES)) == (0, 3, 0, 0)
    stored = plays(database, "l.key, substr(CAST(played_at AS TEXT), 12, 5)")
    assert stored == [("bob", "21:02"), ("bob", "21:07"), ("ann", "23:36")]


def test_a_later_export_replaces_the_undated_plays_that_it_includes(sqlite):
    add(sqlite, save("old.csv", "song_id\n1\n2\n1\n"))
    table = "song_id,played_at\n" + "".join(
        f"{s},2025-01-01 1{h}:00\n" for h, s in enumerate("12131")
    )
    assert outcome(add(sqlite, save("new.csv", table))) == (2, 3, 0, 0)
    assert len(plays(sqlite)) == 5


def test_undated_plays_of_another_history_stay(sqlite):
    add(sqlite, save("old.csv", "song_id\n1\n2\n3\n"))
    add(
        sqlite,
        save("new.csv", "song_id,time\n1,2025-01-01 10:00\n2,2025-01-01 11:00\n4,2025-01-01 12:00"),
    )
    add(sqlite, save("one.csv", "song_id,time\n1,2025-01-02 10:00\n"))
    add(sqlite, [{"song_id": song, "time": "2025-01-03 10:00"} for song in (1, 2, 3)])
    assert len(plays(sqlite)) == 10


def test_another_listeners_table_takes_nothing_from_me(sqlite):
    rows = ["1,2025-01-01 10:00", "2,2025-01-01 11:00"]
    add(sqlite, save("mine.csv", "\n".join(["song_id,time", *rows])))
    add(sqlite, save("ann.csv", "\n".join(["user,song_id,time", *(f"ann,{r}" for r in rows)])))
    assert sorted(plays(sqlite, "l.key")) == [("ann",), ("ann",), ("me",), ("me",)]


@pytest.mark.parametrize(
    ("name", "row", "after"),
    [
        ("scrobbles-doubled.csv", "'2019-04-18 18:42:11', NULL, NULL", (0, 0, 2, 1)),
        ("spotify-through-listenbrainz", "'2025-03-01 10:03:20', 'start', NULL", (0, 0, 1, 1)),
        ("private-session.json", "'2025-03-01 11:03:20', 'end', 200000", (0, 0, 1, 1)),
    ],
)
def test_a_stored_play_that_the_file_disproves_is_removed(database, name, row, after):
    add(database, SAMPLES / name)
    right = plays(database, "s.key, played_at")
    execute(
        database,
        f"""INSERT INTO plays (listener_id, song_id, played_at, stamp, ms_played)
            SELECT l.id, s.id, {row} FROM listeners l, songs s WHERE title = 'Slow Ferry'""",
    )
    assert outcome(add(database, SAMPLES / name)) == after
    assert plays(database, "s.key, played_at") == right


def test_a_listen_that_was_stored_under_its_whole_credit_is_the_same_play(sqlite):
    add(sqlite, save("a.csv", "Amber Kite • Milo Quay,,Duet,1740823400"))
    assert outcome(add(sqlite, SAMPLES / "navidrome-listen.jsonl")) == (0, 0, 1, 0)
    assert plays(sqlite, "s.key") == [("amber kite - duet",)]


def test_offline_plays_count_once_beside_exports_that_date_them_by_the_sync(database):
    listen = json.loads((SAMPLES / "spotify-through-listenbrainz/listens.jsonl").read_text())
    files = [
        SAMPLES / "offline.json",
        save("music.json", short_history(SAMPLES / "offline.json")),
        save("listens.jsonl", listen | {"listened_at": 1740938400}),
    ]
    add(database, files, listener="together")
    for number, order in enumerate(permutations(files)):
        for file in order:
            add(database, file, listener=str(number))
    stored = plays(database, "substr(CAST(played_at AS TEXT), 12, 8)")
    assert stored == [(time,) for time in ("09:03:20", "09:06:40", "09:10:00") for _ in range(7)]


def test_an_offline_time_in_seconds_is_read_in_a_table_too(sqlite):
    header = "ts,ms_played,song_id,offline,offline_timestamp,incognito_mode\n"
    rows = ["1,TRUE,1740906000,FALSE", "2,FALSE,1740906000,FALSE", "3,TRUE,0,", "4,,,TRUE"]
    add(sqlite, save("a.csv", header + "".join(f"2025-03-02 18:00,6{r[0]}000,{r}\n" for r in rows)))
    assert plays(sqlite, "s.key, substr(played_at, 12)") == [
        ("1", "09:01:01"),
        ("2", "18:00:00"),
        ("3", "18:00:00"),
    ]


def test_a_private_play_does_not_come_in_through_the_short_history(sqlite):
    extended = SAMPLES / "private-session.json"
    add(sqlite, [extended, save("music.json", short_history(extended))])
    assert plays(sqlite, "title") == [("Slow Ferry",)]


@pytest.mark.parametrize(("episode", "titles"), [(None, ["Pier", "Tides"]), ("Tides", ["Pier"])])
def test_the_extended_history_decides_what_is_a_podcast(sqlite, episode, titles):
    [play, _] = json.loads((SAMPLES / "private-session.json").read_text())
    long = {"ms_played": 3_810_000 if episode is None else 600_000, "ts": "2025-03-02T21:30:00Z"}
    long |= {"master_metadata_track_name": "Tides", "master_metadata_album_artist_name": "Quay"}
    history = [
        play | {"master_metadata_track_name": "Pier"},
        play | long | {"episode_name": episode},
    ]
    extended = save("extended.json", history)
    short = save("StreamingHistory0.json", short_history(extended))
    for file in [short, extended] if episode else [extended, short]:
        add(sqlite, file)
    assert plays(sqlite, "title") == [(title,) for title in titles]


def test_another_persons_undated_plays_take_nothing_from_me(sqlite):
    add(sqlite, save("mine.csv", "song_id\n1\n2\n"))
    add(sqlite, save("bob.csv", "username,song_id\nbob,1\nbob,2\nbob,3\n"))
    assert len(plays(sqlite)) == 5


def test_a_skip_and_the_listen_right_after_it_are_two_plays(sqlite):
    add(sqlite, save("a.csv", "song_id,time,skipped\n1,1735725600,yes\n1,1735725603,no\n"))
    assert plays(sqlite, "skipped") == [(1,), (0,)]


@pytest.mark.parametrize(
    ("pieces", "is_music"),
    [
        ([("Tides", 44.2)], False),
        ([("Tides", 44.2), ("Tides", 44.2)], True),
        ([("Tides", 34.2), ("Pier", 4.1), ("Mast", 5.3)], True),
        ([("Symphony No. 2: I. Largo", 31.1), ("Symphony No. 2: II. Presto", 22.4)], True),
        ([("Tides", 22.1), ("Ebb", 24.3), ("Flood", 19.2)], True),
        ([(f"On knot {number}", 16.1 + number) for number in range(5)], False),
        ([("#12 Knots", 14.1), ("Trailer", 1.2)], False),
        ([("Episode 1", 3.2), ("Pier", 4.1)], True),
    ],
)
def test_long_music_is_told_from_podcasts(sqlite, pieces, is_music):
    history = [
        {"endTime": f"2021-01-1{day} 10:00", "artistName": "Quay", "trackName": title}
        | {"msPlayed": round(minutes * 60_000)}
        for day, (title, minutes) in enumerate(pieces)
    ]
    add(sqlite, save("StreamingHistory0.json", history), listener="old")
    add(sqlite, save("StreamingHistory_music_0.json", history), listener="new")
    stored = [key for (key,) in plays(sqlite, "l.key")]
    assert (stored.count("old"), stored.count("new")) == (len(pieces) * is_music, len(pieces))
