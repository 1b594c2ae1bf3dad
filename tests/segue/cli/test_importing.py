import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from jobs.settings.schedules import ImportStep
from warehouse.importers import ImportOptions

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
        ([], "either the data"),
        (["--from", APP], "either the data"),
        (["--query", "songs.sql"], "SEGUE_FROM"),
        (["none.csv", "--from", APP], "either the data"),
        (["none.csv", "--from", APP, "--query", "songs.sql"], "either the data"),
        (["--from", APP, "--query", "absent.sql"], "Cannot read absent.sql"),
        (["--from", "app.db", "--query", "songs.sql"], "A database URL looks like"),
        (["none.csv", "--force"], "only to --sync"),
        (["none.csv", "--column", "artist"], "COLUMN=HEADER"),
        (["none.csv", "--scale", "five"], "as in 1-5"),
        (["none.csv", "--scale", "5-1"], "from low to high"),
        (["none.csv", "--rejects", "bad.csv"], "only to --skip-bad-rows"),
        (["none.csv", "--skip-bad-rows", "--sync"], "Use only one"),
    ],
)
def test_options_that_do_not_fit_are_explained(segue, arguments, message):
    result = segue("import", "songs", *arguments)
    assert result.code == 2
    assert message in result.err


def test_columns_scale_and_rejects_reach_the_import(segue):
    Path("noten.csv").write_text("Wer;song_id;Note\nu;a;-2\nu;b;9\n")
    columns = ["--column", "listener_id=Wer", "--column", "rating=Note"]
    skipping = ["--skip-bad-rows", "--rejects", "bad.csv"]
    result = segue("import", "ratings", "noten.csv", *columns, "--scale=-2-2", *skipping, "--json")
    assert result.rows[0]["added"] == 1
    assert "outside the scale -2 to 2" in Path("bad.csv").read_text()


def test_a_scheduled_import_takes_the_same_options():
    step = ImportStep(kind="ratings", paths=["a.csv"], scale=[1, 5], columns={"rating": "Note"})
    assert ImportOptions(**step.options) == ImportOptions(scale=(1, 5), columns={"rating": "Note"})
    assert vars(ImportOptions()).keys() - step.options.keys() == {"force", "dry_run"}
