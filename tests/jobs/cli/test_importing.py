import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

APP = "sqlite:///app.db"


@pytest.fixture(autouse=True)
def _application(_own_folder, monkeypatch):
    monkeypatch.delenv("SEGUE_FROM", raising=False)
    with closing(sqlite3.connect("app.db")) as application:
        application.execute("CREATE TABLE tracks AS SELECT 7 AS song_id")
    Path("songs.sql").write_text("SELECT * FROM tracks")
    Path("none.csv").write_text("song_id\n")


def test_a_query_is_imported_and_a_large_removal_needs_force(segue):
    added = segue("import", "songs", "--from", APP, "--query", "songs.sql", "--json")
    assert added.rows == [
        {"what": "songs", "added": 1, "replaced": 0, "unchanged": 0, "removed": 0}
    ]
    refused = segue("import", "songs", "none.csv", "--sync")
    assert refused.code == 2
    assert "1 of 1 songs" in refused.err
    forced = segue("import", "songs", "none.csv", "--sync", "--force", "--json")
    assert forced.rows[0]["removed"] == 1


def test_segue_from_serves_a_query_and_does_not_disturb_files(segue, monkeypatch):
    monkeypatch.setenv("SEGUE_FROM", APP)
    assert segue("import", "songs", "--query", "songs.sql", "--json").rows[0]["added"] == 1
    assert segue("import", "songs", "none.csv").code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either files"),
        (["--from", APP], "either files"),
        (["--query", "songs.sql"], "SEGUE_FROM"),
        (["none.csv", "--from", APP], "either files"),
        (["none.csv", "--from", APP, "--query", "songs.sql"], "either files"),
        (["--from", APP, "--query", "absent.sql"], "Cannot read absent.sql"),
        (["--from", "app.db", "--query", "songs.sql"], "A database URL looks like"),
        (["none.csv", "--force"], "only to --sync"),
    ],
)
def test_options_that_do_not_fit_are_explained(segue, arguments, message):
    result = segue("import", "songs", *arguments)
    assert result.code == 2
    assert message in result.err
