"""The stored catalogue by keys and names, free of ids."""

from tests.sql import rows


def playlists(database):
    """{playlist key: song keys, in order}"""
    found = {key: [] for (key,) in rows(database, "SELECT key FROM playlists")}
    query = """
        SELECT p.key, s.key FROM playlist_songs e
        JOIN playlists p ON p.id = e.playlist_id JOIN songs s ON s.id = e.song_id
        ORDER BY e.position
    """
    for playlist, song in rows(database, query):
        found[playlist].append(song)
    return found


def songs(database):
    """{song key: (artist, title, credit)}"""
    query = "SELECT key, name, title, credit FROM songs LEFT JOIN artists a ON a.id = artist_id"
    return {row[0]: row[1:] for row in rows(database, query)}


def aliases(database):
    """{alias: song key}"""
    return dict(rows(database, "SELECT alias, key FROM song_aliases JOIN songs ON id = song_id"))


def genres(database):
    """{(song key, genre)}"""
    query = """
        SELECT key, name FROM song_genres
        JOIN songs s ON s.id = song_id JOIN genres g ON g.id = genre_id
    """
    return set(rows(database, query))


def ratings(database):
    """{(listener key, song key): rating}"""
    query = """
        SELECT l.key, s.key, rating FROM ratings
        JOIN listeners l ON l.id = listener_id JOIN songs s ON s.id = song_id
    """
    return {row[:2]: row[2] for row in rows(database, query)}


def plays(database, columns="l.key, s.key, plays"):
    """These columns of each row of plays, in order of time and then of storing."""
    query = f"""
        SELECT {columns} FROM plays p
        JOIN listeners l ON l.id = listener_id JOIN songs s ON s.id = song_id
        ORDER BY played_at NULLS LAST, l.key, p.id
    """
    return rows(database, query)
