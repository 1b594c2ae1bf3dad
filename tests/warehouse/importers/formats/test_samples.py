from pathlib import Path

import pytest

from tests.warehouse.importers import catalogue
from tests.warehouse.importers.formats.reading import SAMPLES, pick, read
from warehouse.exporters.entries import Entry
from warehouse.exporters.players import write_jspf, write_m3u8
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


@pytest.mark.parametrize(("write", "name"), [(write_m3u8, "a.m3u8"), (write_jspf, "a.jspf")])
def test_an_exported_list_reads_as_the_same_songs(write, name):
    columns = ["artist", "title", "spotify_id", "location"]
    songs = [
        ("AC/DC", "100% - Live", None, None),
        ("#1 Dads", "So, Soldier", "1".zfill(22), None),
        ("Noël Varga", "Glass Harbour", None, "file:///Music/01.mp3"),
    ]
    blank = Entry._make([None] * len(Entry._fields))._replace(playlist_name="Late")
    write([blank._replace(**dict(zip(columns, song, strict=True))) for song in songs], Path(name))
    assert pick(read(name, Path(name).read_bytes()), *columns) == songs
