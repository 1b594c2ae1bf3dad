from tests.warehouse.importers.formats.reading import case, notes, pick, read


def test_a_row_without_an_artist_is_split_at_its_dash():
    assert pick(case("tunemymusic-youtube.csv"), "artist", "title") == [
        ("Amber Kite", "Slow Ferry"),
        ("Milo", "Pier"),
    ]
    assert "2 rows" in notes("tunemymusic-youtube.csv")[0]


def test_other_titles_stay_whole():
    table = "Track name,Artist name,Album,Playlist name,Type\nA - B,Milo,Bread,p,\nA - Live,,,p,"
    assert pick(read("a.csv", table), "artist", "title", "album") == [
        ("Milo", "A - B", "Bread"),
        (None, "A - Live", None),
    ]


def test_the_spaces_around_the_dash_may_be_non_breaking():
    table = "Track name,Artist name,Playlist name,Type\nMilo\xa0-\xa0Pier,,p,"
    assert pick(read("a.csv", table), "artist", "title") == [("Milo", "Pier")]
