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
    "watch-history.html": ('<html><div class="mdl-grid">', "web page.*JSON"),
    "scrobbles.xml": ("<?xml version='1.0'?><recenttracks user='a'>", "Last.fm.*CSV or JSON"),
    "a.pdf": (b"%PDF-1.7\n\xe2\xe3", "PDF"),
    "a.7z": (b"7z\xbc\xaf'\x1c\0\4", "Unpack it"),
    "a.flac": (b"fLaC\0\0\0\x22\xff", "import_songs"),
    "discogs.csv": ("Catalog#,Artist,Title,Label,Rating,release_id\n1,A,B,C,5,7", "of albums"),
    "history.json": ([{"endTime": "", "trackName": "B", "msPlayed": 1}], "plays.*import_plays"),
    "search.json": ([{"header": "YouTube", "title": "a", "products": []}], "watch-history"),
    "userdata.json": ({"email": "a"}, "reads playlists from a table"),
    "unheaded.csv": ("Milo,Pier\nMilo,Mast\n", "the header is missing"),
    "labels.csv": ("Track,Date\nMilo - Pier,2025-01-01\n", "into two columns"),
    "titles.csv": ("Title,Year,Date\nPier,1999,2025-01-01\n", "No other column holds that"),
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


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("apple-track-play-history.csv", "plays", "Apple Music's.*Play Activity.csv"),
        ("plays-no-header.csv", "plays", "the header is missing"),
        ("one-column.csv", "plays", "each line is one quoted cell"),
        ("rym-export.csv", "ratings", "RateYourMusic's ratings of albums, not songs"),
    ],
)
def test_a_sample_that_cannot_be_read_is_named_for_what_it_is(name, kind, message):
    with pytest.raises(BadInputError, match=message) as error:
        notes(CASES / name, kind)
    assert "columns=" not in str(error.value)


@pytest.mark.parametrize(
    ("kind", "table", "wanted"),
    [
        ("playlists", "Interpret,Titel\nMilo,Pier\n", {"artist": "Interpret", "title": "Titel"}),
        ("playlists", "Artist,Titel\nMilo,Pier\n", {"title": "Titel"}),
        ("playlists", "Nummer\n7\n", {"song_id": "Nummer"}),
        ("ratings", "artist,title,Note\nMilo,Pier,2\n", {"rating": "Note"}),
    ],
)
def test_the_columns_that_an_error_suggests_make_the_table_readable(kind, table, wanted):
    with pytest.raises(BadInputError) as error:
        read("a.csv", table, kind)
    assert f"columns={dict.fromkeys(wanted, 'HEADER')}" in str(error.value)
    assert len(read("a.csv", table, kind, columns=wanted)) == 1
