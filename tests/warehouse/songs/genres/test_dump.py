from itertools import permutations
from pathlib import Path

import pytest

from tests.discogs import artist, release, track, write_dump
from warehouse.errors import BadInputError
from warehouse.songs.genres.dump import read_dump
from warehouse.songs.genres.matching import FoldedName, artist_key, title_key

MARA, TIDE = artist("Mara"), track("Tide")


def genres_in(dump, by="Mara", title="Tide"):
    name = FoldedName(artist_key(by), title_key(title))
    found = read_dump(dump, {name}, lambda doing, done: None).get(name)
    return found and found.genres


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("mara", artist("Mara (12)")),
        ("The Kites", artist("Kites, The (2)")),
        ("Kites", artist("The Kites")),
        ("M. Voss", artist("Mara Voss", anv="M. Voss")),
        ("Mara Voss", artist("Mara Voss", anv="M. Voss")),
        ("Mara feat. Ode", MARA),
        ("Renee O'Quay", artist("Renée O’Quay")),
        ("Ode", artist("Mara", join="&") + artist("Ode")),
        ("Mara and Ode", artist("Mara (2)", join="&") + artist("Ode")),
        ("Ash, Oak & Elm", artist("Ash", join=",") + artist("Oak", join="And") + artist("Elm")),
    ],
)
def test_artists_match_however_they_are_credited(ours, theirs):
    assert genres_in(write_dump(release(theirs, TIDE, "Jazz")), by=ours) == ["Jazz"]


@pytest.mark.parametrize("title", ["Marée", "Tide"])
def test_either_side_of_a_translated_title_matches(title):
    dump = write_dump(release(MARA, track("Marée = Tide"), "Jazz"))
    assert genres_in(dump, title=title) == ["Jazz"]


@pytest.mark.parametrize("title", ["TIDE", "Tidé!", "Tide - 2011 Remaster", "Tide (feat. Ode)"])
def test_titles_match_without_their_suffixes(title):
    assert genres_in(write_dump(release(MARA, TIDE, "Jazz")), title=title) == ["Jazz"]
    assert genres_in(write_dump(release(MARA, track(title), "Jazz"))) == ["Jazz"]


@pytest.mark.parametrize(
    ("by", "tracks"),
    [
        (artist("Various"), track("Tide", by=MARA)),
        (MARA, track("Suite", position="", more=f"<sub_tracks>{TIDE}</sub_tracks>")),
        (MARA, track("Tide", position="", more=f"<sub_tracks>{track('Ebb')}</sub_tracks>")),
        (artist("Various"), track("Suite", by=MARA, more=f"<sub_tracks>{TIDE}</sub_tracks>")),
        (MARA, track("Tide", position="") + track("Ebb", position="")),
        (MARA, track("Tide", more="<artists/>")),
    ],
    ids=["compilation", "sub-track", "suite", "guest's suite", "unnumbered", "empty credit"],
)
def test_tracks_are_found_wherever_they_stand(by, tracks):
    assert genres_in(write_dump(release(by, tracks, "Jazz"))) == ["Jazz"]


@pytest.mark.parametrize(
    ("by", "tracks"),
    [
        (MARA, track("Tide", position="") + track("Ebb")),
        (MARA, track("Tide", by=artist("Ode"))),
        (artist("Ode"), track("Tide", more=f"<extraartists>{MARA}</extraartists>")),
        (artist("Various"), track("Tide", by=artist("Ode")) + track("Ebb", by=MARA)),
        (MARA, track("Tide (Ode Remix)")),
    ],
    ids=["heading", "split release", "producer", "neighbour", "remix"],
)
def test_lookalikes_are_not_the_song(by, tracks):
    assert genres_in(write_dump(release(by, tracks, "Jazz"))) is None


def test_a_genre_needs_more_than_half_the_leaders_votes_in_any_order():
    releases = [
        release(MARA, TIDE, "Jazz", "Folk, World, & Country"),
        release(MARA, TIDE, "Jazz", "Folk, World, & Country"),
        release(MARA, TIDE * 3, "Jazz", "Pop"),
        release(artist("Various"), track("Tide", by=MARA), "Pop"),
    ]
    for order in permutations(releases):
        assert genres_in(write_dump(*order)) == ["Folk, World, & Country", "Jazz"]


def test_a_release_without_genres_does_not_silence_compilations():
    compilation = release(artist("Various"), track("Tide", by=MARA), "Pop")
    assert genres_in(write_dump(release(MARA, TIDE), compilation)) == ["Pop"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a Discogs dump"),
        ("<masters><master/></masters>", "not a Discogs dump"),
        (f"<releases>{release(MARA, TIDE, 'Jazz')}", "not well-formed"),
        ('<!DOCTYPE r [<!ENTITY a "b">]><releases><release/></releases>', "entities"),
    ],
)
def test_other_files_are_refused(text, message):
    Path("dump.xml").write_text(text)
    with pytest.raises(BadInputError, match=message):
        genres_in(Path("dump.xml"))
