"""Plain SQL, as another system would send it."""

from sqlalchemy import text


def execute(database, *statements, **parameters):
    with database.write() as connection:
        for statement in statements:
            connection.execute(text(statement), parameters)


def rows(database, query, **parameters):
    with database.read() as connection:
        return [tuple(row) for row in connection.execute(text(query), parameters)]


def column(database, query, **parameters):
    return [row[0] for row in rows(database, query, **parameters)]


def insert_playlists(database, playlists):
    """Add {playlist key: song keys}, and the songs that are new."""
    with database.write() as connection:
        for key, songs in playlists.items():
            connection.execute(text("INSERT INTO playlists (key) VALUES (:key)"), {"key": key})
            entries = [{"key": key, "song": song, "at": at} for at, song in enumerate(songs, 1)]
            if not entries:
                continue
            connection.execute(
                text("INSERT INTO songs (key) VALUES (:song) ON CONFLICT DO NOTHING"), entries
            )
            connection.execute(
                text("""
                    INSERT INTO playlist_songs (playlist_id, song_id, position)
                    SELECT p.id, s.id, :at FROM playlists p, songs s
                    WHERE p.key = :key AND s.key = :song
                """),
                entries,
            )
