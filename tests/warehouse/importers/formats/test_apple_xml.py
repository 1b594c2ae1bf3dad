import pytest

from tests.warehouse.importers.formats.reading import (
    CASES,
    case,
    notes,
    pick,
    read,
    sample,
    save,
    streams,
)

LIBRARY = sample("Library.xml")


def test_only_songs_and_the_listeners_own_playlists_are_read():
    rows = read("Library.xml", LIBRARY)
    assert pick(rows, "skip", "playlist_name", "library", "title", "genres", "added_at") == [
        ("podcast episode", None, None, None, None, None),
        ("film", None, None, None, None, None),
        (None, "Library", "true", "Glass Harbour", "R&B", "2024-06-01T10:00:00Z"),
        (None, "Library", "true", "Night Ferry", None, None),
        ("built-in playlist", None, None, None, None, None),
        ("playlist folder", None, None, None, None, None),
        (None, "Late", None, "Night Ferry", None, None),
        (None, "Late", None, "Glass Harbour", "R&B", None),
        (None, "Empty", None, None, None, None),
    ]


def test_ratings_are_the_stars_that_the_listener_gave_to_songs():
    rows = read("Library.xml", LIBRARY, "ratings")
    assert pick(rows, "listener_id", "title", "rating") == [
        ("00000000000000AA", "Glass Harbour", "4")
    ]


def test_a_missing_track_is_a_bad_row():
    rows = read("Library.xml", LIBRARY.replace("<integer>2<", "<integer>9<", 1))
    assert rows[3]["fault"] == "'Library' lists track 2, which the file lacks"


def with_comment(text):
    return (CASES / "apple-control-character.xml").read_text().replace("rip\x04", text)


def test_a_control_character_does_not_refuse_the_file():
    assert pick(case("apple-control-character.xml"), "title") == [("Slow Ferry",), ("Low Tide",)]
    assert "1 control character" in notes("apple-control-character.xml")[0]


@pytest.mark.parametrize("shift", range(5))
def test_nor_does_a_reference_to_one_wherever_it_falls(shift):
    assert len(read("a.xml", with_comment("x" * shift + "&#27;" * 20_000))) == 2


def test_utf_16_is_left_alone():
    text = with_comment("").replace("UTF-8", "UTF-16").replace("Slow Ferry", "Паром")
    assert read("a.xml", text.encode("utf-16"))[0]["title"] == "Паром"


def test_a_track_gives_its_details():
    details = (
        "</string><key>Album</key><string>Tides</string><key>Year</key><integer>2019</integer>"
        "<key>Total Time</key><integer>9</integer><key>Explicit</key><true/><key>Kind</key><string>"
    )
    assert pick(
        read("a.xml", with_comment(details)), "album", "year", "duration_ms", "explicit"
    ) == [
        ("Tides", "2019", "9", "true"),
        (None, None, None, None),
    ]


def test_the_export_is_dated():
    date = "<key>Date</key><date>2024-02-01T10:00:00Z</date><key>Tracks</key>"
    [stream] = streams(save("a.xml", with_comment("").replace("<key>Tracks</key>", date)))
    assert (stream.exported_at, stream.has_whole_playlists) == ("2024-02-01T10:00:00Z", True)
