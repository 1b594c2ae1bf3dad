"""What an upgrade and a second import make of the songs that a release stored."""

from pathlib import Path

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


def test_importing_again_repairs_a_misread_name_and_the_old_key_still_finds_it(
    stored,  # noqa: F811
    url,
    segue,
):
    execute(stored, "INSERT INTO artists (id, name) VALUES (9000, 'The 90')")
    execute(
        stored,
        """INSERT INTO songs (id, source, key, artist_id, credit, title)
        VALUES (9001, 'shared', 'the 90 - port', 9000, 'The 90 Ft. Ladders', 'Port')""",
    )
    Path("songs.csv").write_text("artist,title\nThe 90 Ft. Ladders,Port\n")
    segue("--db", url, "db", "upgrade")
    notes = [segue("--db", url, "import", "songs", "songs.csv").err for _ in range(2)]
    assert ["Repaired the names of 1 song" in each for each in notes] == [True, False]
    query = """
        SELECT s.id, key, name FROM songs s JOIN artists a ON a.id = artist_id WHERE s.id > 9000
    """
    assert rows(stored, query) == [(9001, "the 90 ft. ladders - port", "The 90 Ft. Ladders")]
    blocks = segue("--db", url, "block", "--song", "the 90 - port", "--json").rows
    assert blocks[-1]["song_key"] == "the 90 ft. ladders - port"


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
