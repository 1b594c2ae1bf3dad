"""The readers of Spotify's, ListenBrainz's and Last.fm's exports."""

import json

import pytest

from tests.warehouse.importers.formats.reading import notes, pick, read, save, zipped
from warehouse.errors import BadInputError

PIER = {"artist": "Milo", "title": "Pier", "played_at": "1735725600", "stamp": "start"}
TRACK = {"artist": {"#text": "Milo"}, "name": "Pier", "date": {"uts": "1735725600"}}
LISTEN = {
    "listened_at": 1735725600,
    "track_metadata": {"artist_name": "Milo", "track_name": "Pier"},
}
EXTENDED = {"ts": "2025-01-01T10:03:20Z", "ms_played": 9, "master_metadata_track_name": "Pier"}


@pytest.mark.parametrize(
    "content",
    [
        [TRACK],
        [[TRACK]],
        {"recenttracks": {"track": TRACK}},
        [{"recenttracks": {"track": [TRACK | {"artist": {"name": "Milo"}}]}}],
        [LISTEN],
        LISTEN,
        {"payload": {"listens": [LISTEN]}},
    ],
)
def test_a_scrobble_is_found_however_it_is_wrapped(content):
    assert read("a.json", content, "plays") == [PIER]


@pytest.mark.parametrize(
    "content",
    [
        "Milo,,Pier,1735725600\n",
        "sep=,\nExported by,someone\n\nMilo,,Pier,1735725600\n",
        "\n;;;\nMilo;;Pier;1735725600;\r\n",
        '"Milo"\t""\t"Pier"\t"1735725600"',
        "My scrobbles\nUTS,Artist,Track\n1735725600,Milo,Pier\n",
        "Artist;Track;Date#someone\nMilo;Pier;1735725600\n",
    ],
)
def test_lastfm_tables_are_recognised_with_or_without_a_header(content):
    assert read("a.csv", content, "plays") == [PIER]


def test_a_song_named_like_a_column_is_no_header():
    content = "Artist,Date,Song,31 Jan 2021 12:00\nMilo,,Pier,31 Jan 2021 12:04\n"
    assert pick(read("a.csv", content, "plays"), "title") == [("Song",), ("Pier",)]


def test_ids_without_a_header_are_not_taken_for_names():
    with pytest.raises(BadInputError, match="plays also need song_id"):
        read("a.csv", "1,52,3,1735725600\n", "plays")


def test_lastfm_numbers_unknown_times_from_1970():
    assert read("a.csv", "uts,artist,track\n2,Milo,Pier\n", "plays") == [
        {"artist": "Milo", "title": "Pier"}
    ]


def test_listenbrainz_gives_the_length_of_a_song_and_its_ids():
    extras = {"duration_ms": 200000, "isrc": "ZZ1234500001", "spotify_id": [], "media_player": "X"}
    listen = LISTEN | {"track_metadata": LISTEN["track_metadata"] | {"additional_info": extras}}
    assert read("a.jsonl", listen, "plays") == [
        PIER | {"duration_ms": "200000", "isrc": "ZZ1234500001"}
    ]


def test_listens_of_several_users_are_not_taken_for_one_listeners():
    with pytest.raises(BadInputError, match="several users"):
        read("a.json", [LISTEN | {"user_name": name} for name in "ab"], "plays")


def test_a_broken_entry_is_one_bad_row():
    rows = read("a.json", [EXTENDED, EXTENDED | {"ms_played": "long"}, 7], "plays")
    assert [row.get("fault", "")[:20] for row in rows] == [
        "",
        "ms_played should be ",
        "the record should be",
    ]


def test_an_error_does_not_quote_a_history():
    broken = json.dumps([EXTENDED | {"ip_addr": "192.0.2.1"}]).replace('"}', '" oops}')
    with pytest.raises(BadInputError, match="not well-formed JSON") as error:
        read("a.json", broken, "plays")
    assert "192" not in str(error.value)


def test_long_plays_are_music_in_a_file_that_says_so():
    plays = [{"endTime": "2021-01-01 11:10", "artistName": "A", "trackName": "B", "msPlayed": 4e6}]
    assert read("StreamingHistory0.json", plays, "plays") == [{"skip": "podcast episode"}]
    assert pick(read("StreamingHistory_music_0.json", plays, "plays"), "title") == [("B",)]


def test_a_workbook_is_named_for_what_it_is():
    with pytest.raises(BadInputError, match="Excel workbook"):
        read("a.xlsx", zipped({"xl/workbook.xml": "<workbook/>" * 99}), "plays")


def test_a_list_of_songs_in_a_folder_is_not_taken_for_plays():
    save("all/plays.csv", "artist,title,plays\nMilo,Pier,3\n")
    save("all/mix.csv", "artist,title\nMilo,Pier\n")
    save("all/mix.json", [{"artist": "Milo", "title": "Pier"}])
    save("all/mix.jsonl", {"artist": "Milo", "title": "Pier"})
    assert notes("all", "plays")[0].startswith("Passed over 3 files with no plays")


def test_lastfm_gives_the_id_of_the_track_and_not_that_of_the_artist():
    table = "uts,artist,artist_mbid,track,track_mbid\n1735725600,Milo,other,Pier,own\n"
    track = {"artist": {"#text": "Milo", "mbid": "other"}, "name": "Pier", "mbid": "own"}
    page = {"track": [track | {"date": {"uts": "1735725600"}}]}
    for name, content in [("a.csv", table), ("a.json", page)]:
        assert [play["mbid"] for play in read(name, content, "plays")] == ["own"]
