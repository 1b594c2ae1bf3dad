import pytest

from tests.sql import rows
from warehouse.errors import BadInputError

HEADER = "listener_id,song_id,rating\n"


def test_a_stored_scale_holds_for_later_imports_of_its_source(load):
    load("ratings", f"{HEADER}u,a,4\n", scale=(1, 5))
    with pytest.raises(BadInputError, match="line 2: rating '9' is outside the scale 1 to 5"):
        load("ratings", f"{HEADER}u,b,9\n")
    load("ratings", f"{HEADER}u,b,9\n", source="other")


def test_a_new_scale_must_fit_the_stored_ratings(database, load):
    load("ratings", f"{HEADER}u,a,9\n", scale=(1, 10))
    with pytest.raises(BadInputError, match="has 1 rating outside the scale 1 to 5"):
        load("ratings", f"{HEADER}u,b,4\n", scale=(1, 5))
    load("ratings", f"{HEADER}u,b,0\n", scale=(0, 10))
    assert rows(database, "SELECT * FROM rating_scales") == [("default", 0, 10)]


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_stars_do_not_join_ratings_on_another_scale(load):
    load("ratings", f"{HEADER}u,a,4\n", scale=(1, 10))
    with pytest.raises(BadInputError, match=r"scales 0\.5 to 5 and 1 to 10"):
        load("playlists", "Name\tArtist\tMy Rating\na\tA\t80\n")
