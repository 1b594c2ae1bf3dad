from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import segue

CSV = """listener_id,song_id,rating,rated_at,artist,title
u,7,3.7,2024-02-01T10:00:00Z,NA,007
u,8,1,,,
9007199254740993,7,5,2024-02-03T00:00:00Z,NA,007
"""
COLUMNS = {
    "Listener ID": ["u", "u", "9007199254740993"],
    "song_id": [7.0, 8.0, 7.0],
    "rating": np.array([3.7, 1, 5], np.float32),
    "rated_at": [datetime(2024, 2, 1, 10, tzinfo=UTC), None, datetime(2024, 2, 3, tzinfo=UTC)],
    "artist": ["NA", None, "NA"],
    "title": ["007", None, "007"],
}
TABLES = {
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "nullable": lambda: pd.DataFrame(COLUMNS).convert_dtypes(),
    "arrow-backed": lambda: pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
    "categories": lambda: pd.DataFrame(COLUMNS).astype("category"),
    "indexed": lambda: pd.DataFrame(COLUMNS).set_index(["Listener ID", "song_id"]),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "arrow": lambda: pa.table(COLUMNS),
    "batches": lambda: pa.table(COLUMNS).to_reader(1),
    "dicts": lambda: [
        dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)
    ],
}


@pytest.fixture
def empty(sqlite):
    return segue.connect(str(sqlite))


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_imports_as_the_same_rows_in_a_file_do(empty, kind):
    Path("ratings.csv").write_text(CSV)
    assert empty.import_ratings(TABLES[kind]()).where(what="ratings")["added"] == [3]
    again = empty.import_ratings("ratings.csv")
    assert (sum(again["added"] + again["replaced"]), again[0].unchanged) == (0, 3)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_bad_row_is_named_and_nothing_is_imported(empty, table):
    ratings = {"listener_id": ["u", "v"], "song_id": ["a", "a"], "rating": [4.0, float("nan")]}
    with pytest.raises(segue.BadInputError, match="row 1"):
        empty.import_ratings(table(ratings))
    assert not empty.sql("SELECT * FROM ratings")
    assert empty.import_ratings(table(ratings), skip_bad_rows=True, rejects="bad.csv")[0].added == 1
    assert Path("bad.csv").exists()


@pytest.mark.parametrize("genres", [["Jazz", "Pop"], ("Jazz", "Pop"), np.array(["Jazz", "Pop"])])
def test_genres_may_be_a_list(empty, genres):
    empty.import_songs(pd.DataFrame({"song_id": ["a"], "genres": [genres]}))
    assert empty.sql("SELECT name FROM genres ORDER BY 1")["name"] == ["Jazz", "Pop"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (pd.DataFrame({"playlist_id": [1], "song_id": [2.0**60]}), {}, "too large to be exact"),
        (pd.DataFrame({"list": [1], "song_id": [2]}), {}, "needs a column playlist_id"),
        (pd.DataFrame({"playlist_id": [1]}), {}, "add it to the table"),
        (
            pd.DataFrame({"playlist_id": [1], "x": ["a"], "y": ["b"]}),
            {},
            r"`columns=\{'artist': 'HEADER', 'title'",
        ),
        (pl.LazyFrame({"playlist_id": [1]}), {}, r"collect\(\)"),
        (np.zeros((2, 2)), {}, "Cannot import a ndarray"),
        (pd.Series([1]), {}, "Cannot import a Series"),
        (pd.DataFrame({"playlist_id": [1], "song_id": [[1, 2]]}), {}, "a row of its own"),
        (None, {}, "Give either the data"),
        ("a.csv", {"query": "q.sql"}, "Give either the data"),
        ("a.csv", {"sorce": "x"}, "the closest is source"),
        ("a.csv", {"force": True}, "`force=True` applies only to `sync=True`"),
    ],
)
def test_bad_input_gets_a_message_in_pythons_terms(empty, data, options, message):
    with pytest.raises(segue.BadInputError, match=message):
        empty.import_playlists(data, **options)


def test_a_result_can_be_imported_and_its_notes_are_kept(scratch):
    entries = scratch.sql("SELECT playlist_id AS list, song_id, 1 AS extra FROM playlist_songs")
    done = scratch.import_playlists(
        entries, source="copy", columns={"playlist_id": "list"}, dry_run=True
    )
    assert done[0].added == 120
    assert "extra" in done.notes[0]
    assert "dry run" in repr(done)
