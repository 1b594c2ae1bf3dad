"""Values and bad rows. Staging never touches the database."""

from pathlib import Path

import pytest

from warehouse.db.workspace import open_workspace
from warehouse.errors import BadInputError
from warehouse.files.outputs import ProtectedFiles
from warehouse.importers import ImportOptions, Summary
from warehouse.importers.files import read_files
from warehouse.importers.staging import stage


def staged(kind, text, value="line", **options):
    Path("mix.csv").write_text(text, encoding="utf-8")
    options = ImportOptions(**options)
    with open_workspace() as workspace:
        streams = read_files(kind, [Path("mix.csv")], options)
        stage(workspace, streams, options, Summary(), ProtectedFiles())
        return [row[0] for row in workspace.stream(f"SELECT {value} FROM staged ORDER BY row_id")]


def dates(texts, **options):
    table = "song_id;added_at\n" + "".join(f"a;{text}\n" for text in texts)
    return staged("playlists", table, "to_stored_time(moment)", **options)


def test_dates_in_any_usual_spelling_become_utc():
    spellings = {
        "2024-03-05": "2024-03-05 00:00:00",
        "2024-03-05T15:04:05+02:00": "2024-03-05 13:04:05",
        "2024-03-05T15:04:05.5Z": "2024-03-05 15:04:05.500000",
        "2024-03-05 15:04": "2024-03-05 15:04:00",
        "2024-03-05 15:04:05 -0100": "2024-03-05 16:04:05",
        "2024/3/5 15:04 UTC": "2024-03-05 15:04:00",
        "20240305": "2024-03-05 00:00:00",
        "1709651045": "2024-03-05 15:04:05",
        "1709651045250": "2024-03-05 15:04:05.250000",
        "5.3.2024 9:04": "2024-03-05 09:04:00",
        "05.03.24": "2024-03-05 00:00:00",
        "5-Mar-24": "2024-03-05 00:00:00",
        "Sept. 5, 2024, 12:04 AM": "2024-09-05 00:04:00",
        "Tue, 5th March 2024 at 3:04 PM +0100": "2024-03-05 14:04:00",
        "3/3/2024": "2024-03-03 00:00:00",
        "N/A": None,
        "": None,
    }
    assert dict(zip(spellings, dates(spellings), strict=True)) == spellings


@pytest.mark.parametrize(
    ("others", "options", "day"),
    [
        (["13/02/2024"], {}, "2024-02-01"),
        (["02/13/2024"], {}, "2024-01-02"),
        ([], {"date_order": "dmy"}, "2024-02-01"),
        ([], {"date_order": "mdy"}, "2024-01-02"),
    ],
)
def test_other_dates_or_the_option_settle_day_and_month(others, options, day):
    assert dates(["01/02/2024", *others], **options)[0] == f"{day} 00:00:00"


def test_an_ambiguous_date_asks_for_the_order():
    with pytest.raises(BadInputError, match=r"line 2: '01/02/2024' .*date_order="):
        dates(["01/02/2024"])


def test_dates_that_contradict_each_other_are_refused():
    with pytest.raises(BadInputError, match="cannot read the date '02/13/2024'"):
        dates(["13/02/2024", "02/13/2024"])


def test_impossible_dates_are_refused():
    with pytest.raises(BadInputError, match="6 bad rows"):
        dates(["2024-02-30", "2024-03-05 25:00", "infinity", "2024", "0001-01-01", "31.31.2024"])


def test_ratings_may_have_decimal_commas():
    text = "listener_id;song_id;rating\nu;a;4,5\nu;b; 3.25 \nu;c;-1\n"
    assert staged("ratings", text, "rating_value") == [4.5, 3.25, -1]


def test_cells_lose_their_padding_and_nothing_else():
    text = 'song_id\n 007\t\n7\u00a0\nNA\n"a  ""b"", c"\n'
    assert staged("songs", text, "song_id") == ["007", "7", "NA", 'a  "b", c']


HEADERS = {
    "ratings": "listener_id;song_id;rating",
    "playlists": "playlist_name;song_id;position",
    "songs": "song_id;title;genres",
}


@pytest.mark.parametrize(
    ("kind", "row", "cause"),
    [
        ("ratings", "u;a;good", "rating 'good' is not a number"),
        ("ratings", "u;a;nan", "rating 'nan' is not a number"),
        ("ratings", "u;a;1e9", "rating '1e9' is beyond"),
        ("ratings", "u;a;1,234", "rating '1,234' is ambiguous"),
        ("ratings", "u;a;", "has no rating"),
        ("ratings", ";a;3", "has no listener"),
        ("ratings", "u;a", "has 2 cells"),
        ("playlists", ";a;1", "has no playlist"),
        ("playlists", "p;a;1.5", "position '1.5' is not a whole number"),
        ("playlists", "p" * 501 + ";a;1", "its key is longer than 500"),
        ("songs", "a" * 501 + ";;", "song_id is longer than 500"),
        ("songs", "a;" + "t" * 4001, "title is longer than 4,000"),
        ("songs", "a;;pop|" + "g" * 501, "a genre is longer than 500"),
        ("songs", "a;t\0;", "title holds a NUL"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_row_is_named_by_file_line_and_cause(kind, row, cause):
    with pytest.raises(BadInputError, match=f"mix.csv, line 3: {cause}"):
        staged(kind, f"{HEADERS[kind]}\n\n{row}\n")


def test_only_the_first_bad_rows_are_shown():
    with pytest.raises(BadInputError, match=r"(?s)20 bad rows.*line 2:.*line 6:[^:]*15 more"):
        staged("ratings", HEADERS["ratings"] + "\nu;a;x" * 20)
