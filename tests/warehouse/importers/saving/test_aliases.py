"""Keys and aliases that are already stored keep finding their songs."""

from hashlib import md5

import pytest

from tests.sql import execute
from tests.warehouse.importers.catalogue import aliases, playlists, songs

KEY, FORMER = "the 90 ft. ladders - port", "former:the 90 - port"
ISRC = "XX0001900001"


@pytest.fixture
def repaired(database, load):
    load("songs", f"artist,title,isrc\nThe 90 Ft. Ladders,Port,{ISRC}\n")
    execute(database, f"INSERT INTO song_aliases (alias, song_id) SELECT '{FORMER}', id FROM songs")


def test_a_former_key_finds_its_song_after_another_import(repaired, database, load, url, segue):
    load("playlists", f"isrc\n{ISRC}\n")
    assert playlists(database) == {"mix": [KEY]}
    assert aliases(database) == {FORMER: KEY, f"isrc:{ISRC}": KEY}
    blocks = segue("--db", url, "block", "--song", "the 90 - port", "--json").rows
    assert blocks[-1]["song_key"] == KEY


def test_a_former_key_follows_its_song_through_a_merge(repaired, database, load):
    load("songs", "artist,title\nLadders,Port\n")
    load("songs", f"artist,title,isrc\nLadders,Port,{ISRC}\n")
    assert list(songs(database)) == ["ladders - port"]
    assert aliases(database)[FORMER] == "ladders - port"


def test_a_song_that_has_only_a_link_keeps_its_key(database, load):
    load("playlists", {"mix.m3u": "https://www.youtube.com/watch?v=a1\n"})
    place = "\0".join(["default", "playlists", "mix", "watch?v=a1", "1"])
    assert playlists(database) == {"mix": [f"partial:{md5(place.encode()).hexdigest()}"]}
