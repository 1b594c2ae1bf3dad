import pytest

from tests.warehouse.importers.formats.reading import case, notes, pick, read

APPLE = "#EXTM3U\r#EXTINF:1,Help - Live - Mara\r/Music/Mara/Tides/01 Help.m4a\r"


@pytest.mark.parametrize(
    ("lines", "artist", "title"),
    [
        ('#EXTINF:-1 group="a, b",Earth, Wind - Help - Live\n1.mp3', "Earth, Wind", "Help - Live"),
        ("#EXTINF:1,\nMara - Help.mp3", "Mara", "Help"),
        ("#EXTINF:1,Mara - Help", "Mara", "Help"),
        ("C:\\Music\\07 - Mara - Help.flac", "Mara", "Help"),
        ("file:///Music/50%20Cent%20-%20Help.mp3", "50 Cent", "Help"),
        ("311 - Vol. 2.mp3", "311", "Vol. 2"),
        ("Music/01 Help.mp3", None, "Help"),
    ],
)
def test_names_come_from_the_label_or_else_the_file(lines, artist, title):
    assert pick(read("mix.m3u", lines), "artist", "title") == [(artist, title)]


def test_a_genre_applies_to_the_next_song():
    rows = read("mix.m3u", "#EXTGENRE:Folk\n#EXTINF:1,A - B\n1.mp3\n2.mp3")
    assert pick(rows, "genres", "location") == [("Folk", "1.mp3"), (None, "2.mp3")]


def test_artist_folders_show_that_titles_come_first():
    assert pick(read("mix.m3u", APPLE), "artist", "title") == [("Mara", "Help - Live")]
    assert "\"Title - Artist\": 'Help - Live' is by 'Mara'" in notes("mix.m3u")[0]


def test_the_option_overrides_the_folders():
    assert pick(read("mix.m3u", APPLE, title_first=False), "artist") == [("Help",)]


def test_an_empty_playlist_is_kept():
    assert read("mix.m3u", "#EXTM3U\n") == [{"playlist_name": "mix"}]


NAMES = ("artist", "title")


def test_artists_come_from_folders_with_a_notice():
    assert pick(case("m3u-folders.m3u"), *NAMES) == [
        ("Amber Kite", "Intro"),
        ("Amber Kite", "Slow Ferry"),
        ("Velvet Compass", "Intro"),
    ]
    [note] = notes("m3u-folders.m3u")
    assert "3 songs" in note
    assert "'Amber Kite'" in note


def test_tags_give_artist_album_and_duration():
    assert pick(case("m3u-extart.m3u"), "artist", "title", "album", "duration") == [
        ("Amber Kite", "Intro", "Tides", "200"),
        ("Velvet Compass", "Intro", "Lines", "100"),
    ]


def test_a_version_after_the_dash_belongs_to_the_title():
    assert pick(case("m3u-title-dash.m3u"), *NAMES) == [
        ("Amber Kite", "Slow Ferry - Live"),
        ("Velvet Compass", "Northern Line - 2011 Remaster"),
    ]
    assert case("m3u-title-dash.m3u", title_first=False)[0]["artist"] == "Slow Ferry"


@pytest.mark.parametrize(
    ("location", "artist"),
    [
        ("file:///home/ada/Music/Amber%20Kite/Tides/Pier.mp3", "Amber Kite"),
        ("D:\\Rips\\Amber Kite\\2019 - Tides\\CD 2\\03 Pier.mp3", "Amber Kite"),
        ("../Amber Kite/Tides/Pier.mp3", "Amber Kite"),
        ("Music/Downloads/Pier.mp3", None),
        ("Music/Amber Kite/01 Pier.mp3", None),
        ("C:\\Users\\ada\\Summer\\01 Pier.mp3", None),
        ("/home/ada/Music/01 Pier.mp3", None),
        ("Music/Compilations/Tides/01 Pier.mp3", None),
        ("Music/Rock/Best/01 Pier.mp3", None),
        ("Rips/Amber Kite - Tides/01 Pier.mp3", None),
        ("/opt/radio/night/Pier.mp3", None),
        ("https://example.org/files/night/01 Pier.mp3", None),
        ("Amber Kite/Tides/Track 01.mp3", None),
    ],
)
def test_only_an_artists_folder_names_the_artist(location, artist):
    assert pick(read("mix.m3u", location), "artist") == [(artist,)]


@pytest.mark.parametrize(
    ("lines", "artist", "title"),
    [
        ("DJ Mast/Nights/01 Milo - Pier.mp3", "Milo", "Pier"),
        ("DJ Mast/Nights/01 Milo - Live Forever.mp3", "Milo", "Live Forever"),
        ("DJ Mast/Nights/01 Milo - Pier - Live.mp3", "Milo", "Pier - Live"),
        ("Milo/Bread/01 Milo - Demo.mp3", "Milo", "Demo"),
        ("#EXTART:DJ Mast\n#EXTINF:1,Milo - Pier\n1.mp3", "Milo", "Pier"),
        ("https://example.org/Milo%20-%20Pier.mp3", "Milo", "Pier"),
        ("#EXTINF:-1,Milo - Pier\nhttps://youtu.be/aaaaaaaaaa1", "Milo", "Pier"),
    ],
)
def test_a_label_that_names_its_artist_stands(lines, artist, title):
    assert pick(read("mix.m3u", lines), *NAMES) == [(artist, title)]


def test_the_other_files_show_what_is_a_title_and_a_track_number():
    files = ["01 Intro", "02 Pier - Dawn", "03 21 Ropes", "12 Mast"]
    rows = read("mix.m3u", "\n".join(f"Milo/Bread/{name}.mp3" for name in files))
    assert [row["title"] for row in rows] == ["Intro", "Pier - Dawn", "21 Ropes", "Mast"]
    assert read("mix.m3u", "Milo/Bread/21 Ropes.mp3")[0]["title"] == "21 Ropes"


def test_tags_that_are_written_once_cover_their_folder():
    rows = read("mix.m3u", "#EXTART:Milo\n#EXTALB:Bread\na/Pier.mp3\na/Mast.mp3\nb/Tide.mp3")
    assert pick(rows, "artist", "album") == [("Milo", "Bread"), ("Milo", "Bread"), (None, None)]
    rows = read("mix.m3u", "#EXTART:Milo\nPier.mp3\n#EXTART:Ada\nMast.mp3\nTide.mp3")
    assert pick(rows, "artist") == [("Milo",), ("Ada",), (None,)]


def test_a_link_to_a_page_gives_no_names():
    assert case("m3u-youtube.m3u") == [
        {
            "playlist_name": "m3u-youtube",
            "location": "https://www.youtube.com/watch?v=aaaaaaaaaa1",
            "link_name": "watch?v=aaaaaaaaaa1",
        }
    ]
    assert "no artist or title for 1 song" in notes("m3u-youtube.m3u")[0]


@pytest.mark.parametrize("seconds", ["-1", "0", ""])
def test_an_unknown_duration_is_not_passed_on(seconds):
    assert "duration" not in read("mix.m3u", f"#EXTINF:{seconds},A - B\n1.mp3")[0]
