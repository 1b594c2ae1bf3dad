import pytest

from tests.sql import column, insert_playlists
from warehouse.db.query import read_only_query
from warehouse.errors import BadInputError


def ask(database, query):
    with read_only_query(database, query) as rows:
        return list(rows.columns), [tuple(row) for row in rows.values]


def test_placeholder_signs_are_plain_text(database):
    assert ask(database, "SELECT '100% :a ?' AS x;") == (["x"], [("100% :a ?",)])


def test_an_empty_result_keeps_its_columns(database):
    assert ask(database, "SELECT key, title FROM songs") == (["key", "title"], [])


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM songs",
        "DELETE FROM songs RETURNING id",
        "COMMIT; DELETE FROM songs",
        "SELECT 1; COMMIT; DELETE FROM songs; COMMIT",
        "CREATE TABLE mine AS SELECT 1",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "SELECT nonsense",
    ],
)
def test_nothing_can_be_written(database, statement, tmp_path):
    insert_playlists(database, {"p": "a"})
    with pytest.raises(BadInputError, match="The query failed"):
        ask(database, statement)
    assert column(database, "SELECT key FROM songs") == ["a"]
    assert not (tmp_path / "other.db").exists()
