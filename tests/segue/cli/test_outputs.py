"""No command harms a file that it was not asked to change."""

import os
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.nights import night
from tests.sql import column, insert_playlists
from tests.studies import make_study

WRITERS = [
    "report --html {}",
    "export {} --format csv",
    "export {} --format m3u8 --playlist 1",
    "export {} --format jspf",
    "import songs bad.csv --skip-bad-rows --rejects {}",
]


@pytest.fixture
def published(sqlite):
    insert_playlists(sqlite, {"1": "ab", "2": "bc"})
    night(sqlite, "popularity")
    Path("bad.csv").write_text("song_id,title\na,x\nb,y,z\n")
    return sqlite


@pytest.mark.parametrize("writer", WRITERS)
def test_no_output_replaces_the_database_or_the_configuration(segue, published, writer):
    Path("mine.toml").write_text("# Mine")
    Path("link").symlink_to("segue.db")
    Path("here").symlink_to(".")
    Path("hard").hardlink_to("segue.db")
    Path("dangling").symlink_to("segue.db-journal")
    spellings = [
        *("segue.db", Path.cwd() / "segue.db", f"../{Path.cwd().name}/segue.db"),
        *("link", "here/segue.db", "hard", "dangling"),
        *("segue.db-wal", "segue.db-shm", "segue.db.run.lock", "mine.toml", "segue.toml"),
    ]
    for path in spellings:
        result = segue("--config", "mine.toml", *writer.format(path).split())
        assert (result.code, str(path) in result.err) == (2, True), path
    assert column(published, "SELECT key FROM playlists ORDER BY 1") == ["1", "2"]
    assert Path("mine.toml").read_text() == "# Mine"


def test_rejects_replace_none_of_the_inputs(segue, published):
    with closing(sqlite3.connect("app.db")) as application:
        application.execute("CREATE TABLE songs AS SELECT 'a' AS song_id, 'x' AS position")
    Path("query.sql").write_text("SELECT * FROM songs")
    Path("link").symlink_to("bad.csv")
    Path("u.data").write_text("1\t2\t3\t881250949\n")
    Path("u.user").write_text("1|24|M|writer|85711\n")
    pull = "playlists --from sqlite:///app.db --query query.sql"
    for arguments, path in [
        *((pull, "app.db"), (pull, "query.sql")),
        *(("songs bad.csv", "link"), ("ratings u.data", "u.user")),
    ]:
        before = Path(path).read_bytes()
        result = segue("import", *arguments.split(), "--skip-bad-rows", "--rejects", path)
        assert (result.code, Path(path).read_bytes()) == (2, before)
        assert f"Cannot write {path}" in result.err


@pytest.mark.parametrize("path", ["segue.db", "segue.toml", "songs.csv"])
def test_a_schedule_whose_report_would_replace_something_does_not_start(segue, sqlite, path):
    Path("segue.toml").write_text(
        f'[schedules.a]\nreport = "{path}"\nimports = [{{kind = "songs", paths = ["songs.csv"]}}]'
    )
    assert segue("schedule").code == 2


def test_a_figure_does_not_replace_the_database_through_a_link(segue, sqlite):
    make_study(sqlite, "rating")
    segue("study", "simulate", "pilot", "--participants", 3)
    Path("figure-4A-simulated.png").symlink_to("segue.db")
    assert segue("study", "analyse", "pilot", "--figures", ".").code == 2
    assert column(sqlite, "SELECT name FROM studies") == ["pilot"]


@pytest.mark.parametrize("writer", [WRITERS[0], WRITERS[1], WRITERS[4]])
def test_a_replaced_file_keeps_its_mode_and_its_links(segue, published, writer):
    for name in ("target", "twice"):
        Path(name).write_text("old")
        Path(name).chmod(0o640)
    Path("link").symlink_to("target")
    Path("hard").hardlink_to("twice")
    for path, other_name in [("link", "target"), ("hard", "twice")]:
        assert segue(*writer.format(path).split()).code == 0
        assert Path(path).samefile(other_name)
        assert Path(other_name).read_text() != "old"
        assert stat.S_IMODE(Path(other_name).stat().st_mode) == 0o640
    assert Path("link").is_symlink()
    assert not list(Path().glob(".segue-*"))


def test_a_named_pipe_is_written_to_and_not_replaced(segue, published):
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_text)
        assert segue("export", "pipe", "--format", "csv").code == 0
    assert (received.result()[:7], Path("pipe").is_fifo()) == ("run_id,", True)


def test_only_a_command_that_stores_data_creates_a_database(segue, url):
    Path("page.html").write_text("good")
    Path("songs.csv").write_text("song_id\na\n")
    for command in [
        *("report --html page.html", "report top_songs", "sql SELECT", "status", "export", "run"),
        *("recommend --song a", "evaluate playlists", "tune", "block", "rollback", "publish 1"),
        *("genres", "schedule", "study list", "experiment list", "forget --owner ann --yes"),
    ]:
        result = segue("--db", url, *command.split())
        assert (result.code, "There is no Segue database" in result.err) == (2, True), command
    assert segue("--db", url, "import", "songs", "missing.csv").code == 2
    dry_run = segue("--db", url, "import", "songs", "songs.csv", "--dry-run", "--json")
    assert dry_run.rows[0]["added"] == 1
    assert sorted(path.name for path in Path().iterdir()) == ["page.html", "songs.csv"]
    assert (segue("--db", url, "status").code, Path("page.html").read_text()) == (2, "good")
    assert segue("--db", url, "import", "songs", "songs.csv").code == 0
    assert segue("--db", url, "status").code == 0
