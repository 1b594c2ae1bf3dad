from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.models.base import Lists, Queries, Scorer
from jobs.models.item_knn import ItemKnn
from jobs.models.noisy_bayes import NoisyBayes
from jobs.models.popularity import Popularity
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from tests.catalogs import catalog_of, catalogs, keys_of, queries_of, with_artists
from warehouse.data.arrays import NONE
from warehouse.data.restrictions import EVERYONE, Restrictions

SONGS = 10


def per_song(values):
    return st.lists(values, min_size=SONGS, max_size=SONGS).map(np.array)


@given(
    catalog=catalogs(),
    artists=per_song(st.sampled_from([NONE, 4, 7])),
    versions=per_song(st.integers(0, SONGS - 1)),
    blocks=st.lists(st.tuples(st.sampled_from([None, 1, 2]), st.integers(1, SONGS)), max_size=4),
    per_artist=st.integers(0, 2),
    n=st.integers(1, 4),
)
def test_a_list_is_the_whole_ranking_less_what_the_rules_forbid(
    catalog, artists, versions, blocks, per_artist, n
):
    songs = replace(catalog.songs, artist_ids=artists, versions=versions)
    catalog = replace(catalog, songs=songs)
    scorer, query = ItemKnn().fit(catalog), Queries.of_playlists(catalog)[:1]

    expected = []
    for song in rank(scorer, query, SONGS).songs[0][: SONGS - query.cues.nnz]:
        blocked = {(None, songs.ids[song]), (1, songs.ids[song])} & set(blocks)
        held = versions[song] in versions[np.array([*query.cues.indices, *expected], int)]
        capped = artists[song] != NONE and 0 < per_artist == sum(artists[expected] == artists[song])
        if not (blocked or held or capped):
            expected.append(song)

    stored = {(EVERYONE if at is None else ("playlist", at), song) for at, song in blocks}
    stored.add((("listener", 1), 1))
    restrictions = Restrictions(np.sort(songs.ids), {}, {}, stored, set())
    asker = "playlist", catalog.playlists.ids[:1], catalog.playlists.avoid[:1]
    rules = Rules.of(catalog, per_artist=per_artist).restricted(catalog, restrictions)
    rules = rules.for_units(catalog, restrictions, *asker)
    [listed] = rank(scorer, query, n, rules).songs
    assert listed[listed != NONE].tolist() == expected[:n]


@given(catalog=catalogs(), n=st.integers(1, 4))
def test_one_list_is_the_same_without_kernels(catalog, n):
    query, rules = Queries.of_playlists(catalog)[:1], Rules.of(catalog, per_artist=1)
    for scorer in (NoisyBayes().fit(catalog), ItemKnn().fit(catalog)):
        compiled = rank(scorer, query, n, rules)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("jobs.models.kernels._may_interpret", lambda: True)
            np.testing.assert_equal(tuple(rank(scorer, query, n, rules)), tuple(compiled))


@pytest.mark.parametrize(("cues", "most"), [("a", 20), ("abxy", 10), ("awxyz", 4), ("x", 3)])
def test_the_automatic_cap_is_3_in_20_or_the_artists_share_of_the_cues(cues, most):
    own, others = ["a", "b", *(f"a{n}" for n in range(25))], [f"o{n}" for n in range(25)]
    catalog = with_artists(catalog_of({"1": own, "2": own, "3": others}, unused="wxyz"), {1: own})
    rules = Rules.of(catalog, per_artist="auto")
    songs = keys_of(
        catalog, rank(Popularity().fit(catalog), queries_of(catalog, cues), 20, rules).songs[0]
    )
    assert (len(songs), len(set(songs) & set(own))) == (20, most)


class Ordered(Scorer):
    """Lists the songs by number. It has evidence for the first `linked` of them."""

    def __init__(self, linked):
        self.linked = linked

    def top(self, queries, n):
        songs = np.setdiff1d(np.arange(queries.cues.shape[1]), queries.cues.indices)[np.newaxis, :n]
        return Lists(songs.astype(np.int32), 1 / (1.0 + songs), songs < self.linked)

    def score(self, queries, candidates):
        return 1 / (1.0 + candidates)


@pytest.mark.parametrize(
    ("share", "n", "linked", "places"),
    [
        (0.2, 20, 999, [5, 10, 15, 20]),
        (0.2, 7, 999, [5, 7]),
        (0.5, 4, 999, [2, 4]),
        (0.2, 20, 302, [5, 10]),
        (0, 20, 999, []),
    ],
)
def test_a_share_of_a_list_is_by_new_artists_as_far_as_they_have_evidence(share, n, linked, places):
    keys = [f"s{number:03}" for number in range(320)]
    catalog = with_artists(catalog_of({"p": keys}), {1: keys[:300], 2: keys[300:]})
    rules = Rules.of(catalog, new_artists=share)
    [songs] = rank(Ordered(linked), queries_of(catalog, keys[:1]), n, rules).songs
    assert (np.flatnonzero(songs >= 300) + 1).tolist() == places
    assert songs[songs < 300].tolist() == [*range(1, n + 1 - len(places))]


@given(artists=st.lists(st.integers(1, 3), min_size=1, max_size=7))
def test_spreading_parts_an_artists_songs_whenever_any_order_could(artists):
    keys = "abcdefg"[: len(artists)]
    by_artist = {
        a: [key for key, own in zip(keys, artists, strict=True) if own == a] for a in artists
    }
    catalog = with_artists(catalog_of({"p": keys}), by_artist)
    asked = Popularity().fit(catalog), queries_of(catalog, ""), len(keys)
    [plain], [spread] = (rank(*asked, Rules.of(catalog, spread=on)).songs for on in (False, True))

    def repeats(songs):
        return sum(a == b for a, b in pairwise(catalog.songs.artist_ids[[*songs]]))

    assert sorted(spread) == sorted(plain)
    assert (repeats(spread) == 0) == any(repeats(each) == 0 for each in permutations(plain))
    assert repeats(plain) or spread.tolist() == plain.tolist()
