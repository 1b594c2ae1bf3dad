"""The samples are made up, and their answers are model-labelled."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warehouse.songs.folding import fold_artist, fold_title, fold_words
from warehouse.songs.titles import read_title
from warehouse.songs.versions import SongNames, read_songs


def samples(name):
    with (Path(__file__).parent / "samples" / name).open(encoding="utf-8") as file:
        return [pytest.param(row, id=row["kind"]) for row in csv.DictReader(file)]


def read(credit, title="Tide", known=(), stated=None):
    songs = [SongNames([credit], title), *(SongNames([name], "Other") for name in known)]
    return read_songs(songs, stated or {})[0]


def names(reading):
    return [artist.name for artist in reading.artists]


def are_versions(one, other):
    return read_songs([one, other], {})[1].first == 0


@pytest.mark.parametrize("row", samples("versions.csv"))
def test_versions_of_one_song_are_told_from_different_songs(row):
    one, other = (SongNames([row[f"artist_{x}"]], row[f"title_{x}"]) for x in "ab")
    assert are_versions(one, other) == are_versions(other, one) == (row["same"] == "yes")


@pytest.mark.parametrize("row", samples("credits.csv"))
def test_a_credit_is_split_only_on_evidence(row):
    known = filter(None, row["known_artists"].split("|"))
    assert names(read(row["credit"], known=known)) == row["artists"].split("|")


@pytest.mark.parametrize(
    ("credit", "known", "artists"),
    [
        ("Amber Kite & Velvet Compass", ["Amber Kite"], ["Amber Kite", "Velvet Compass"]),
        ("Amber Kite;Milo", [], ["Amber Kite", "Milo"]),
        ("Amber Kite (feat. Milo & Odo Venn)", [], ["Amber Kite", "Milo", "Odo Venn"]),
        ("Ada x Milo", ["Odo feat. Ada & Milo", "Milo"], ["Ada", "Milo"]),
        ("Salt & Rope", ["Salt"], None),
        ("Amber Kite & Sons", ["Amber Kite"], None),
        ("Amber Kite & The Grey Herons", ["Amber Kite"], None),
        ("Amber Kite, Harbour Pilot", ["Amber Kite"], None),
        ("Salt & Rope", ["Salt", "Rope", "Salt and Rope"], None),  # The band has more songs.
        ("Kites, The", ["Kites"], None),
    ],
)
def test_a_known_part_alone_does_not_split_a_band(credit, known, artists):
    assert names(read(credit, known=known)) == (artists or [credit])


@pytest.mark.parametrize(
    ("title", "guests"),
    [
        ("Tide (w/ Odo Venn & Milo)", ["Odo Venn", "Milo"]),
        ("Tide (with Odo Venn) - Live", ["Odo Venn"]),
        ("Tide [Ft. Odo Venn]", ["Odo Venn"]),
        ("Tide feat. Odo Venn", ["Odo Venn"]),
        ("Tide (With Milo)", ["Milo"]),
        ("Tide (With Salt On The Wind)", []),
        ("Tide (with You)", []),
        ("Road To Ft. Harbour", []),
        ("Waves 10 ft. High", []),
    ],
)
def test_a_title_names_guests(title, guests):
    reading = read("Amber Kite", title, known=["Milo"])
    assert reading.artists == [("Amber Kite", "main"), *((name, "guest") for name in guests)]
    assert reading.credit == " feat. ".join(filter(None, ["Amber Kite", ", ".join(guests)]))


def test_a_stated_split_beats_the_evidence():
    stated = {"salt and rope": ["Salt & Rope"], "Tar, Twine": ["Tar", "Twine"]}
    assert names(read("Salt & Rope", known=["Salt", "Rope"], stated=stated)) == ["Salt & Rope"]
    assert names(read("Tar, Twine feat. Milo", stated=stated)) == ["Tar", "Twine", "Milo"]
    assert names(read("Tar Twine", stated=stated)) == ["Tar Twine"]


def test_songs_that_share_only_a_generic_title_or_a_works_name_are_different():
    assert not are_versions(*(SongNames(["Milo"], "Intro", album) for album in ("Tides", "Dunes")))
    work = SongNames(["Ilse Varnholt"], "Harbour Concerto In D Minor, Op. 4")
    assert not are_versions(work, work)
    assert are_versions(work, work._replace(title=f"{work.title} (Live)"))


@pytest.mark.parametrize(
    ("title", "duration", "same"),
    [
        ("Pier (To The Far Shore)", 205, True),
        ("Pier - 2015 - Remaster", 200, True),
        ("Pier (To The Far Shore)", 90, False),
        ("Pier (To The Far Shore)", None, False),
        ("Pier (Part 2)", 200, False),
    ],
)
def test_an_unknown_note_marks_a_version_only_if_the_lengths_agree(title, duration, same):
    songs = SongNames(["Milo"], "Pier", None, 200), SongNames(["Milo"], title, None, duration)
    assert are_versions(*songs) == are_versions(*songs[::-1]) == same


def test_the_order_of_a_duets_artists_does_not_count():
    assert are_versions(*(SongNames([credit], "Duet") for credit in ("Ada;Milo", "Milo;Ada")))


@pytest.mark.parametrize(
    "spelling", ["The Sel & Fumée", "Sel and Fumee", "SEL &amp; FUMÉE", "Sel + Fumée, The"]
)
def test_an_artists_spellings_fold_alike(spelling):
    assert fold_artist(spelling) == "sel and fumee"


@given(st.text("an N'.-!(&é1 ", max_size=12))
def test_the_shortcut_for_plain_titles_changes_nothing(title):
    if any(map(str.isalpha, title)) and "1" not in title:
        assert fold_title(title) == fold_words(title).replace(" ", "")


@given(st.text("a &,;/()[]-ft.wx", max_size=30), st.text("a ()[]-/;ft.w", max_size=30))
def test_any_text_can_be_read(credit, title):
    assert all(artist.name.strip() for artist in read(credit, title, known=["a"]).artists)
    assert bool(read_title(title).song) == bool(title)
