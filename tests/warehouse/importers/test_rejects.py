import csv
from pathlib import Path

import pytest

from tests.warehouse.importers.catalogue import playlists
from warehouse.errors import BadInputError

pytestmark = pytest.mark.parametrize("url", ["sqlite"], indirect=True)

TABLE = 'playlist,song_id,position\nP,a,1\nQ,=1+1,first\nP,"b"c,2\nP,d,3\n'


def test_bad_rows_are_set_aside_where_a_spreadsheet_can_open_them(database, load):
    summary = load("playlists", TABLE, skip_bad_rows=True)
    assert playlists(database) == {"P": ["a", "d"]}
    assert summary.notes == ["Skipped 2 bad rows: see segue-rejects.csv."]
    rejects = csv.DictReader(Path("segue-rejects.csv").read_text().splitlines())
    assert [(row["file"], row["line"], row["cause"][:8], row["song_id"]) for row in rejects] == [
        ("mix.csv", "3", "position", "'=1+1"),
        ("mix.csv", "4", "a quoted", ""),
    ]


@pytest.mark.parametrize(
    ("rejects", "message"), [("mix.csv", "is being imported"), ("absent/a.csv", "Cannot write")]
)
def test_nothing_is_imported_unless_the_rejects_can_be_kept(database, load, rejects, message):
    with pytest.raises(BadInputError, match=message):
        load("playlists", TABLE, skip_bad_rows=True, rejects=Path(rejects))
    assert Path("mix.csv").read_text() == TABLE
    assert playlists(database) == {}
