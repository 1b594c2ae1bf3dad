import pytest

from tests.sql import column, execute
from warehouse.db.location import choose_url
from warehouse.db.migrations import open_database
from warehouse.errors import SegueError


def test_a_read_does_not_see_writes_made_while_it_lasts(database):
    with database.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM playlists").scalar() == 0
        execute(database, "INSERT INTO songs (key) VALUES ('a')")
        assert connection.exec_driver_sql("SELECT count(*) FROM songs").scalar() == 0


def test_a_write_that_fails_leaves_nothing(database):
    with pytest.raises(SegueError):
        execute(database, "INSERT INTO songs (key) VALUES ('a')", "SELECT nonsense")
    assert column(database, "SELECT key FROM songs") == []


def test_the_option_beats_the_environment_which_beats_the_file(monkeypatch):
    assert choose_url(None, None) == "sqlite:///segue.db"
    assert choose_url(None, "file") == "file"
    monkeypatch.setenv("SEGUE_DB", "environment")
    assert choose_url(None, "file") == "environment"
    assert choose_url("option", "file") == "option"


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://nobody:s3cret@{server}/missing",
        "postgresql://nobody@{server}/missing?password=s3cret",
        "postgresql://nobody:x@s3cret@{server}/missing",
        "postgresql://nobody:s3cret/missing",
        "mysql://nobody:s3cret@{server}/missing",
        "nobody:s3cret@{server}",
    ],
)
def test_no_error_shows_the_password(postgres_server, template):
    server = postgres_server.rpartition("@")[2].partition("/")[0]
    with pytest.raises(SegueError) as raised:
        open_database(template.format(server=server))
    assert "s3cret" not in str(raised.value)
