import pytest

from tests.warehouse.importers.formats.reading import CASES, notes, read, sample, save, streams
from warehouse.errors import BadInputError


def test_content_decides_among_formats_of_one_suffix_and_under_an_unknown_one():
    for name in ["a.json", "a.JSON.gz", "download"]:
        assert read(name, sample("mpd.slice.0-999.json"))[0]["playlist_id"] == "0"
        assert read(name, sample("aotm2011.json"))[0]["playlist_id"] == "101"


def test_a_named_format_overrides_the_suffix():
    assert read("mix.txt", "A - B.mp3", format="m3u")[0]["title"] == "B"


@pytest.mark.parametrize(("kind", "name"), [("playlists", "wpl"), ("ratings", "m3u")])
def test_an_unknown_format_lists_the_known_ones(kind, name):
    with pytest.raises(BadInputError, match=f"'{name}' is not a format of {kind}.*apple-xml"):
        read("mix.csv", "", kind, format=name)


@pytest.mark.parametrize("name", ["aotm", "jspf", "mpd", "spotify", "xspf", "apple-xml"])
def test_the_wrong_format_is_no_empty_import(name):
    with pytest.raises(BadInputError, match="holds no"):
        read("other", "<a/>" if name in ("xspf", "apple-xml") else {"a": 1}, format=name)


def test_other_files_are_passed_over_in_a_folder_and_refused_by_name():
    save("account/Playlist1.json", sample("Playlist1.json"))
    save("account/Userdata.json", {"username": "me"})
    save("account/StreamingHistory0.json", [{"artistName": "A", "trackName": "B"}])
    assert notes("account") == [
        "Passed over 2 files with no playlists that Segue reads: "
        "'StreamingHistory0.json', 'Userdata.json'."
    ]
    with pytest.raises(BadInputError, match=r"Userdata\.json is not recognised"):
        notes("account/Userdata.json")


def test_a_folder_of_nothing_but_other_files_is_refused():
    save("account/Userdata.json", {"username": "me"})
    with pytest.raises(BadInputError, match=r"Found no playlists in 'Userdata\.json'"):
        notes("account")


def test_a_mixed_folder_gives_its_playlists_and_names_the_rest():
    *playlists, rest = streams(CASES / "mixed-folder")
    assert [stream.name for stream in playlists] == ["a", "b"]
    assert "1 file with no playlists that Segue reads: 'c.wpl'." in rest.notes[0]


def test_rarer_suffixes_are_named_first_and_hidden_files_not_at_all():
    for name in ["a.m3u", "z.wpl", ".hidden", *(f"{number}.mp3" for number in range(20))]:
        save(f"all/{name}", "")
    save("all/notes.txt", "Ripped on Monday, mostly.")
    [note] = notes("all")
    assert "22 files with no playlists that Segue reads: 'notes.txt', 'z.wpl', '0.mp3'" in note


def test_companions_are_not_passed_over():
    files = {"ratings.dat": "1::1::4::9\n", "movies.dat": "", "users.dat": "", "README": ""}
    for name, content in files.items():
        save(f"ml/{name}", content)
    assert notes("ml", "ratings") == [
        "Passed over 1 file with no ratings that Segue reads: 'README'."
    ]


def test_a_plain_table_may_continue_another_files_playlist():
    assert not streams(save("a.csv", "playlist_id,song_id\n1,1"))[0].has_whole_playlists
