"""A label or a title that is a path or a link is read as a location, in every player's format."""

import plistlib

import pytest

from tests.sql import rows
from tests.warehouse.importers.catalogue import songs
from tests.warehouse.importers.formats.reading import pick, read


def apple_xml(title, location):
    track = {"Track ID": 1, "Name": title, "Location": location}
    playlist = {"Name": "a", "Playlist Items": [{"Track ID": 1}]}
    return plistlib.dumps({"Tracks": {"1": track}, "Playlists": [playlist]}, sort_keys=False)


PLAYERS = {
    "a.m3u": "#EXTINF:100,{}\n{}".format,
    "a.pls": "[playlist]\nTitle1={}\nFile1={}".format,
    "a.xspf": (
        "<playlist><trackList><track><title>{}</title><location>{}</location></track>"
        "</trackList></playlist>"
    ).format,
    "a.jspf": lambda title, file: {"playlist": {"track": [{"title": title, "location": file}]}},
    "a.txt": "Name\tArtist\tMy Rating\tLocation\n{}\t\t\t{}".format,
    "a.xml": apple_xml,
}
LOCATIONS = {
    "/home/ann/Music/Kite - Ferry.mp3": ("Kite", "Ferry"),
    "/home/ann/Music/Kite - Ferry": ("Kite", "Ferry"),
    "/home/ann/Music/Ferry.mp3": (None, "Ferry"),
    "C:\\Users\\ann\\Music\\Kite - Ferry.mp3": ("Kite", "Ferry"),
    "C:\\Users\\ann\\Music\\Ferry.mp3": (None, "Ferry"),
    "\\\\nas\\ann\\Kite - Ferry.flac": ("Kite", "Ferry"),
    "~/Kite - Ferry.mp3": ("Kite", "Ferry"),
    "ann/Kite - Ferry.mp3": ("Kite", "Ferry"),
    "file:///home/ann/Kite%20-%20Ferry.mp3": ("Kite", "Ferry"),
    "https://example.org/ann/Kite - Ferry.mp3": ("Kite", "Ferry"),
    "https://example.org/ann/watch?v=1": (None, None),
}


@pytest.mark.parametrize("path", LOCATIONS)
@pytest.mark.parametrize("name", PLAYERS)
def test_a_path_gives_its_files_names_and_the_location(name, path):
    is_absolute = path.startswith(("/", "C:"))
    for location in [path, "", *["other/1.mp3"] * is_absolute]:
        found = read(name, PLAYERS[name](path, location))
        assert pick(found, "artist", "title", "location") == [(*LOCATIONS[path], location or path)]


@pytest.mark.parametrize(
    "label",
    [
        "AC/DC - Love/Hate",
        "M/A/R/R/S - 24/7",
        "/\\/\\ - Ferry",
        "Kite - Demo.wav",
        "Kite - C:\\Run",
    ],
)
def test_a_name_with_slashes_or_a_suffix_stays_a_name(label):
    found = read("a.m3u", f"#EXTINF:1,{label}\n1.mp3")
    assert pick(found, "artist", "title") == [tuple(label.split(" - "))]


@pytest.mark.parametrize("file", ["Ferry.mp3", "Kite - Ferry.mp3"])
def test_an_artist_beside_the_path_is_kept(file):
    path = f"/home/ann/Music/{file}"
    for found in (
        read("a.m3u", f"#EXTINF:1,Kite - {path}\n{path}"),
        read("a.jspf", {"playlist": {"track": [{"creator": "Kite", "title": path}]}}),
        read("a.csv", f"Track name,Artist name,Playlist name,Type\n{path},Kite,p,"),
    ):
        assert pick(found, "artist", "title", "location") == [("Kite", "Ferry", path)]


def test_the_path_is_stored_for_its_source_alone(database, load):
    path = "/home/ann/Music/Kite - Ferry.mp3"
    load("playlists", {"a.m3u": f"#EXTINF:100,{path}\n{path}\n"}, source="ann")
    assert songs(database) == {"kite - ferry": ("Kite", "Ferry", None)}
    assert rows(database, "SELECT source, location FROM song_locations") == [("ann", path)]
