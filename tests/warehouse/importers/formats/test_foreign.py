import pytest

from tests.warehouse.importers.formats.reading import CASES, notes, read, save, zipped
from warehouse.errors import BadInputError

FILES = {
    "rekordbox.xml": ((CASES / "rekordbox.xml").read_bytes(), "rekordbox.*M3U8"),
    "c.wpl": ((CASES / "mixed-folder/c.wpl").read_bytes(), "Windows Media Player.*M3U"),
    "a.nml": ('<?xml version="1.0"?>\n<NML VERSION="19"></NML>', "Traktor.*M3U"),
    "a.asx": ('<ASX version="3.0"></ASX>', "ASX.*M3U8"),
    "a.xlsx": (zipped({"xl/workbook.xml": ""}), "Excel.*CSV"),
    "a.xls": (bytes.fromhex("d0cf11e0a1b11ae1"), "Excel.*CSV"),
    "a.download": (zipped({"a.csv": ""}), "ends in .zip"),
    "a-videos.csv": ("Video ID,Playlist Video Creation Timestamp\na,\n", "TuneMyMusic"),
    "a.html": ("<html><p>Milo, Pier</p></html>", "not a table with a header"),
    "a.txt": ("Milo - Pier\nAda - Mast\n", "not a table with a header"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_error_says_what_to_do_and_suggests_no_columns(name):
    content, advice = FILES[name]
    with pytest.raises(BadInputError, match=advice) as error:
        read(name, content)
    assert "columns=" not in str(error.value)


def test_a_folder_of_such_files_gets_the_same_advice():
    save("all/c.wpl", FILES["c.wpl"][0])
    with pytest.raises(BadInputError, match="Windows Media Player"):
        notes("all")


def test_a_table_is_read_whatever_its_suffix():
    assert read("a.xls", "artist\ttitle\nMilo\tPier") == [{"artist": "Milo", "title": "Pier"}]
