"""Small catalogues in memory, written out or drawn by Hypothesis."""

import numpy as np
from hypothesis import strategies as st

from jobs.models.base import Queries
from warehouse.catalog import NONE, Catalog, Keyed, Songs, binary_matrix


def catalog_of(playlists, genres=None, unused=()):
    """From {playlist key: song keys} and {genre: song keys}. A string is a list of its letters."""
    genres = dict(sorted((genres or {}).items()))
    playlists = dict(sorted(playlists.items()))
    keys = sorted({*unused}.union(*playlists.values(), *genres.values()))
    numbers = np.arange(len(keys))
    songs = Songs(*_identities(keys), numbers, np.full(len(keys), NONE), numbers)
    return Catalog(
        Keyed(*_identities(playlists)),
        songs,
        _matrix(playlists.values(), keys),
        _matrix([()] * len(playlists), keys),
        np.array(list(genres), object),
        _matrix(genres.values(), keys),
    ).renumbered()


def queries_of(catalog, *cue_sets):
    return Queries.of_cues(_matrix(cue_sets, catalog.songs.keys))


def keys_of(catalog, songs):
    return [catalog.songs.keys[song] for song in songs if song != NONE]


def random_catalog(seed, playlists=60, songs=80, length=14):
    """Long-tailed, with enough overlap for every model to have something to say."""
    random = np.random.default_rng(seed)
    appeal = 1 / np.arange(3, songs + 3)
    keys = [f"s{number}" for number in random.permutation(songs)]
    drawn = {
        f"p{number}": random.choice(keys, length, replace=False, p=appeal / appeal.sum()).tolist()
        for number in range(playlists)
    }
    return catalog_of(drawn, {"odd": keys[1::2], "third": keys[::3]})


song_sets = st.sets(st.sampled_from("abcdefghij"))


@st.composite
def catalogs(draw):
    """With empty playlists, twins, unused songs and overlapping genres."""
    playlists = [draw(song_sets.filter(bool)), *draw(st.lists(song_sets, max_size=8))]
    genres = draw(st.dictionaries(st.sampled_from("wxyz"), song_sets))
    return catalog_of({f"p{n}": songs for n, songs in enumerate(playlists)}, genres, "abcdefghij")


def _identities(keys):
    keys = np.array(list(keys), object)
    return np.arange(1, len(keys) + 1), np.full(len(keys), "default", object), keys


def _matrix(groups, keys):
    number = {key: at for at, key in enumerate(keys)}
    cells = np.array([(row, number[key]) for row, held in enumerate(groups) for key in held], int)
    return binary_matrix(*cells.reshape(-1, 2).T, (len(groups), len(keys)))
