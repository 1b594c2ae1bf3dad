"""`--sync` removes what the source no longer has, and no more."""

import pytest

from tests.sql import column, execute
from tests.warehouse.importers.catalogue import playlists, ratings, songs
from warehouse.errors import BadInputError

HEADERS = {
    "playlists": "playlist_id,song_id\n",
    "songs": "song_id\n",
    "ratings": "listener_id,song_id,rating\n",
}
ROWS = {"playlists": "{0},{0}\n", "songs": "{0}\n", "ratings": "u,{0},5\n"}


def table(kind, keys):
    return HEADERS[kind] + "".join(map(ROWS[kind].format, keys))


def block(database, key):
    execute(database, "INSERT INTO blocks (song_id) SELECT id FROM songs WHERE key = :k", k=key)


def test_absent_playlists_go_and_their_songs_stay(database, load):
    load("playlists", "playlist_id,song_id\np,a\nq,b\nr,c\n")
    summary = load("playlists", "playlist_id,song_id\np,a\nr,\ns,a\n", sync=True)
    assert summary.counts[0] == ("playlists", 1, 1, 1, 1)
    assert "Removed 1 playlist: 'q'." in summary.notes
    assert playlists(database) == {"p": ["a"], "r": [], "s": ["a"]}
    assert set(songs(database)) == {"a", "b", "c"}


def test_absent_ratings_go_with_the_listeners_left_with_none(database, load):
    load("ratings", HEADERS["ratings"] + "u,a,1\nu,b,2\nv,a,3\nw,a,4\n")
    summary = load("ratings", HEADERS["ratings"] + "u,a,1\nw,b,5\n", sync=True)
    assert summary.counts[::2] == [("ratings", 1, 0, 1, 3), ("listeners", 0, 0, 2, 1)]
    assert ratings(database) == {("u", "a"): 1, ("w", "b"): 5}
    assert column(database, "SELECT key FROM listeners ORDER BY 1") == ["u", "w"]


def test_absent_songs_leave_their_playlists_but_shared_songs_stay(database, load):
    load("playlists", "song_id,artist,title\na,,\nb,,\n,Bo,Go\n")
    assert load("songs", table("songs", "a"), sync=True).counts == [("songs", 0, 0, 1, 1)]
    assert playlists(database) == {"mix": ["a", "bo - go"]}


def test_a_blocked_song_outlives_the_sync(database, load):
    load("songs", table("songs", "abc"))
    block(database, "b")
    summary = load("songs", table("songs", "a"), sync=True)
    assert summary.notes == [
        "Kept 1 absent song for a block's sake: 'b'.",
        "Removed 1 song: 'c'.",
    ]
    assert column(database, "SELECT key FROM blocks JOIN songs s ON s.id = song_id") == ["b"]


@pytest.mark.parametrize("kind", ["playlists", "ratings"])
def test_a_song_that_another_source_uses_stays(database, load, kind):
    load(kind, table(kind, "a"), source="other")
    execute(database, "UPDATE songs SET source = 'default'")
    summary = load("songs", table("songs", "b"), sync=True)
    assert summary.notes == ["Kept 1 absent song for another source's sake: 'a'."]
    assert set(songs(database)) == {"a", "b"}


@pytest.mark.parametrize("kind", HEADERS)
def test_a_large_removal_needs_force_and_spares_other_sources(database, load, kind):
    def stored():
        return column(database, f"SELECT count(*) FROM {kind}")[0]

    load(kind, table(kind, range(15)), source="other")
    load(kind, table(kind, range(15)))
    shifted = table(kind, range(4, 40))  # What is added does not excuse what is lost.
    with pytest.raises(BadInputError, match=f"4 of 15 {kind} .*force=True"):
        load(kind, shifted, sync=True)
    foretold = load(kind, shifted, sync=True, dry_run=True)
    assert "needs `force=True`" in foretold.notes[0]
    assert stored() == 30
    assert load(kind, shifted, sync=True, force=True).counts == foretold.counts
    assert (foretold.counts[0].removed, stored()) == (4, 15 + 36)


@pytest.mark.parametrize(("had", "left"), [(16, 12), (4, 1), (0, 0)])
def test_a_quarter_or_a_handful_is_not_suspicious(load, had, left):
    load("songs", table("songs", range(had)))
    assert load("songs", table("songs", range(left)), sync=True).counts[0].removed == had - left


@pytest.mark.parametrize("kind", HEADERS)
def test_an_empty_input_may_not_remove_even_a_handful(load, kind):
    load(kind, table(kind, "a"))
    with pytest.raises(BadInputError, match=f"1 of 1 {kind}"):
        load(kind, table(kind, ""), sync=True)
    assert load(kind, table(kind, ""), sync=True, force=True).counts[0].removed == 1


def test_emptying_playlists_is_suspicious_but_reordering_them_is_not(load):
    def playlist(keys):
        return HEADERS["playlists"] + "".join(f"p,{key}\n" for key in keys)

    load("playlists", playlist("abcdef"))
    load("playlists", playlist("fedcba"), sync=True)
    with pytest.raises(BadInputError, match="remove 5 of 6 playlist entries"):
        load("playlists", playlist("a"), sync=True)
