"""A block outlives the imports that rename an artist or merge songs."""

from datetime import UTC, datetime

from tests.nights import night, songs_for
from tests.sql import rows
from warehouse.blocks import add_blocks, list_blocks

PLAYLISTS = """playlist_id,song_id,artist,title
1,a,Mara,Harbour
2,b,Amber Kyte,Slow Ferry
2,c,Amber Kyte,Tide
2,d,Velvet Compass,North
"""


def served_after_a_night(database):
    before = sorted(songs_for(database, "1"))
    night(database, "popularity")
    after = sorted(songs_for(database, "1"))
    assert set(before) <= set(after)
    return after


def carried(summary):
    return [note for note in summary.notes if note.startswith("Carried")]


def test_a_block_follows_an_artist_whose_name_is_corrected(database, load):
    load("playlists", PLAYLISTS)
    add_blocks(database, artists=["Amber Kyte"])
    night(database, "popularity")
    corrected = "song_id,artist,title\nb,Amber Kite,Slow Ferry\nc,Amber Kite,Tide\ne,Amber Kite,New"
    assert carried(load("songs", corrected)) == [
        "Carried the block on 'Amber Kyte' over to the new name 'Amber Kite'."
    ]
    assert served_after_a_night(database) == ["d"]
    assert carried(load("songs", corrected)) == []


def test_a_song_credited_to_another_artist_stays_blocked_and_theirs_do_not_become_so(
    database, load
):
    load("playlists", PLAYLISTS)
    until = datetime(2999, 1, 1, tzinfo=UTC)
    add_blocks(database, artists=["Amber Kyte"], playlist="1", expires_at=until, reason="licence")
    [note] = carried(load("songs", "song_id,artist\nb,Velvet Compass\n"))
    assert "1 song no longer credited to that name: 'b'" in note
    assert served_after_a_night(database) == ["d"]
    original, copy = list_blocks(database).values
    assert (copy.song_key, copy[4:]) == ("b", original[4:])


def test_a_song_whose_artist_is_cleared_stays_blocked(database, load):
    load("playlists", PLAYLISTS)
    add_blocks(database, artists=["Amber Kyte"])
    load("songs", "song_id,artist\na,Mara\nb,\nc,\nd,Velvet Compass\n", sync=True)
    assert served_after_a_night(database) == ["d"]


def test_blocks_of_songs_and_of_artists_survive_a_merge(database, load):
    header = "playlist_id,artist,title,isrc\n"
    load("playlists", f"{header}1,Mara,Own,\n2,Zed,Tide,ZZA012400001\n2,Ada,Tide,\n2,Ada,Free,\n")
    load("playlists", f"{header}3,Yan,Ferry,ZZA012400002\n3,Ada,Ferry,\n")
    add_blocks(database, artists=["Zed"], songs=["Yan - Ferry"])
    summary = load("songs", "artist,title,isrc\nAda,Tide,ZZA012400001\nAda,Ferry,ZZA012400002\n")
    assert len(carried(summary)) == 2
    assert served_after_a_night(database) == ["ada - free"]


def test_an_expired_block_is_not_carried_over(database, load):
    load("playlists", PLAYLISTS)
    add_blocks(database, artists=["Amber Kyte"], expires_at=datetime(2020, 1, 1, tzinfo=UTC))
    assert carried(load("songs", "song_id,artist\nb,Amber Kite\n")) == []
    assert rows(database, "SELECT count(*) FROM blocks") == [(1,)]
