import sqlite3

from tests.catalogs import keys_of
from tests.sql import execute, insert_playlists
from warehouse.data.snapshot import take_snapshot
from warehouse.db.migrations import open_database


def test_songs_are_numbered_by_popularity_and_then_by_the_bytes_of_their_keys(database):
    insert_playlists(database, {"b": ["é", "a", "NA", "z", "z"], "B": ["z", "7", "007"], "a": []})
    catalog = take_snapshot(database)
    assert catalog.songs.keys.tolist() == ["z", "007", "7", "NA", "a", "é"]
    assert catalog.playlists.keys.tolist() == ["B", "a", "b"]
    assert catalog.entries.toarray().tolist() == [[1, 1, 1, 0, 0, 0], [0] * 6, [1, 0, 0, 1, 1, 1]]


def test_a_playlists_order_follows_its_positions_and_not_the_order_of_its_rows(database):
    insert_playlists(database, {"p": "cabab", "q": "", "r": "ba"})
    execute(database, "UPDATE playlist_songs SET position = 10 WHERE position = 1")
    catalog = take_snapshot(database)
    orders = [keys_of(catalog, catalog.order[row : row + 1].songs) for row in range(3)]
    assert orders == [[*"ababc"], [], [*"ab"]]


def test_genres_come_with_their_songs(database):
    insert_playlists(database, {"p": "ab", "q": "b"})
    execute(
        database,
        "INSERT INTO genres (name) VALUES ('Rock'), ('Folk')",
        "INSERT INTO song_genres (song_id, genre_id) VALUES (1, 1), (2, 2)",
    )
    catalog = take_snapshot(database)
    assert catalog.genre_names.tolist() == ["Folk", "Rock"]
    assert [keys_of(catalog, genre.indices) for genre in catalog.genres] == [["b"], ["a"]]


def test_the_fingerprint_follows_the_data_and_not_the_database_or_the_order(
    sqlite_url, postgres_url
):
    first, second = open_database(sqlite_url), open_database(postgres_url)
    insert_playlists(first, {"p": "ab", "q": "bc"})
    insert_playlists(second, {"q": "cb", "p": "ba"})
    assert take_snapshot(first).fingerprint() == take_snapshot(second).fingerprint()
    execute(second, "DELETE FROM playlist_songs WHERE playlist_id = 1 AND position = 1")
    assert take_snapshot(first).fingerprint() != take_snapshot(second).fingerprint()


def test_orphans_left_by_a_client_without_foreign_keys_are_ignored(sqlite_url):
    database = open_database(sqlite_url)
    insert_playlists(database, {"p": "ab", "q": "bc"})
    client = sqlite3.connect(database.url.database)
    client.executescript("DELETE FROM songs WHERE key = 'a'; DELETE FROM playlists WHERE key = 'q'")
    client.close()
    assert take_snapshot(database).entries.toarray().tolist() == [[1, 0]]
