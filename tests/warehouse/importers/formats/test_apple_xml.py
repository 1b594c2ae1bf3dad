from tests.warehouse.importers.formats.reading import pick, read, sample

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
