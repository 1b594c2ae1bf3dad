from tests.sql import rows
from tests.warehouse.importers.catalogue import plays
from tests.warehouse.importers.formats.reading import save, zipped
from tests.warehouse.importers.saving.test_plays import add
from warehouse.blocks import list_blocks
from warehouse.importers import Count

MBID = "00000000-0000-0000-0000-00000000000{}"
LIBRARY = {
    "tracks": [],
    "bannedTracks": [{"artist": "Milo", "album": "Docks", "track": "Pier"}],
    "bannedArtists": [{"name": "ADA", "uri": "spotify:artist:1"}, {"name": "Odo Venn"}],
}


def test_spotifys_bans_become_the_listeners_blocks_once(database):
    add(database, [{"artist": "Ada", "title": "Mast"}], "songs")
    path = save("YourLibrary.json", LIBRARY)
    assert Count("blocks", 3, 0, 0) in add(database, path, "playlists", listener="ann").counts
    assert Count("blocks", 0, 0, 3) in add(database, path, listener="ann").counts
    assert Count("blocks", 3, 0, 0) in add(database, path).counts
    blocks = {(row[-1], row[2], row[3]) for row in list_blocks(database).values}
    banned = [("Milo", "Pier"), ("Ada", None), ("Odo Venn", None)]
    assert blocks == {(listener, *each) for listener in ("ann", "me") for each in banned}
    assert rows(database, "SELECT count(*), count(folded_name) FROM artists") == [(3, 3)]
    assert rows(database, "SELECT count(*) FROM songs") == [(2,)]


def test_listenbrainzs_loves_and_hates_find_their_songs_through_the_listens(database):
    def listen(number, title, **more):
        names = {"artist_name": "Milo", "track_name": title, **more}
        return {
            "listened_at": 1735725600 + 600 * number,
            "recording_msid": title,
            "track_metadata": names,
        }

    def vote(score, msid=None, mbid=None):
        return {
            "recording_msid": msid,
            "recording_mbid": mbid,
            "score": score,
            "created": 1735812000,
        }

    mapped = {"recording_mbid": MBID.format(1)}
    listens = [listen(0, "Pier"), listen(1, "Mast", mbid_mapping=mapped), listen(2, "Rope")]
    votes = [vote(1, "Pier"), vote(-1, mbid=MBID.format(1)), vote(-1, "Rope"), vote(1, "unknown")]
    path = save("export.zip", zipped({"feedback.json": votes, "listens/1.json": listens}))
    summary = add(database, path)
    assert Count("dismissals", 2, 0, 0) in summary.counts
    assert "Skipped 1 unidentified vote." in summary.notes
    assert Count("dismissals", 0, 0, 2) in add(database, path).counts
    assert plays(database, "title, plays, liked")[3:] == [("Pier", 0, True)]
    dismissed = """
        SELECT l.key, kind, title FROM events JOIN songs s ON s.id = song_id
        JOIN listeners l ON l.id = listener_id ORDER BY title
    """
    assert rows(database, dismissed) == [("me", "dismiss", "Mast"), ("me", "dismiss", "Rope")]
