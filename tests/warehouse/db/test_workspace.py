from tests.sql import rows
from warehouse.db.workspace import open_workspace

AWKWARD = [
    "two\nlines",
    "a\rb",
    "a\r\nb",
    'say "hi"',
    "a,b",
    "NA",
    "007",
    " x ",
    "\\.",
    "\\N",
    "夜",
]


def test_text_survives_the_trip_to_the_database_and_back(database):
    columns = {"key": "VARCHAR", "title": "VARCHAR"}
    sent = [(key, None) for key in AWKWARD]
    with open_workspace() as workspace, database.write() as connection:
        workspace.load("sent", columns, sent)
        workspace.push(connection, "songs", "FROM sent")
        workspace.pull(connection, "back", columns, "SELECT key, title FROM songs ORDER BY id")
        assert workspace.duck.sql("FROM back").fetchall() == sent
    assert rows(database, "SELECT key, title FROM songs ORDER BY id") == sent


def test_an_empty_result_makes_an_empty_table(database):
    with open_workspace() as workspace, database.read() as connection:
        workspace.pull(connection, "ids", {"id": "BIGINT"}, "SELECT id FROM songs")
        assert workspace.duck.sql("FROM ids").fetchall() == []
