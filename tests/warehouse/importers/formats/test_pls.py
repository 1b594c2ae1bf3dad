import pytest

from tests.warehouse.importers.formats.reading import pick, read
from warehouse.errors import BadInputError


def test_entries_follow_their_numbers():
    pls = "[Playlist]\nFile10=Ada - Mast.mp3\nLength10=-1\nfile2 = a=b.mp3\nTitle2=Milo - Pier\n"
    assert pick(read("a.pls", f"{pls}Length2=95"), "artist", "title", "location", "duration") == [
        ("Milo", "Pier", "a=b.mp3", "95"),
        ("Ada", "Mast", "Ada - Mast.mp3", None),
    ]


def test_a_number_that_is_used_twice_is_a_bad_row_unless_a_new_list_began():
    assert (
        "File1 is given again on line 3"
        in read("a.pls", "[playlist]\nFile1=a\nFile1=b")[0]["fault"]
    )
    assert len(read("a.pls", "[playlist]\nFile1=a\n[playlist]\nFile1=b")) == 2


def test_an_empty_playlist_is_kept_and_other_text_is_refused():
    assert read("a.pls", "[playlist]\nNumberOfEntries=0") == [{"playlist_name": "a"}]
    with pytest.raises(BadInputError, match="holds no PLS playlist"):
        read("a.pls", "BEGIN NULL; END;")
