"""A synthetic catalogue for tests that need one but are not about importing it."""

from functools import cache
from tempfile import TemporaryDirectory

from sqlalchemy import select

from jobs.demo import import_synthetic
from tests.sql import execute
from warehouse.db.database import add_rows
from warehouse.db.migrations import open_database
from warehouse.schema import metadata


def stock(database, playlists=300, songs=400, listeners=0):
    """Fill an empty database. Each size is imported once, and then copied."""
    with database.write() as connection:
        for table, rows in _imported(playlists, songs, listeners).items():
            add_rows(connection, table, rows)
            if rows and "id" in table.c and not database.is_sqlite:
                last = max(row["id"] for row in rows)
                connection.exec_driver_sql(f"ALTER TABLE {table} ALTER id RESTART WITH {last + 1}")
    return database


def rate_played_songs(database):
    """Give about two thirds of the played songs a rating from 1 to 5."""
    execute(
        database,
        """INSERT INTO ratings (listener_id, song_id, rating)
           SELECT DISTINCT listener_id, song_id, 1 + (listener_id + song_id / 2) % 5
           FROM plays WHERE (listener_id + song_id) % 3 > 0""",
    )
    return database


@cache
def _imported(playlists, songs, listeners):
    with TemporaryDirectory() as folder:
        database = open_database(f"sqlite:///{folder}/db")
        import_synthetic(database, playlists, songs, listeners)
        with database.read() as connection:
            return {
                table: connection.execute(select(table)).mappings().all()
                for table in metadata.sorted_tables
            }
