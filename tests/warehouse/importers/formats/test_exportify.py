import pytest

from tests.warehouse.importers.formats.reading import case, notes, pick, read
from warehouse.importers.formats.exportify_headers import TRANSLATIONS

HEADER = "Track URI,Track Name,Artist Name(s),Explicit,Added At,Record Label"
ARTISTS = ("artist", "credit", "artist_list")


def table(*credits, added="2024-01-01T10:00:00Z"):
    return "\n".join([HEADER, *(f',Pier,"{credit}",false,{added},Quay' for credit in credits)])


def test_newer_files_join_artists_with_semicolons():
    rows = case("exportify-semicolon.csv")
    assert pick(rows, *ARTISTS) == [
        (
            "Amber Kite",
            "Amber Kite, Velvet Compass",
            "Amber Kite\x1fVelvet Compass",
        ),
        ("Amber Kite", "Amber Kite", "Amber Kite"),
        ("Milo, The Baker", "Milo, The Baker", "Milo, The Baker"),
        (
            "Milo, The Baker",
            "Milo, The Baker, Amber Kite",
            "Milo, The Baker\x1fAmber Kite",
        ),
        ("Salt,Rope", "Salt,Rope", "Salt,Rope"),
    ]
    assert pick(rows, "album", "released", "duration_ms", "explicit")[0] == (
        "Tides",
        "2020-01-01",
        "200000",
        "false",
    )


def test_without_a_semicolon_the_dates_tell_a_newer_file():
    assert read("a.csv", table("Salt,Rope", added="2026-01-01"))[0]["artist"] == "Salt,Rope"
    assert "part of a name" in notes("a.csv")[0]
    assert read("a.csv", table("Salt,Rope", "Rope", added="2026-01-01"))[0]["artist"] == "Salt"


def test_an_older_file_gives_a_list_only_where_it_can_tell():
    assert pick(read("a.csv", table("Salt,Rope", "Ada & Milo", "Kai; Ro")), *ARTISTS) == [
        ("Salt", "Salt, Rope", None),
        ("Ada & Milo", "Ada & Milo", "Ada & Milo"),
        ("Kai; Ro", "Kai; Ro", "Kai; Ro"),
    ]
    assert "a separator" in notes("a.csv")[0]


def test_one_name_with_a_semicolon_does_not_outweigh_many_commas():
    rows = read("a.csv", table("Kai;Ro", "A,B", "A,C", "A,D", "A,E"))
    assert [row["artist"] for row in rows] == ["Kai;Ro", "A", "A", "A", "A"]


@pytest.mark.parametrize(
    ("credit", "ids", "names"),
    [
        ("Milo\\, The Baker, Ada", "a, b", ["Milo, The Baker", "Ada"]),
        ("Salt,Rope", "a", ["Salt,Rope"]),
        ("Pier 9,2Masts", "a,b", ["Pier 9", "2Masts"]),
    ],
)
def test_ids_say_how_many_artists_there_are(credit, ids, names):
    [row] = read("a.csv", f'Track Name,Artist Name(s),Artist URI(s)\nPier,"{credit}","{ids}"')
    assert row["artist_list"].split("\x1f") == names


@pytest.mark.parametrize("name", ["exportify-german.csv", "exportify-portuguese.csv"])
def test_translated_files_give_names_and_dates(name):
    assert pick(case(name), "artist_list", "title", "album", "added_at") == [
        ("Amber Kite", "Slow Ferry", "Tides", "2026-01-01T10:00:00Z"),
        ("Amber Kite\x1fVelvet Compass", "Low Tide", "Tides", "2026-01-01T10:00:00Z"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("language", TRANSLATIONS)
def test_every_language_gives_every_column(language, encoding):
    headers = TRANSLATIONS[language]
    text = "\n".join(",".join(f'"{cell}"' for cell in row) for row in (headers.values(), headers))
    [row] = read("a.csv", text.encode(encoding))
    assert all(row[column] == column for column in headers.keys() - {"artist_ids"})


def test_another_table_in_one_of_its_languages_is_not_exportifys():
    columns = {"title": "Parça Adı", "artist": "Sanatçı Adı"}
    rows = read("a.csv", 'Parça Adı,Sanatçı Adı\nMast,"Salt,Rope"', columns=columns)
    assert rows == [{"artist": "Salt,Rope", "title": "Mast"}]


def test_unescaped_quotes_in_a_label_spoil_nothing():
    assert pick(case("exportify-label-quotes.csv"), "title", "fault") == [
        ("Slow Ferry", None),
        ("Low Tide", None),
        ("Pier", None),
    ]


def test_unescaped_quotes_stay_in_names_and_an_undefined_row_is_skipped():
    assert pick(case("exportify-inner-quotes.csv"), "artist", "title", "skip") == [
        ('Ada "Lamplight" Quay', "Slow Ferry", None),
        ("Amber Kite", 'Low Tide - 12" Mix', None),
        (None, None, "unavailable song"),
    ]
    assert "2 rows" in notes("exportify-inner-quotes.csv")[0]


def test_local_files_do_not_share_the_id_null():
    rows = read("a.csv", "Track ID,Track Name,Artist Name(s),Release Date\nnull,Pier,Milo,0000")
    assert pick(rows, "track_id", "title", "year") == [(None, "Pier", None)]
