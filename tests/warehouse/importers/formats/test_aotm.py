import pytest

from tests.warehouse.importers.formats.reading import pick, read, sample


@pytest.mark.parametrize(
    ("category", "genre"), [("Jazz", "Jazz"), ("Mixed Genre", None), ("Road Trip", None)]
)
def test_only_some_categories_are_genres(category, genre):
    rows = read("aotm.json", sample("aotm2011.json").replace("Mixed Genre", category))
    assert pick(rows, "playlist_genre", "owner") == [(genre, "user1")] * 2


def test_broken_records_are_bad_rows():
    mixes = [{"mix_id": 1}, {"mix_id": 2, "playlist": [["ab", None], [["a", "b"], None]]}]
    assert pick(read("aotm.json", mixes), "fault") == [
        ("in playlist 1, playlist is missing",),
        ("in song 1 of playlist 2, the record should be [[artist, title], id]",),
        (None,),
    ]


def test_an_id_written_with_a_point_is_the_same_id():
    assert read("aotm.json", [{"mix_id": 101.0, "playlist": []}]) == [{"playlist_id": "101"}]
