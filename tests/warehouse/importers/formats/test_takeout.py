from tests.warehouse.importers.formats.reading import case, pick, read


def test_each_artist_has_a_column():
    rows = case("youtube-takeout.csv")
    assert pick(rows, "artist", "credit", "artist_list", "title", "album") == [
        ("Amber Kite", "Amber Kite, Milo", "Amber Kite\x1fMilo", "Slow Ferry", "Tides"),
        ("Milo", "Milo", "Milo", "Pier", "Bread"),
    ]
    assert rows[0]["location"] == "https://music.youtube.com/watch?v=aaaaaaaaaa1"


def test_a_row_may_leave_out_its_empty_artists():
    rows = read("a.csv", "Song Title,Artist Name 1,Artist Name 2\nPier,Milo")
    assert pick(rows, "artist", "fault") == [("Milo", None)]


def test_an_older_library_has_its_artists_as_free_text():
    rows = read("music-library-songs.csv", 'Song Title,Album Title,Artist Names\nPier,B,"A, B"')
    assert pick(rows, "artist", "artist_list", "library") == [("A, B", None, "yes")]
