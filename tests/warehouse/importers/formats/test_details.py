"""Albums, years, durations and flags are passed on as text, and never make a row bad."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from tests.warehouse.importers.formats.reading import pick, read, sample, save
from warehouse.importers import ImportOptions
from warehouse.importers.files import read_files
from warehouse.importers.frames import read_frame
from warehouse.importers.stream import DETAILS, MAX_TEXT_LENGTH


def frame_cells(frame):
    [stream] = read_frame("songs", frame, ImportOptions())
    return [tuple(row[1:]) for row in stream.rows]


def test_a_table_gives_them_under_their_usual_headers():
    header = "song_id,track_album_name,Release Date,Duration,Duration (ms),flags,explicit,avoid"
    rows = read("a.csv", f"{header}\n1,Tides,2019-06,3:05,185000,a|b,true,c")
    assert pick(rows, *DETAILS) == [
        ("Tides", None, "2019-06", "3:05", "185000", "a|b", "true", "c")
    ]


def test_a_repeated_header_a_short_row_and_a_total_are_harmless():
    rows = read("a.csv", "artist,title,album,Album,duration\nA,a,x,y,1\nB,b\nTotal,,,,1 hour")
    assert pick(rows, "title", "album", "fault") == [("a", "x", None), ("b", None, None)]


def test_they_do_not_decide_which_line_is_the_header():
    assert read("a.csv", "Album,Year,Duration\nartist,title\nA,a") == [
        {"artist": "A", "title": "a"}
    ]


@pytest.mark.parametrize("column", DETAILS)
@pytest.mark.parametrize(
    "value", [{"a": 1}, [[1]], "\ud83c", "x" * 5_000, "[" * 3_000, "{a}"], ids=range(6)
)
def test_no_value_makes_a_row_bad(column, value):
    content = f'{{"song_id": 1, "{column}": {json.dumps(value)}}}'
    [row] = read("a.jsonl", content)
    assert "fault" not in row
    assert 0 < len(row[column].encode()) <= MAX_TEXT_LENGTH + 1


def test_typed_values_are_converted():
    row = {"song_id": 1, "album": b"x", "duration": timedelta(minutes=3), "flags": ("a", "b")}
    assert frame_cells([row]) == [(None, "1", "(unreadable)\0", "180", "a|b")]
    assert frame_cells([{"song_id": 1, "duration_ms": np.timedelta64(10**9, "ns")}]) == [
        (None, "1", "1000")
    ]
    frame = pd.DataFrame({"song_id": [1, 2], "duration": pd.to_timedelta([1.5, None], unit="s")})
    assert frame_cells(frame) == [(None, "1", "1.5"), (None, "2", "")]


TRACK = "<track><album>Tides</album><duration>9</duration></track>"
XSPF = f"<playlist><trackList>{TRACK}</trackList></playlist>"
FORMATS = {
    "mpd.json": (sample("mpd.slice.0-999.json"), {"album": "Tides", "duration_ms": "248611"}),
    "Playlist1.json": (sample("Playlist1.json"), {"album": "Tides"}),
    "Playlist2.json": (
        {
            "playlists": [
                {"name": "a", "items": [{"localTrack": {"uri": "spotify:local:A:B+C:D:9"}}]}
            ]
        },
        {"album": "B C", "duration": "9"},
    ),
    "YourLibrary.json": ({"tracks": [{"artist": "A", "track": "a", "album": 21}]}, {"album": "21"}),
    "a.xspf": (XSPF, {"album": "Tides", "duration_ms": "9"}),
    "a.jspf": (
        {"playlist": {"track": [{"album": [], "duration": {}}]}},
        {"album": "(unreadable)\0", "duration_ms": "(unreadable)"},
    ),
    "apple.txt": (
        "Name\tArtist\tAlbum\tTime\tYear\tMy Rating\ra\tA\tTides\t248\t2019\t",
        {"album": "Tides", "duration": "248", "year": "2019"},
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_those_that_it_has(name):
    content, details = FORMATS[name]
    row = read(name, content)[0]
    assert {column: row[column] for column in row.keys() & {*DETAILS, "fault"}} == details


def test_a_films_year_comes_from_its_title():
    save("movies.csv", "movieId,title,genres\n1,2001 (Two) (1968) ,Drama\n2,Pier,Drama")
    ratings = save("ratings.csv", "userId,movieId,rating\n1,1,4")
    streams = read_files("ratings", [ratings], ImportOptions())
    films = next(streams)
    assert [row[2 + films.columns.index("year")] for row in films.rows] == ["1968", ""]
