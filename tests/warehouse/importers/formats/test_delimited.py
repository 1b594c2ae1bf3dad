"""Reading needs no database, so these tests look at the streams."""

import gzip
from itertools import accumulate
from pathlib import Path

import pytest

from warehouse.errors import BadInputError
from warehouse.files import inputs as files
from warehouse.files.text import read_chunks
from warehouse.importers import ImportOptions
from warehouse.importers.files import read_files

CLEAN = "playlist_name,artist,title\nCafé,Noël,Glass Harbour\nCafé,Mara,Ferry\n"


def read(content, kind="playlists", **options):
    path = Path("mix.csv")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    streams = read_files(kind, [path], ImportOptions(**options))
    return [row for stream in streams for row in stream.rows]


def cells(content, **options):
    return [row[1:] for row in read(content, **options)]


SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "empty rows": CLEAN.replace("\n", "\n\n , ,\n"),
    "title rows": f"Playlist\nExported; today,,\n\n{CLEAN}",
    "other headers": CLEAN.replace("playlist_name,artist,title", "PLAYLIST ,Artist Name,Track"),
    "repeated header": CLEAN + CLEAN.splitlines()[0],
    "a total": f"{CLEAN}\nTotal,,2\n",
    "a bare total": f"{CLEAN}Total\n",
    "UTF-8 with a mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_really_saved_reads_like_the_clean_one(form):
    assert cells(SAVED_AS[form]) == [
        (None, "Café", "Noël", "Glass Harbour"),
        (None, "Café", "Mara", "Ferry"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("title", ["é", "With You - LöKii Remix", "Don’t", "§§ ½ ©™ !!!"])
def test_a_small_file_keeps_its_accents(title, encoding):
    assert cells(f"artist,title\nA,{title}\n".encode(encoding), encoding=encoding) == [
        (None, "A", title)
    ]


def test_lines_are_counted_as_an_editor_does():
    rows = read('My songs\n\nartist,title\nA,"two\nlines"\n\nB,b\n')
    assert [row[0] for row in rows] == [4, 7]


def test_a_row_may_leave_out_optional_cells_but_not_its_song():
    rows = read("artist,title,genres\nA,a\nB\nC,c,pop,more\n")
    assert [row[1] for row in rows] == [
        None,
        "has 1 cell, but the header has 3",
        "has 4 cells, but the header has 3",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Interpret;Titel\nA;a\n", "line 1: found the columns 'Interpret', 'Titel', .* song_id"),
        ("artist,title,Title\n", "title heads two columns"),
        ("song_id\n" + "x" * 200_000, "line 2: over 100,000 characters"),
        (gzip.compress(CLEAN.encode())[:-12], "Cannot read mix.csv"),
        (b"PK\x03\x04\x81\x8d\xff", "line 1: this is not utf-8 text"),
    ],
    ids=["empty", "unknown", "twice", "long line", "cut short", "binary"],
)
def test_an_unreadable_file_is_refused_with_the_cause(content, message):
    with pytest.raises(BadInputError, match=message):
        read(content)


def test_a_file_that_unpacks_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(BadInputError, match="unpacked"):
        read(gzip.compress(b"song_id\n" + b"1\n" * 1000))


def test_a_long_line_is_refused_without_unpacking_the_rest_of_the_file():
    """Reading on to the file's damaged end would give another error."""
    packed = gzip.compress(b"song_id\n" + b"a" * 40_000_000, compresslevel=1)
    with pytest.raises(BadInputError, match="line 2: over 100,000 characters"):
        read(packed[:-100])


def test_a_large_file_is_refused_by_its_size_once_its_start_has_passed(monkeypatch):
    monkeypatch.setattr(files, "_START_BYTES", 2**21)
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10**7)
    Path("big.gz").write_bytes(gzip.compress(b"song_id\n" + b"a" * 10**7, compresslevel=1))
    chunks = read_chunks(Path("big.gz"), None)
    assert any(length > 10**6 for length in accumulate(map(len, chunks)))
    with pytest.raises(BadInputError, match="unpacked"):
        list(chunks)


def test_a_folder_gives_its_tables_sorted_and_each_once():
    Path("music/old").mkdir(parents=True)
    for name in ["b.CSV", "old/Vol. 2.tsv.gz", "a.txt", "._a.txt", "cover.jpg"]:
        Path("music", name).write_text("song_id\n")
    streams = read_files("playlists", [Path("music/b.CSV"), Path("music")], ImportOptions())
    assert [stream.name for stream in streams] == ["a", "b", "Vol. 2", ""]  # The last has a note.


@pytest.mark.parametrize(("path", "message"), [("absent", "not a file"), (".", "holds no")])
def test_a_path_with_nothing_to_read_is_refused(path, message):
    with pytest.raises(BadInputError, match=message):
        list(read_files("songs", [Path(path)], ImportOptions()))


@pytest.mark.parametrize(
    "options", [{"source": ""}, {"source": "shared"}, {"source": "x" * 101}, {"encoding": "rot13"}]
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(BadInputError, match=f"`{next(iter(options))}=`"):
        ImportOptions(**options)


@pytest.mark.parametrize(
    "table",
    ["artist,title\nTotal,1979", "playlist,song_id\nTotal,7", "playlist,song_id\nTotal,\nB,b"],
)
def test_a_band_or_a_playlist_may_be_called_total(table):
    assert cells(table)[0][1] == "Total"


def test_a_broken_quote_is_a_bad_row_that_says_how_far_it_reaches():
    rows = read('artist,title\nA,"a" b\nB,b\nC,"open\nD,d\n')
    assert [(line, bool(fault)) for line, fault, *_ in rows] == [(2, True), (3, False), (4, True)]
    assert "up to line 5" in rows[2][1]


def test_a_chosen_header_stands_for_that_column_alone():
    columns = {"artist": "interpret", "playlist_name": "Title", "title": "Stück"}
    assert cells("Title;Interpret;Stück\nMix;A;a\n", columns=columns) == [(None, "Mix", "A", "a")]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"band": "artist"}, "'band', which is unknown"),
        ({"genres": "Stil"}, "`columns=` names 'Stil'"),
    ],
)
def test_a_mistyped_column_is_refused(columns, message):
    with pytest.raises(BadInputError, match=message):
        read(CLEAN, columns=columns)
