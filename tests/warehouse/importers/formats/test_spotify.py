from tests.warehouse.importers.formats.reading import pick, read, sample


def playlist(*items):
    return read("Playlist1.json", {"playlists": [{"name": "Late", "items": items}]})


def test_dates_are_kept():
    row = read("Playlist1.json", sample("Playlist1.json"))[0]
    assert (row["added_at"], row["modified_at"]) == ("2024-06-01", "2024-06-28")


def test_a_local_file_is_named_by_its_uri():
    rows = playlist({"localTrack": {"uri": "spotify:local:No%C3%ABl+Varga:Tides:One%3A+Two:320"}})
    assert pick(rows, "artist", "title") == [("Noël Varga", "One: Two")]


def test_a_broken_song_is_one_bad_row():
    rows = playlist({"track": {"artistName": "A", "trackName": 1979}}, {"track": {}}, 7)
    assert pick(rows, "title", "fault") == [
        ("1979", None),
        (None, "in song 2 of playlist 1, track.artistName is missing"),
        (None, "in song 3 of playlist 1, the record should be an object"),
    ]


def test_liked_songs_are_a_library():
    library = {"tracks": [{"artist": "A", "track": "B"}], "bannedTracks": [{"track": "C"}]}
    assert pick(read("YourLibrary.json", library), "library", "title") == [("yes", "B")]
