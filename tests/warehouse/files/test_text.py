import codecs

import pytest

from tests.warehouse.importers.formats.reading import case, notes, pick, read, save
from warehouse.errors import BadInputError
from warehouse.files import text

TABLE = "artist,title\nNoël,Don’t\n"
SONG = [("Noël", "Don’t")]
MARKED = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
}


@pytest.mark.parametrize("named", [None, "cp1252"])
@pytest.mark.parametrize("encoding", MARKED)
def test_a_byte_order_mark_decides(encoding, named):
    content = MARKED[encoding] + TABLE.encode(encoding)
    assert pick(read("a.csv", content, encoding=named), "artist", "title") == SONG
    assert notes("a.csv") == []


def test_excels_plain_csv_is_refused_until_its_encoding_is_named():
    with pytest.raises(BadInputError, match=r"a\.csv, line 2: .* not utf-8 .*`encoding='cp1252'`"):
        read("a.csv", TABLE.encode("cp1252"))
    assert pick(read("a.csv", TABLE.encode("cp1252"), encoding="cp1252"), "artist", "title") == SONG


def test_one_stray_byte_is_refused_with_its_line():
    with pytest.raises(BadInputError, match=r"one-stray-byte\.csv, line 4: "):
        case("one-stray-byte.csv", skip_bad_rows=True)


def test_cyrillic_is_refused_until_its_encoding_is_named():
    with pytest.raises(BadInputError, match="line 2: "):
        case("m3u-cp1251.m3u")
    assert case("m3u-cp1251.m3u", encoding="cp1251")[0]["artist"] == "Янтарный змей"


@pytest.mark.parametrize("encoding", ["latin-1", "cp850", "mac_roman", "utf-16-le"])
def test_an_encoding_has_the_name_that_python_gives_it(encoding):
    assert list(text.read_lines(save("a", "Noël".encode(encoding)), encoding)) == ["Noël"]


@pytest.mark.parametrize("size", [1, 2, 3, 5, 100])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", MARKED)
def test_a_chunk_may_end_anywhere(monkeypatch, encoding, end, size):
    monkeypatch.setattr(text, "_CHUNK_BYTES", size)
    lines = [f"é🎵{end}", end, f"a\u2028b{end}"]
    content = MARKED[encoding] + "".join(lines).encode(encoding)
    assert list(text.read_lines(save("a", content), None)) == lines
    for bad in (b"\xdc\xdc", b"\xc3"):  # The second is half a character at the file's end.
        with pytest.raises(BadInputError, match=f"line 4: this is not {encoding} text"):
            list(text.read_lines(save("a", content + bad), None))


def test_in_a_folder_prose_in_another_encoding_is_passed_over_but_a_table_is_refused():
    save("music/a.csv", TABLE)
    save("music/notes.txt", "Merci, Noël".encode("cp1252"))
    assert "notes.txt" in notes("music")[0]
    save("music/b.txt", TABLE.encode("cp1252"))
    with pytest.raises(BadInputError, match=r"b\.txt, line 2: "):
        notes("music")
