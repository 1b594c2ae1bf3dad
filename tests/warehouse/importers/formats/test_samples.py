import pytest

from tests.warehouse.importers import catalogue
from tests.warehouse.importers.formats.reading import SAMPLES, pick, read
from warehouse.exporters.players import as_jspf, as_m3u8
from warehouse.exporters.songs import Song, SongList
from warehouse.importers import ImportOptions, import_files

HARBOUR, FERRY = "noël varga - glass harbour", "the paper kites society - night ferry"


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_the_samples_share_their_songs_and_a_second_import_changes_nothing(database):
    first, second = (
        import_files(database, "playlists", [SAMPLES], ImportOptions()) for _ in range(2)
    )
    assert catalogue.playlists(database) == {
        "me|Late": [HARBOUR],
        "me|Late~2": [FERRY],
        "me|Empty": [],
        "101": [HARBOUR, FERRY],
        "0": [HARBOUR],
        "Evening": [HARBOUR, FERRY],
        "A1": [HARBOUR, FERRY],
        "A2": [FERRY, HARBOUR],
        "A3": [],
    }
    assert catalogue.ratings(database) == {("00000000000000AA", HARBOUR): 4}
    assert "Skipped 2 podcast episodes." in first.notes
    assert not any(count.added or count.replaced for count in second.counts)


@pytest.mark.parametrize(("render", "name"), [(as_m3u8, "a.m3u8"), (as_jspf, "a.jspf")])
def test_an_exported_list_reads_as_the_same_songs(render, name):
    columns = ["artist", "title", "spotify_id", "location"]
    songs = [
        ("AC/DC", "100% - Live", None, None),
        ("#1 Dads", "So, Soldier", "1".zfill(22), None),
        ("Noël Varga", "Glass Harbour", None, "file:///Music/01.mp3"),
    ]
    blank = Song._make([None] * len(Song._fields))
    listed = [blank._replace(**dict(zip(columns, song, strict=True))) for song in songs]
    assert pick(read(name, render(SongList("Late", listed), None)), *columns) == songs
