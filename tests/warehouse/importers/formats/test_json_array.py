import pytest

from tests.warehouse.importers.formats.reading import case, notes, pick, read, save
from warehouse.errors import BadInputError

SONG = {"artist": "Milo", "title": "Pier"}


def test_an_array_of_flat_objects_is_a_table():
    assert case("flat-array.json") == [{"artist": "Amber Kite", "title": "Slow Ferry"}]
    assert read("a.json", [SONG, 7])[1] == {"fault": "is not a JSON object"}


def test_a_list_of_artists_is_read():
    songs = [{"title": "Pier", "artists": ["Milo, The Baker", {"name": "Ada"}]}]
    assert pick(read("a.json", songs), "artist", "credit", "artist_list") == [
        ("Milo, The Baker", "Milo, The Baker, Ada", "Milo, The Baker\x1fAda")
    ]


def test_artists_are_not_read_beside_an_artist_or_as_text():
    assert read("a.json", [{**SONG, "artists": ["Ada"]}]) == [SONG]
    assert read("a.json", [{"song_id": 1, "artists": "A;B"}]) == [{"song_id": "1"}]


def test_other_arrays_in_a_folder_are_passed_over():
    save("all/a.json", [SONG])
    save("all/b.json", [{**SONG, "msPlayed": 1}])
    save("all/c.json", [{"name": "Late", "tracks": [SONG]}])
    assert notes("all")[0].endswith("'b.json', 'c.json'.")


def test_a_named_array_with_other_keys_asks_for_the_columns():
    with pytest.raises(BadInputError, match="columns="):
        read("a.json", [{"Interpret": "Milo", "Titel": "Pier"}])
