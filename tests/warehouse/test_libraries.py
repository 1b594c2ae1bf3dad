"""Very large playlists, wherever their rows come from."""

from tests.nights import night, songs_for
from tests.sql import column, execute, insert_playlists, rows
from warehouse.data.snapshot import take_snapshot
from warehouse.db.database import SqlDatabase
from warehouse.db.migrations import upgrade

MARKED = "SELECT key FROM playlists WHERE is_library ORDER BY key"


def insert_large(database, key, size, first_id=1000):
    """One playlist of so many new songs, by plain SQL."""
    numbers = f"""
        WITH RECURSIVE numbers(n) AS (
            SELECT {first_id} UNION ALL SELECT n + 1 FROM numbers WHERE n < {first_id + size - 1}
        )
    """
    execute(
        database,
        "INSERT INTO playlists (key) VALUES (:key)",
        f"INSERT INTO songs (id, key) {numbers} SELECT n, 's' || n FROM numbers",
        f"""INSERT INTO playlist_songs (playlist_id, position, song_id) {numbers}
            SELECT id, n, n FROM numbers, playlists WHERE key = :key""",
        key=key,
    )


def libraries_of(database):
    catalog = take_snapshot(database)
    return catalog.playlists.keys[catalog.libraries.sum(axis=1) > 0].tolist()


def test_the_rule_applies_to_inserted_rows_until_the_user_takes_the_mark_off(database, caplog):
    insert_playlists(database, {"1": "ab", "2": "bc", "liked": "a"})
    execute(database, "UPDATE playlists SET name = 'Liked Songs' WHERE key = 'liked'")
    insert_large(database, "large", 1000)
    insert_large(database, "nearly", 999, first_id=5000)
    assert libraries_of(database) == ["large", "liked"]
    night(database, "popularity")
    assert column(database, MARKED) == ["large", "liked"]
    assert "Marked 2 playlists as a library" in caplog.text

    execute(database, "UPDATE playlists SET is_library = false")
    night(database, "popularity", force=True)
    assert column(database, MARKED) == libraries_of(database) == []


def test_the_upgrade_leaves_playlists_as_they_are_and_names_the_large_ones(url, caplog):
    upgrade(database := SqlDatabase(url), "0006")
    insert_playlists(database, {"small": "a", "liked": "a", "marked": "a"})
    insert_large(database, "large", 1000)
    execute(
        database,
        "UPDATE playlists SET name = 'Liked Songs' WHERE key IN ('liked', 'marked')",
        "UPDATE playlists SET is_library = true WHERE key = 'marked'",
    )
    upgrade(database)
    assert "left so: 'large' in 'default' (1,000 songs)." in caplog.text
    assert libraries_of(database) == ["marked"]

    execute(
        database,
        "UPDATE playlists SET is_library = false",
        """INSERT INTO playlist_songs (playlist_id, position, song_id)
           SELECT p.id, s.id, s.id FROM playlists p, songs s WHERE p.key = 'small' AND s.id > 1""",
    )
    assert libraries_of(database) == ["small"]


def test_a_playlist_and_a_title_longer_than_duckdbs_usual_line_get_through_a_night(database):
    insert_playlists(database, {"1": "ab", "2": "bc"})
    insert_large(database, "huge", 200_000, first_id=10**9)
    execute(database, "UPDATE songs SET title = :title WHERE key = 'a'", title="x" * 9_000_000)
    night(database, "popularity", top=2)
    assert songs_for(database, "huge") == ["b", "a"]
    assert rows(database, "SELECT entries FROM runs") == [(200_004,)]
