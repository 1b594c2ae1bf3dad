from pathlib import Path

import pytest

from tests.sql import insert_playlists, rows
from warehouse.errors import BadInputError
from warehouse.importers import ImportOptions, import_files

CHOICES = "study,participant,trial,cues,song_key,level,chosen\n"
RATINGS = "study,participant,trial,model,rank,rating\n"
EVENTS = "event_id,playlist_id,kind,value,occurred_at\n"


def load(database, kind, text):
    Path("rows.csv").write_text(text)
    summary = import_files(database, kind, [Path("rows.csv")], ImportOptions())
    return tuple(summary.counts[-1])[1:4]


def test_a_trial_that_is_imported_again_replaces_the_stored_one(database):
    first = CHOICES + "s,007,1,2,a,In playlist,TRUE\ns,007,1,2,b,out-of-genre,0\ns,7,1,2,a,,no\n"
    assert load(database, "responses", first) == (3, 0, 0)
    assert load(database, "responses", first) == (0, 0, 3)
    assert load(database, "responses", CHOICES + "s,7,1,2,c,in_genre,1\n") == (0, 1, 0)
    assert rows(
        database, "SELECT participant, level, chosen FROM study_choices ORDER BY song_key"
    ) == [
        ("007", "in_playlist", True),
        ("007", "out_of_genre", False),
        ("7", "in_genre", True),
    ]


def test_an_event_that_is_repeated_is_stored_once(database):
    insert_playlists(database, {"p": "a"})
    text = EVENTS + "e1,p,Click,,\ne1,p,click,,\n,p,time spent,2.5,2030-01-31 12:00\n"
    assert load(database, "events", text) == (2, 0, 1)
    assert load(database, "events", text) == (0, 0, 3)
    assert rows(database, "SELECT kind, value FROM events") == [("click", None), ("time", 2.5)]


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("responses", CHOICES + "s,p,1,1,a,,1\ns,p,1,1,b,,maybe\n", "neither 1 nor 0"),
        ("responses", CHOICES + "s,p,1,1,a,,1\ns,p,1,1,a,,0\n", "contradicts line 2"),
        ("responses", RATINGS + "s,p,1,nmf,1,4\ns,p,1,nmf,2,high\n", "not a number"),
        ("events", EVENTS + "1,p,click,,\n2,p,skip,,\n", "none of exposure"),
        ("events", EVENTS + "1,p,click,,\n2,q,click,,\n", "no playlist has the key"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(sqlite, kind, text, cause):
    insert_playlists(sqlite, {"p": "a"})
    with pytest.raises(BadInputError, match=f"(?s)line 3.*{cause}"):
        load(sqlite, kind, text)
    assert rows(sqlite, "SELECT id FROM events UNION SELECT id FROM studies") == []
