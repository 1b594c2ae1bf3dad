"""What an upgrade makes of the songs that a release stored."""

from tests.released.test_promises import release, stored  # noqa: F401
from tests.sql import execute, rows
from warehouse.db.database import SqlDatabase
from warehouse.db.migrations import upgrade


def test_an_upgrade_fills_in_credits_and_versions(stored, url, segue):  # noqa: F811
    execute(stored, "INSERT INTO artists (id, name) VALUES (9000, 'Ada Quay')")
    execute(
        stored,
        """INSERT INTO songs (id, key, artist_id, title)
        VALUES (9001, 'a', 9000, 'Pier (w/ Odo Venn)'), (9002, 'b', 9000, 'Pier - Live')""",
    )
    assert segue("--db", url, "db", "upgrade").code == 0
    query = "SELECT whole_credit, version_group FROM songs WHERE id > 9000 ORDER BY id"
    assert rows(stored, query) == [("Ada Quay feat. Odo Venn", 9001), (None, 9001)]
    assert segue("--db", url, "block", "--artist", "Odo Venn").code == 0


def test_a_role_gets_the_rights_on_the_new_tables_that_it_has_on_songs(postgres_url):
    database = SqlDatabase(postgres_url)
    upgrade(database, "0006")
    execute(database, "GRANT SELECT, DELETE ON songs TO PUBLIC")
    upgrade(database)
    may = "SELECT has_table_privilege('public', 'song_artists', '{}')"
    rights = [rows(database, may.format(right)) for right in ("SELECT", "DELETE", "UPDATE")]
    assert rights == [[(True,)], [(True,)], [(False,)]]


def test_a_role_gets_the_rights_on_plays_that_it_has_on_ratings(postgres_url):
    database = SqlDatabase(postgres_url)
    upgrade(database, "0011")
    execute(database, "GRANT SELECT, INSERT ON ratings TO PUBLIC")
    upgrade(database)
    may = "SELECT has_table_privilege('public', 'plays', '{}')"
    rights = [rows(database, may.format(right)) for right in ("SELECT", "INSERT", "DELETE")]
    assert rights == [[(True,)], [(True,)], [(False,)]]
