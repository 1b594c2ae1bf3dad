"""Songs whose names alone would join or part them wrongly."""

from pathlib import Path

import pytest

from tests.sql import column, rows
from tests.warehouse.importers.catalogue import playlists, plays

SAMPLES = Path(__file__).parent / "samples"
SONATAS = (SAMPLES / "same-title-one-album.csv").read_text()
HEADER, LONG, _, SHORT = SONATAS.splitlines()
ALLEGRO, ADAGIO = "harbour quartet - allegro", "harbour quartet - adagio"
OTHER = f"{ALLEGRO} #isrc:XXA012400001"


def artists_of(database, title):
    query = "SELECT name, role FROM song_artists JOIN songs ON id = song_id WHERE title = :title"
    return rows(database, f"{query} ORDER BY position", title=title)


def test_movements_of_one_name_are_different_songs_and_no_versions(load, database):
    for _ in range(2):
        load("playlists", SONATAS)
        assert playlists(database) == {"P": [OTHER, ADAGIO, ALLEGRO]}
    assert column(database, "SELECT version_group FROM songs") == [None] * 3
    load("plays", f"artist,title,spotify_id\nHarbour Quartet,Allegro,{'1' * 22}\n")
    assert plays(database, "s.key, duration") == [(OTHER, 312)]


def test_a_stored_movement_keeps_its_key(load, database):
    load("playlists", f"{HEADER}\n{LONG}")
    load("playlists", f"{HEADER}\n{SHORT.replace('P', 'Q', 1)}")
    assert playlists(database) == {"P": [ALLEGRO], "Q": [f"{ALLEGRO} #isrc:XXA012400003"]}


def test_movements_that_were_stored_as_one_are_parted(load, database):
    load("playlists", SONATAS, columns={"duration": ""})
    assert playlists(database) == {"P": [ALLEGRO, ADAGIO, ALLEGRO]}
    load("playlists", SONATAS)
    assert playlists(database) == {"P": [OTHER, ADAGIO, ALLEGRO]}


@pytest.mark.parametrize(
    "other",
    [SHORT.replace("145", "310"), SHORT.replace("Two", "Best"), LONG.replace("312", "145")],
    ids=["as long", "other album", "same ids"],
)
def test_any_weaker_difference_leaves_one_song(load, database, other):
    load("playlists", f"{HEADER}\n{LONG}\n{other}")
    assert column(database, "SELECT key FROM songs") == [ALLEGRO]


def test_a_bullet_or_a_bar_separates_known_artists(load, database):
    load("playlists", (SAMPLES / "credit-separators.csv").read_text())
    for title in ("Duet Three", "Duet Four"):
        assert artists_of(database, title) == [("Amber Kite", "main"), ("Velvet Compass", "main")]


@pytest.mark.parametrize("name", ["guest-after-note.csv", "slash-version.csv"])
def test_the_samples_are_versions_of_one_song(load, database, name):
    load("playlists", (SAMPLES / name).read_text())
    assert column(database, "SELECT DISTINCT version_group IS NOT NULL FROM songs") == [True]
    assert column(database, "SELECT count(DISTINCT version_group) FROM songs") == [1]
    guests = artists_of(database, "Slow Ferry (Dock Remix) feat. Milo Quay")[1:]
    assert guests == [("Milo Quay", "guest")] * name.startswith("guest")


def test_a_medley_is_no_version_of_its_first_song(load, database):
    load("playlists", "artist,title\nAsh,Mast\nAsh,Mast / Pier\n")
    assert column(database, "SELECT version_group FROM songs") == [None, None]
