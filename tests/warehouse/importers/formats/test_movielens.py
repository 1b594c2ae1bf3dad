from pathlib import Path

import pytest

from tests.sql import rows
from tests.warehouse.importers import catalogue
from warehouse.errors import BadInputError
from warehouse.importers import ImportOptions, import_files, read_rating_keys

on_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)

SETS = {
    "ml-100k": {
        "u.data": "1\t1\t4\t881250949\n",
        "u.item": "1|Café (1995)|01-Jan-1995||http://x|0|1" + "|0" * 16 + "|1\n",
        "u.user": "1|24|M|writer|05711\n",
        "u1.base": "2\t1\t1\t881250949\n",
    },
    "ml-1m": {
        "ratings.dat": "1::1::4::881250949\n",
        "movies.dat": "1::Café (1995)::Action|Western\n",
        "users.dat": "1::M::24::20::05711\n",
    },
    "ml-10m": {
        "ratings.dat": "1::1::4::881250949\n",
        "movies.dat": "1::Café (1995)::Action|Western\n2::Other::(no genres listed)\n",
        "tags.dat": "2::1::007::881250949\n",
    },
    "ml-latest-small": {
        "ratings.csv": "userId,movieId,rating,timestamp\n1,1,4.0,881250949\n",
        "movies.csv": "movieId,title,genres\n1,Café (1995),Action|Western\n2,B,(no genres listed)",
        "tags.csv": "userId,movieId,tag,timestamp\n",
        "README.txt": "Summary\n",
    },
}


@pytest.fixture(autouse=True)
def _folders(_own_folder):
    for folder, files in SETS.items():
        Path(folder).mkdir()
        for name, text in files.items():
            encoding = "latin-1" if folder in ("ml-100k", "ml-1m") else "utf-8"
            Path(folder, name).write_text(text, encoding=encoding)


def load(database, *folders, **options):
    return import_files(database, "ratings", list(map(Path, folders)), ImportOptions(**options))


def test_each_set_is_read_by_its_folder_into_a_source_of_its_own(database):
    for folder in SETS:
        load(database, folder)
    query = """
        SELECT source, low, high, title, rating, age, gender, occupation, zip_code
        FROM rating_scales JOIN listeners l USING (source) JOIN songs s USING (source)
        JOIN ratings ON listener_id = l.id AND song_id = s.id
    """
    known, unknown = (24, "M", "writer", "05711"), [None] * 4
    assert sorted(rows(database, query)) == [
        ("ml-100k", 1, 5, "Café (1995)", 4, *known),
        ("ml-10m", 0.5, 5, "Café (1995)", 4, *unknown),
        ("ml-1m", 1, 5, "Café (1995)", 4, *known),
        ("ml-latest-small", 0.5, 5, "Café (1995)", 4, *unknown),
    ]
    assert catalogue.genres(database) == {("1", "Action"), ("1", "Western")}
    assert not any(count.added or count.replaced for count in load(database, "ml-100k").counts)


@on_sqlite
def test_a_given_source_wins_and_two_sets_are_not_mixed(database):
    with pytest.raises(BadInputError, match="one set at a time"):
        load(database, "ml-100k", "ml-1m")
    load(database, "ml-100k", source="films")
    assert rows(database, "SELECT source FROM listeners") == [("films",)]


@on_sqlite
@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("u.data", "1\t2\t6\t881250949", "line 2: rating '6' is outside the scale 1 to 5"),
        ("u.data", "1\t2", "line 2: has 2 cells, not 4"),
        ("u.user", "2|old|F|none|1", "line 2: the age 'old'"),
    ],
)
def test_a_bad_line_is_named(database, name, line, message):
    Path("ml-100k", name).write_text(SETS["ml-100k"][name] + line)
    with pytest.raises(BadInputError, match=f"{name}, {message}"):
        load(database, "ml-100k")


def test_ratings_can_be_read_without_being_stored():
    assert read_rating_keys(Path("ml-100k/u1.base"), ImportOptions()) == [("2", "1", 1)]
    Path("a.csv").write_text("user,artist,title,rating\nu,A,b,2\nu,a,B,5\n")
    assert read_rating_keys(Path("a.csv"), ImportOptions()) == [("u", "a - b", 5)]
