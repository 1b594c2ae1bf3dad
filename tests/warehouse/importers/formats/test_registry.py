import pytest

from tests.warehouse.importers.formats.reading import notes, read, sample, save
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
        "Passed over 2 files with no playlists: 'StreamingHistory0.json', 'Userdata.json'."
    ]
    with pytest.raises(BadInputError, match=r"Userdata\.json is not recognised"):
        notes("account/Userdata.json")


def test_a_folder_of_nothing_but_other_files_is_refused():
    save("account/Userdata.json", {"username": "me"})
    with pytest.raises(BadInputError, match=r"Found no playlists in 'Userdata\.json'"):
        notes("account")
