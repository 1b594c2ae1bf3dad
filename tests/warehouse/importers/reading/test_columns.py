"""Columns whose meaning shows only in their values, or beside other columns."""

from pathlib import Path

import pytest

from tests.sql import column
from tests.warehouse.importers.catalogue import plays, ratings
from warehouse.errors import BadInputError
from warehouse.importers import ImportOptions, import_data

SAMPLES = Path(__file__).parents[1] / "saving/samples"


def add(database, data, kind="plays", **options):
    if isinstance(data, str):
        Path("a.csv").write_text(data)
        data = Path("a.csv")
    return import_data(database, kind, data, ImportOptions(**options))


@pytest.mark.parametrize(
    ("headers", "cells", "stored"),
    [
        ("Wann", "31.01.2021 23:36", "2021-01-31 23:36:00"),
        ("scrobbled", "1612136160", "2021-01-31 23:36:00"),
        ("Date,Time", "2021-01-31 00:00:00,11:36 PM", "2021-01-31 23:36:00"),
        ("Uhrzeit,Datum", "23:36,31.01.2021", "2021-01-31 23:36:00"),
        ("Time,Tag", "23:36,31.01.2021", "2021-01-31 23:36:00"),
        ("date,local", "2021-01-31,2021-01-31T23:36:00Z", "2021-01-31 23:36:00"),
        ("date,Play Time", "2021-01-31,3:35", "2021-01-31 00:00:00"),
        ("Date Added,last_played", "2021-01-31 23:36,2021-01-31 23:36", None),
        ("Account Created,Heard", "2019-01-01 10:00,2021-01-31 23:36", "2021-01-31 23:36:00"),
        ("store number", "1612136160", None),
    ],
)
def test_the_time_is_found_by_its_values(sqlite, headers, cells, stored):
    add(sqlite, f"song_id,{headers}\n1,{cells}\n")
    row = dict(zip(headers.split(","), cells.split(","), strict=True))
    add(sqlite, [{"song_id": 2, **row}])
    assert plays(sqlite, "played_at") == [(stored,)] * 2


@pytest.mark.parametrize("header", ["Date", "Date Played"])
def test_lengths_beside_dates_are_no_times_of_day(sqlite, header):
    add(sqlite, f"song_id,{header},Time\n" + "1,2021-01-31,3:35\n" * 3)
    assert plays(sqlite, "played_at") == [("2021-01-31 00:00:00",)] * 3


def test_a_guess_is_told_and_can_be_turned_off(sqlite):
    table = "song_id,Wann\n1,31.01.2021 23:36\n"
    assert "'Wann' as played_at" in " ".join(add(sqlite, table, dry_run=True).notes)
    add(sqlite, table, columns={"played_at": ""})
    assert plays(sqlite, "played_at") == [(None,)]


def test_usernames_are_listeners(sqlite):
    add(sqlite, SAMPLES / "usernames.csv", listener="cy")
    assert plays(sqlite, "l.key, played_at") == [
        ("bob", "2021-01-31 21:02:00"),
        ("bob", "2021-01-31 21:07:00"),
        ("ann", "2021-01-31 23:36:00"),
    ]


@pytest.mark.parametrize(("listener", "key"), [(None, "ann1987"), ("ann", "ann")])
def test_the_option_renames_the_only_username(sqlite, listener, key):
    add(sqlite, "User Name,song_id\nann1987,1\n", listener=listener)
    assert column(sqlite, "SELECT key FROM listeners") == [key]


def test_one_persons_ratings_go_to_me_and_a_sync_leaves_others_alone(database):
    add(database, SAMPLES / "my-ratings.csv", "ratings")
    add(database, SAMPLES / "my-ratings.csv", "ratings", listener="ann")
    add(
        database,
        "artist,title,rating\nAmber Kite,Slow Ferry,4",
        "ratings",
        listener="ann",
        sync=True,
    )
    assert ratings(database) == {
        ("me", "amber kite - slow ferry"): 5,
        ("me", "velvet compass - northern line"): 2,
        ("ann", "amber kite - slow ferry"): 4,
    }


def test_my_unrated_songs_are_skipped(sqlite):
    assert "Skipped 1 unrated song." in add(sqlite, "song_id,rating\n1,\n2,4\n", "ratings").notes
    assert ratings(sqlite) == {("me", "2"): 4}


def test_several_peoples_ratings_are_not_taken_for_mine(sqlite):
    table = "Wer,song_id,rating\nann,1,5\nbob,1,2\n"
    with pytest.raises(BadInputError, match="If one of 'Wer' says who rated"):
        add(sqlite, table, "ratings")
    add(sqlite, table, "ratings", columns={"listener_id": "Wer"})
    assert ratings(sqlite) == {("ann", "1"): 5, ("bob", "1"): 2}


@pytest.mark.parametrize(
    ("other", "cell", "seconds"),
    [
        ("215,5", "1.243", 1243),
        ("215,5", "1.243,5", 1243.5),
        ("215.5", "1.243", 1.243),
        ("215.5", "1,243", 1243),
        ("215", "1.243", None),
    ],
)
def test_other_durations_show_what_a_point_means(sqlite, other, cell, seconds):
    summary = add(sqlite, f"song_id;duration\na;{other}\nb;{cell}\n", "songs")
    assert column(sqlite, "SELECT duration FROM songs WHERE key = 'b'") == [seconds]
    assert ("such as '1.243'" in " ".join(summary.notes)) == (seconds is None)


def test_milliseconds_may_be_spelt_as_a_spreadsheet_saves_them(sqlite):
    add(sqlite, "song_id;duration_ms\na;215000,0\nb;215,000.0\nc;215.000,0\n", "songs")
    assert column(sqlite, "SELECT duration FROM songs") == [215] * 3


def test_the_sample_with_decimal_commas_has_a_song_of_twenty_minutes(sqlite):
    add(sqlite, SAMPLES / "duration-thousands-point.csv", "playlists")
    assert column(sqlite, "SELECT duration FROM songs ORDER BY 1") == [187, 215.5, 1243]
