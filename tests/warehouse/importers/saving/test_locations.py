import pytest

from tests.sql import column, rows
from warehouse.errors import BadInputError

HEADER = "playlist,owner,artist,title,location\n"
STORED = "SELECT source, location, owner FROM song_locations ORDER BY 1, 2"


@pytest.mark.parametrize("kind", ["playlists", "ratings", "plays"])
def test_a_location_that_comes_with_a_persons_data_is_their_sources_alone(load, database, kind):
    load("songs", "artist,title,location\nAda,One,/srv/1\n")
    table = "user,artist,title,rating,location\nann,Ada,One,4,{}\n"
    for path, outcome in [("/a/0", (1, 0, 0)), ("/a/1", (0, 1, 0)), ("/a/1", (0, 0, 1))]:
        assert ("locations", *outcome, 0) in load(kind, table.format(path), source="a").counts
    load(kind, table.format(""), source="a")
    assert column(database, "SELECT location FROM songs") == ["/srv/1"]
    assert rows(database, STORED) == [("a", "/a/1", "ann")]


def test_a_merged_song_keeps_one_location_for_each_source(load, database):
    load("playlists", f"{HEADER}P,,Ada,One,/a/1\nP,,Ada,Uno,/a/2\n", source="a")
    load("playlists", f"{HEADER}P,,Ada,Uno,/b/2\n", source="b")
    load("songs", "artist,title,isrc\nAda,One,ZZA012400001\nAda,Uno,ZZA012400001\n")
    assert column(database, "SELECT count(*) FROM songs") == [1]
    assert rows(database, STORED) == [("a", "/a/1", None), ("b", "/b/2", None)]


def test_sync_removes_the_locations_that_its_source_no_longer_gives(load, database):
    whole = f"{HEADER}P,,Ada,1,/1\nP,,Ada,2,/2\nQ,,Ada,3,/3\n"
    for source in "ab":
        load("playlists", whole, source=source)
    summary = load("playlists", f"{HEADER}P,,Ada,1,/1\nP,,Ada,2,\n", source="a", sync=True)
    assert ("locations", 0, 0, 1, 1) in summary.counts
    assert "locations (1)" in summary.notes[-1]
    assert [row[:2] for row in rows(database, STORED)] == [
        *(("a", "/1"), ("b", "/1"), ("b", "/2"), ("b", "/3"))
    ]


def test_a_sync_of_playlists_never_clears_everybodys_location(load, database):
    load("songs", "song_id,location\na,/srv/a\n")
    load("playlists", "playlist,song_id,location\nP,a,\n", sync=True)
    assert column(database, "SELECT location FROM songs") == ["/srv/a"]


def test_a_column_of_locations_that_came_out_empty_needs_force(load):
    load("playlists", HEADER + "".join(f"P,,Ada,{n},/{n}\n" for n in range(8)))
    with pytest.raises(BadInputError, match="clear 8 of 8 locations"):
        load("playlists", HEADER + "".join(f"P,,Ada,{n},\n" for n in range(8)), sync=True)
