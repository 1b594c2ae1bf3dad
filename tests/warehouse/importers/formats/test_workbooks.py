import io
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
from openpyxl import Workbook

from tests.warehouse.importers.catalogue import playlists, plays
from tests.warehouse.importers.formats.reading import notes, pick, read, save, streams, zipped
from warehouse.errors import BadInputError
from warehouse.files import workbooks

MIX = [["Artist", "Title"], ["Milo", "Pier"]]


def workbook(**sheets):
    """A cell that is a tuple has a value and its number format."""
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for number, row in enumerate(rows, 1):
            for place, value in enumerate(row, 1):
                cell = sheet.cell(number, place, value[0] if isinstance(value, tuple) else value)
                if isinstance(value, tuple):
                    cell.number_format = value[1]
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_a_sheet_is_read_like_its_csv(load, database):
    rows = [["My mix"], [], [None, "Artist", "Title", "Note"], [None, "Milo", "Pier,\nEast"]]
    rows += [[], [None, "Ada", 1979, "old"], [None, "Total"]]
    summary = load("playlists", {"Road Trip.xlsx": workbook(Sheet1=rows, Sheet2=[])})
    assert playlists(database) == {"Road Trip": ["milo - pier, east", "ada - 1979"]}
    assert summary.notes == ['Skipped a "Total" row.', "Did not read 1 column: 'Note'."]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ((time(3, 35), "h:mm"), "3:35"),
        ((time(0, 3, 35), "mm:ss"), "0:03:35"),
        (timedelta(minutes=3, seconds=35), "0:03:35"),
        ((7, "000"), "007"),
        (7.0, "7"),
        ((1, "0%"), "100%"),
        (date(2025, 1, 2), "2025-01-02"),
        (datetime.fromisoformat("2025-01-02T03:04:05"), "2025-01-02 03:04:05"),
    ],
)
def test_a_cell_is_what_was_typed(cell, text):
    assert read("a.xlsx", workbook(A=[["song_id"], [cell]])) == [{"song_id": text}]


def test_a_date_and_a_time_in_typed_cells_are_joined(load, database):
    rows = [["song_id", "Date", "Time"], [1, date(2025, 1, 2), (time(9, 5), "h:mm")]]
    load("plays", {"a.xlsx": workbook(A=rows)})
    assert plays(database, "substr(CAST(played_at AS TEXT), 1, 19)") == [("2025-01-02 09:05:00",)]


def test_a_bad_row_is_named_by_its_number(load):
    rows = [[], ["song_id", "position"], ["a\nb", 1], [], ["c", "last"]]
    with pytest.raises(BadInputError, match=r"a\.xlsx, row 5: position 'last'"):
        load("playlists", {"a.xlsx": workbook(A=rows)})


def test_a_formula_without_its_value_is_never_an_empty_cell(load, database):
    rows = [
        ["Artist", "Title", "Note"],
        ["Milo", "Pier", "=1+1"],
        ["Total", None, "=COUNTA(B2:B2)"],
    ]
    load("playlists", {"a.xlsx": workbook(A=rows)})
    assert playlists(database) == {"a": ["milo - pier"]}
    with pytest.raises(BadInputError, match="row 2: title is a formula with no saved value"):
        load("playlists", {"a.xlsx": workbook(A=[MIX[0], ["Milo", '=PROPER("pier")']])})


def test_an_export_that_was_saved_as_a_workbook_keeps_its_format():
    rows = [["Track URI", "Track Name", "Artist Name(s)"], [None, "Pier", "Milo;Ada"]]
    assert pick(read("a.xlsx", workbook(A=rows)), "artist", "credit") == [("Milo", "Milo, Ada")]


def test_the_only_sheet_with_songs_is_chosen_and_the_others_are_named():
    save("a.xlsx", workbook(Notes=[["Bring rope"]], Hidden=MIX, Mix=MIX))
    assert notes("a.xlsx") == ["Read only the sheet 'Mix' of a.xlsx, and not 'Notes'."]


def test_several_sheets_with_songs_need_a_choice():
    content = workbook(Notes=[["Bring rope"]], Spring=MIX, Autumn=[MIX[0], ["Ada", "Mast"]])
    with pytest.raises(BadInputError, match=r"'Spring', 'Autumn'\. Choose one.*sheet='Spring'"):
        read("a.xlsx", content)
    assert pick(read("a.xlsx", content, sheet="autumn"), "title") == [("Mast",)]
    assert [stream.name for stream in streams("a.xlsx", sheet="autumn")] == ["Autumn"]
    with pytest.raises(BadInputError, match="no sheet 'Winter', only 'Notes', 'Spring', 'Autumn'"):
        read("a.xlsx", content, sheet="Winter")
    with pytest.raises(BadInputError, match="applies only to a workbook"):
        read("a.csv", "song_id\n1", sheet="Spring")


def test_a_folder_gives_its_workbooks_but_not_their_copies():
    mix = workbook(A=MIX)
    members = {"a.xlsx": mix, "~$a.xlsx": b"\5Ann", "b.xlsx": mix, "b.csv": "song_id\n1"}
    found = streams(save("all.zip", zipped(members | {"costs.xlsx": workbook(A=[["Rope", 3]])})))
    assert [stream.path.name for stream in found if stream.name] == ["a.xlsx", "b.csv"]


def test_a_workbook_past_the_limits_is_refused(monkeypatch):
    parts = zipfile.ZipFile(io.BytesIO(workbook(A=MIX)))
    padded = {name: parts.read(name) + b" " * 2 * 10**6 for name in parts.namelist()}
    with pytest.raises(BadInputError, match="too large a workbook"):
        read("a.xlsx", zipped(padded))
    monkeypatch.setattr(workbooks, "MAX_CELLS", 3)
    with pytest.raises(BadInputError, match="or 3 cells"):
        read("a.xlsx", workbook(A=MIX))
