import pytest
from hypothesis import given
from hypothesis import strategies as st

from warehouse.songs.names import MAX_KEY_LENGTH, first_artist, normalise, song_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Noël", "NOE\u0308L"),
        ("Straße", "STRASSE"),
        (" Glass\u00a0 Harbour ", "glass harbour"),
        ("Don’t", "don't"),
        ("Lanterns, The", "The Lanterns"),
        ("ＡＢＣ", "abc"),
    ],
)
def test_spellings_of_one_name_normalise_alike(one, other):
    assert normalise(one) == normalise(other)


@pytest.mark.parametrize(
    ("credit", "artist"),
    [
        ("Mara feat. Noël", "Mara"),
        ("Mara (Ft. Noël)", "Mara"),
        ("Mara featuring Noël", "Mara"),
        ("Earth, Wind & Fire", "Earth, Wind & Fire"),
        ("Little Feat & Friends", "Little Feat & Friends"),
        ("NA", "NA"),
        ("The 90 Ft. Ladders", "The 90 Ft. Ladders"),
        ("The 90 Ft. Ladders ft. Mara", "The 90 Ft. Ladders"),
        ("Pier 5 Ft. Mara", "Pier 5"),
    ],
)
def test_only_featuring_ends_the_first_artist(credit, artist):
    assert first_artist(credit) == artist


def test_a_key_is_the_first_artist_and_the_title():
    assert song_key("Lanterns, The feat. Mara", "Night  Ferry") == "the lanterns - night ferry"


@pytest.mark.parametrize("placeholder", [None, "", " ", "-", "—", "Unknown Artist"])
def test_a_placeholder_gives_no_key(placeholder):
    assert song_key(placeholder, "Intro") is None
    assert song_key("Mara", placeholder) is None


names = st.text("a -\\", max_size=6).map(lambda text: normalise(f"a{text}"))


@given(names, names, names)
def test_moving_words_from_artist_to_title_changes_the_key(start, middle, end):
    assert song_key(f"{start} - {middle}", end) != song_key(start, f"{middle} - {end}")


def test_long_names_give_short_keys_that_still_differ():
    one, other = (song_key("Mara", "la " * 300 + end) for end in "ab")
    assert one != other
    assert len(one) == len(other) == MAX_KEY_LENGTH
