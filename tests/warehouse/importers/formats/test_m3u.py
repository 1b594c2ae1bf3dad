import pytest

from tests.warehouse.importers.formats.reading import notes, pick, read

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
