"""The readers of the services' listening histories."""

import json

import pytest

from tests.warehouse.importers.formats.reading import notes, pick, read, save, streams, zipped
from warehouse.errors import BadInputError
from warehouse.importers.formats.apple_history import ACTIVITY_FILE, DAILY_FILE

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
    with pytest.raises(BadInputError, match="the header is missing"):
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


def view(title, channel, header="YouTube Music", **more):
    link = "https://music.youtube.com/watch?v=aaaaaaaaaaa"
    subtitles = [{"name": channel}] if channel else []
    entry = {"header": header, "title": title, "titleUrl": link, "subtitles": subtitles}
    return entry | {"time": "2025-01-01T10:00:00Z", **more}


@pytest.mark.parametrize(
    "entry",
    [
        view("Watched Pier", "Milo - Topic"),
        view("Watched Pier", "Milo - Topic", header="YouTube"),
        view("Pier angesehen", "Milo - Topic", header="YouTube\xa0Music"),
        view("Vous avez regardé\xa0Pier", "Milo - Topic"),
        view("Watched Milo - Pier (Official Music Video)", "MiloVEVO"),
        view("Watched Pier - Milo [HD]", "Milo"),
        view("Watched Pier", "Milo"),
    ],
)
def test_youtube_names_a_song_by_its_channel_or_its_title(entry):
    assert pick(read("a.json", [entry], "plays"), "artist", "title") == [("Milo", "Pier")]


def test_youtube_leaves_out_what_is_no_song_and_never_garbles_a_title():
    entries = [
        view("Watched Buy rope", "Rope Shop", details=[{"name": "From Google Ads"}]),
        view("Watched https://www.youtube.com/watch?v=aaaaaaaaaaa", None),
        view("Watched Pier", "Release - Topic"),
        view("Katsottiin Pier", "Milo - Topic"),
    ]
    *skipped, unknown = read("a.json", entries, "plays")
    assert pick(skipped, "skip") == [("other video",), ("nameless row",), ("nameless row",)]
    assert "set the Google account to English" in unknown["fault"]


ACTIVITY = (
    "Song Name,{},End Reason Type,Event End Timestamp,Play Duration Milliseconds,"
    "Start Position In Milliseconds,Client IP Address\n"
    "Pier,Milo,PLAYBACK_MANUALLY_PAUSED,2025-01-01T10:00:09Z,9000,0,192.0.2.1\n"
    "Pier,Milo,PLAYBACK_MANUALLY_PAUSED,2025-01-01T10:02:00Z,90000,9000,192.0.2.1\n"
    "Pier,Milo,NATURAL_END_OF_TRACK,2025-01-01T10:05:00Z,99000,99000,192.0.2.1\n"
)
DAILY = "Date Played,Play Count,Skip Count,Track Description\n20250101,10,1,Milo - Pier - Live\n"


def test_the_parts_of_a_paused_apple_play_give_one_listen_and_no_skip():
    rows = read("a.csv", ACTIVITY.format("Artist Name"), "plays")
    assert pick(rows, "ms_played", "skipped", "skip") == [
        ("9000", "False", None),
        ("90000", "False", None),
        (None, None, "resumed play"),
    ]
    assert "192" not in str(rows) + str(notes("a.csv", "plays"))


def test_apples_daily_counts_are_split_into_plays_and_skips():
    assert pick(read("a.csv", DAILY, "plays"), "artist", "title", "plays", "skipped") == [
        ("Milo", "Pier - Live", "10", "False"),
        ("Milo", "Pier - Live", "1", "True"),
    ]


@pytest.mark.parametrize(
    ("header", "chosen"), [("Artist Name", ACTIVITY_FILE), ("Container Artist Name", DAILY_FILE)]
)
def test_one_file_of_apples_download_is_read(header, chosen):
    files = {ACTIVITY_FILE: ACTIVITY.format(header), DAILY_FILE: DAILY}
    found = streams(save("apple.zip", zipped(files)), "plays")
    assert [stream.path.name for stream in found if stream.name] == [chosen]
    [other] = files.keys() - {chosen}
    for name, content in files.items():
        save(name, content)
    with pytest.raises(BadInputError, match=f"Import '{chosen}' from the same download"):
        streams(other, "plays")


def test_a_players_log_is_found_without_its_line_of_headers():
    line = '#1 Oars\t\t"Pier\t1\t150\tS\t1735725600\n'
    log = f"#AUDIOSCROBBLER/1.0\n#TZ/UTC\n#CLIENT/Player\n{line}"
    assert (
        pick(read("pod/.scrobbler.log", log * 2, "plays"), "artist", "title", "skipped")
        == [("#1 Oars", '"Pier', "true")] * 2
    )
    save("pod/boot.log", "artist,title,plays\nMilo,Pier,1\n")
    assert notes("pod", "plays") == [
        "Passed over 1 file with no plays that Segue reads: 'boot.log'."
    ]
