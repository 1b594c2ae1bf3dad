import pytest

from tests.discogs import add_genre, add_song, artist, release, stored_genres, track, write_dump
from tests.sql import column, execute
from warehouse.errors import BadInputError
from warehouse.importers import ImportOptions, import_data
from warehouse.songs.genres.routes import add_genres


def dump_of(*genres):
    return write_dump(release(artist("Mara"), track("Tide"), *genres))


def test_every_namesake_gets_the_genres_and_a_second_run_changes_nothing(database):
    add_song(database, "Mara", "Tide")
    add_song(database, "MARA", "Tide (Radio Edit)", key="edit")
    add_song(database, "Mara", "Ebb")
    first, second = (add_genres(database, dump=dump_of("Jazz"), infer=True) for _ in range(2))
    assert first.outcomes == [("discogs_dump", 3, 2, 2, 0), ("inferred", 1, 1, 1, 0)]
    assert second.outcomes == [("discogs_dump", 3, 2, 0, 0), ("inferred", 1, 1, 0, 0)]
    assert stored_genres(database) == [
        ("Ebb", "Jazz", "inferred"),
        ("Tide", "Jazz", "discogs_dump"),
        ("edit", "Jazz", "discogs_dump"),
    ]


def test_a_dump_replaces_all_but_imported_genres_and_reuses_their_spelling(database):
    add_song(
        database,
        "Mara",
        "Tide",
        import_="jazz",
        discogs_dump="Rock",
        discogs_api="pop",
        inferred="X",
    )
    add_genres(database, dump=dump_of("Jazz", "Pop"))
    assert stored_genres(database) == [("Tide", "jazz", "import"), ("Tide", "pop", "discogs_dump")]
    add_genres(database, dump=dump_of("Rock"))
    assert stored_genres(database) == [("Tide", "Rock", "discogs_dump"), ("Tide", "jazz", "import")]


def test_a_song_without_a_year_gets_the_earliest_until_an_import_gives_one(database):
    def years_after(*dates):
        both = track("Tide") + track("Ebb")
        dump = write_dump(*(release(artist("Mara"), both, released=date) for date in dates))
        add_genres(database, dump=dump)
        return column(database, "SELECT year FROM songs ORDER BY title")

    def load(*songs):
        import_data(database, "playlists", [*songs], ImportOptions())

    ebb, tide = ({"playlist": "p", "artist": "Mara", "title": title} for title in ("Ebb", "Tide"))
    load(ebb | {"year": 2004}, tide)
    assert years_after("1999-03-00", "1994", "?") == [2004, 1994]
    load(ebb, tide)
    assert years_after("1990") == [2004, 1990]
    load(ebb, tide | {"year": 1995})
    assert years_after("1990") == [2004, 1995]


def test_a_truncated_dump_stores_nothing(database):
    add_song(database, "Mara", "Tide")
    dump = write_dump(*[release(artist("Mara"), track("Tide"), "Jazz")] * 500)
    dump.write_bytes(dump.read_bytes()[:-4])
    with pytest.raises(BadInputError, match="Cannot read"):
        add_genres(database, dump=dump)
    assert column(database, "SELECT name FROM genres") == []


def test_songs_can_be_deleted_while_the_dump_is_read(database):
    add_song(database, "Mara", "Tide")
    add_song(database, "Mara", "Tide", key="gone")
    add_genres(
        database,
        dump=dump_of("Jazz"),
        progress=lambda *_: execute(database, "DELETE FROM songs WHERE key = 'gone'"),
    )
    assert stored_genres(database) == [("Tide", "Jazz", "discogs_dump")]


def test_a_dry_run_reports_what_a_run_does_and_stores_nothing(database):
    add_song(database, "Mara", "Tide")
    add_song(database, "Mara", "Ebb")
    rehearsal = add_genres(database, dump=dump_of("Jazz"), infer=True, dry_run=True)
    assert column(database, "SELECT name FROM genres") == []
    assert rehearsal == add_genres(database, dump=dump_of("Jazz"), infer=True)


def test_inference_counts_real_genres_only_and_breaks_ties_by_name(database):
    add_song(database, "Mara", "a", import_="Rock", discogs_dump="pop", discogs_api="Blues")
    add_song(database, "Mara", "b", import_="Rock", discogs_dump="pop")
    for title in "cde":
        add_song(database, "Mara", title, inferred="Blues")
    add_genres(database, infer=True)
    inferred = [row[:2] for row in stored_genres(database) if row[2] == "inferred"]
    assert inferred == [("c", "pop"), ("d", "pop"), ("e", "pop")]


def test_inferred_genres_go_when_their_grounds_do(database):
    add_song(database, "Mara", "Tide", inferred="Jazz")
    add_song(database, "Ode", "Ebb", inferred="Jazz")
    add_genre(database, "Ebb", "Pop")
    add_genres(database, infer=True)
    assert stored_genres(database) == [("Ebb", "Pop", "import")]


@pytest.mark.parametrize("nobody", ["-", "Various Artists"])
def test_a_placeholder_is_no_artist_to_infer_from(database, nobody):
    add_song(database, nobody, "Tide", import_="Jazz")
    add_song(database, nobody, "Ebb")
    assert add_genres(database, infer=True).outcomes == [("inferred", 1, 0, 0, 0)]
