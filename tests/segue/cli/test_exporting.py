import csv
import json
from pathlib import Path

import duckdb
import pytest

from segue import connect
from tests.nights import night, songs_for
from tests.sql import execute, insert_playlists
from tests.stock import stock


@pytest.fixture
def export(segue, url, database):
    insert_playlists(database, {"p": "a", "q": "abc", "../r": "ab"})
    execute(
        database,
        "INSERT INTO artists (name) VALUES ('Mara')",
        "UPDATE songs SET artist_id = (SELECT id FROM artists), title = '=1+1' WHERE key = 'b'",
        "UPDATE songs SET title = 'two\nlines' WHERE key = 'c'",
    )
    night(database)
    return lambda *arguments: segue("--db", url, "export", *arguments)


def test_a_table_holds_the_served_lists_and_csv_keeps_formulas_as_text(export, database):
    in_csv = list(csv.DictReader(export("--playlist", "p").out.splitlines(keepends=True)))
    assert [row["song_key"] for row in in_csv] == songs_for(database, "p") == ["b", "c"]
    assert in_csv[0]["title"] == "'=1+1"

    assert export("lists.parquet").code == 0
    assert duckdb.sql("SELECT playlist_key, rank, title FROM 'lists.parquet'").fetchall() == [
        ("p", 1, "=1+1"),
        ("p", 2, "two\nlines"),
        ("../r", 1, "two\nlines"),
    ]


def test_players_get_one_entry_per_song_and_one_file_per_list(export):
    lines = export("--playlist", "p", "--format", "m3u8").out.splitlines()
    assert lines[:3] == ["#EXTM3U", "#PLAYLIST:Songs for p", "#EXTINF:-1,Mara - =1+1"]
    assert len(lines) == 6

    assert export("--format", "jspf", "lists").code == 0
    assert sorted(path.name for path in Path("lists").iterdir()) == ["p (1).jspf", "r (3).jspf"]
    tracks = json.loads(Path("lists/p (1).jspf").read_bytes())["playlist"]["track"]
    assert tracks[0] == {"title": "=1+1", "creator": "Mara"}


def test_a_refused_export_leaves_the_old_file(export):
    Path("old.m3u8").write_text("kept")
    for arguments in ([], ["--playlist", "q"], ["--playlist", "p", "--model", "nmf"]):
        assert export("old.m3u8", *arguments).code == 2
    assert Path("old.m3u8").read_text() == "kept"


def test_an_export_has_what_the_views_show_whatever_changed_since_the_night(database, url):
    db = connect(url, settings={"run.evaluate": False, "run.similar": False})
    stock(database, 60, 80)
    db.run(["noisy_bayes", "popularity"])
    db.experiments.create("half", ["noisy_bayes", "popularity"], share=0.5)
    first, second, third = (db.lists(key)[0] for key in "123")
    db.block(first.song_key)
    db.block(artists=second.artist, playlist="2")
    insert_playlists(database, {"new": ["unheard"]})
    execute(
        database,
        f"DELETE FROM songs WHERE id = {third.song_id}",
        "UPDATE songs SET flags = 'loud' WHERE id % 2 = 0",
        "UPDATE playlists SET avoid = 'loud' WHERE key = '4'",
    )
    columns = ["run_id", "model", "playlist_key", "rank", "song_key", "origin", "flags"]
    for model in (None, "noisy_bayes"):
        db.export("all.parquet", model=model)
        shown, exported = db.lists(model=model), duckdb.sql("FROM 'all.parquet'")
        exported = exported.order("playlist_source, playlist_key, rank")
        assert exported.select(*columns).fetchall() == shown.select(*columns).tuples
        assert [score for (score,) in exported["score"].fetchall()] == pytest.approx(shown["score"])
