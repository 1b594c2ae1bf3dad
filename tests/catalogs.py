"""Small catalogues in memory, written out or drawn by Hypothesis."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from jobs.models.base import Queries
from warehouse.data import DAY, MONDAY, WEEK
from warehouse.data.arrays import NONE, binary_matrix
from warehouse.data.catalog import Catalog, Credits, Songs, Units
from warehouse.data.listening import Heard, Listening
from warehouse.data.ratings import Rated, Ratings
from warehouse.data.sequences import Sequences
from warehouse.data.timeline import Timeline

NOW = MONDAY + 2900 * WEEK - 1  # The last second of a week.


def catalog_of(playlists, genres=None, unused=()):
    """From {playlist key: song keys} and {genre: song keys}. A string is a list of its letters."""
    genres = dict(sorted((genres or {}).items()))
    playlists = dict(sorted(playlists.items()))
    keys = sorted({*unused}.union(*playlists.values(), *genres.values()))
    numbers = np.arange(len(keys))
    songs = Songs(*_identities(keys), numbers, np.full(len(keys), NONE), numbers)
    return Catalog(
        Units.bare(*_identities(playlists)),
        songs,
        _matrix(playlists.values(), keys),
        _matrix([()] * len(playlists), keys),
        np.array(list(genres), object),
        _matrix(genres.values(), keys),
    ).renumbered()


def with_artists(catalog, artists):
    """From {artist id: song keys}."""
    by_key = {key: artist for artist, keys in artists.items() for key in keys}
    ids = np.array([by_key.get(key, NONE) for key in catalog.songs.keys])
    return replace(catalog, songs=replace(catalog.songs, artist_ids=ids))


def with_names(catalog, names):
    """From {playlist key: name}."""
    names = np.array([names.get(key, "") for key in catalog.playlists.keys], object)
    return replace(catalog, units=replace(catalog.playlists, names=names))


def with_order(catalog, playlists):
    """From {playlist key: song keys, in order}."""
    return replace(catalog, order=order_of(catalog, *map(playlists.get, catalog.playlists.keys)))


def order_of(catalog, *sequences):
    number = {key: at for at, key in enumerate(catalog.songs.keys)}
    songs = np.array([number[key] for keys in sequences for key in keys], int)
    return Sequences.of(np.array([*map(len, sequences)]), songs)


def rich_catalog(seed, playlists=30, songs=40, length=8, unused=3):
    """With order, repeats, guests, years, albums, genres and names, each missing here and there."""
    random, keys = np.random.default_rng(seed), [f"s{n}" for n in range(songs + unused)]
    drawn = {
        f"p{n}": [keys[at] for at in random.integers(0, songs, random.integers(n > 0, length + 1))]
        for n in range(playlists)
    }
    catalog = catalog_of(drawn, {"odd": keys[1::2], "third": keys[::3]}, keys)
    names = ["", "rain", "late rain", "rainy jazz", "ada", "jazz of the night"]
    catalog = with_names(with_order(catalog, drawn), {key: random.choice(names) for key in drawn})
    years = random.choice([np.nan, 1971, 1985, 2018, 2019], len(keys))
    details = replace(catalog.songs, years=years, albums=random.integers(NONE, 9, len(keys)))
    artists = np.array(["ada", "bea", "cleo", "dov", "eli"], object)
    credited = np.nonzero(random.random((len(keys), len(artists))) < 0.25)
    credits = Credits(details.ids[credited[0]], credited[1], artists, artists)
    return replace(catalog, songs=details, credits=credits)


def with_dates(catalog, seed, days=150):
    """Give most entries a random day. Several are of the last one, which is then the present."""
    random, (rows, songs) = np.random.default_rng(seed), catalog.holdings.nonzero()
    ages = np.where(random.random(len(rows)) < 0.1, np.nan, random.integers(0, days, len(rows)))
    ages[:3] = 0
    return replace(catalog, timeline=Timeline.of(len(catalog.units), rows, songs, NOW - ages * DAY))


def days_ago(days, listens=1):
    """What `listening_of` takes for dated plays."""
    return {"listens": float(listens), "times": NOW - days * DAY}


def ratings_of(listeners, genres=None, unused=(), scale=(1, 5)):
    """From {listener key: {song key: rating}}. A rating's time is its place in the input."""
    catalog = catalog_of(listeners, genres, unused)
    row, column = (list(keyed.keys).index for keyed in (catalog.playlists, catalog.songs))
    cells = [(row(who), column(s), r) for who, rated in listeners.items() for s, r in rated.items()]
    rated = Rated(*map(np.array, zip(*cells, strict=True)), np.arange(len(cells)) * 1.0)
    return Ratings.of(catalog, rated, np.tile(scale, (len(listeners), 1)) * 1.0)


def listening_of(listeners, playlists=None, artists=None, unused=(), scale=(1, 5)):
    """From {listener key: {song key: listens, or a dict of the fields of `Heard`}}."""
    keys = {*unused}.union(*listeners.values(), *(playlists or {}).values())
    catalog, others = (
        with_artists(catalog_of(rows, unused=keys), artists or {})
        for rows in (listeners, playlists or {})
    )
    row, column = (list(keyed.keys).index for keyed in (catalog.playlists, catalog.songs))
    blank = {"listens": 0.0, "skips": 0.0, "liked": False, "saved": False}
    blank |= {"ratings": np.nan, "times": np.nan}
    cells = [
        (
            row(who),
            column(song),
            *(blank | (done if type(done) is dict else {"listens": done})).values(),
        )
        for who, songs in listeners.items()
        for song, done in songs.items()
    ]
    heard = Heard(*map(np.array, zip(*cells, strict=True)))
    return Listening.of(catalog, heard, np.tile(scale, (len(listeners), 1)) * 1.0, others)


def camp_plays(seed, listeners=90, songs=90, each=12):
    """Synthetic counts of plays. Listener n plays only songs whose number is n's modulo 3."""
    random = np.random.default_rng(seed)
    return {
        f"l{who}": {
            f"s{song}": int(random.integers(1, 30))
            for song in random.choice(np.arange(who % 3, songs, 3), each, replace=False)
        }
        for who in range(listeners)
    }


def random_ratings(seed, listeners=60, songs=50, each=25):
    """Two camps, of which one likes the odd songs and the other the even ones."""
    random = np.random.default_rng(seed)
    drawn = {
        f"l{who}": {
            f"s{song}": int(random.integers(1, 3) + 3 * ((who + song) % 2))
            for song in random.choice(songs, each, replace=False)
        }
        for who in range(listeners)
    }
    return ratings_of(drawn, {"odd": [f"s{song}" for song in range(1, songs, 2)]})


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
    catalog = catalog_of(drawn, {"odd": keys[1::2], "third": keys[::3]})
    return with_artists(catalog, {artist: keys[artist::20] for artist in range(15)})


song_sets = st.sets(st.sampled_from("abcdefghij"))


@st.composite
def catalogs(draw):
    """With empty playlists, near_duplicates, unused songs and overlapping genres."""
    playlists = [draw(song_sets.filter(bool)), *draw(st.lists(song_sets, max_size=8))]
    genres = draw(st.dictionaries(st.sampled_from("wxyz"), song_sets))
    catalog = catalog_of(
        {f"p{n}": songs for n, songs in enumerate(playlists)}, genres, "abcdefghij"
    )
    names = st.sampled_from(["", "rain", "jazz", "rain jazz", "late jazz"])
    catalog = with_names(catalog, {key: draw(names) for key in catalog.playlists.keys})
    return with_artists(catalog, draw(st.dictionaries(st.integers(1, 3), song_sets)))


@st.composite
def ratings(draw):
    """With listeners who rate nothing or all alike, and songs that nobody rates."""
    rated = st.dictionaries(st.sampled_from("abcdef"), st.integers(1, 5))
    listeners = [draw(rated.filter(bool)), *draw(st.lists(rated, max_size=7))]
    genres = draw(st.dictionaries(st.sampled_from("xyz"), song_sets))
    return ratings_of({f"l{n}": each for n, each in enumerate(listeners)}, genres, "abcdefg")


def _identities(keys):
    keys = np.array(list(keys), object)
    return np.arange(1, len(keys) + 1), np.full(len(keys), "default", object), keys


def _matrix(groups, keys):
    number = {key: at for at, key in enumerate(keys)}
    cells = np.array([(row, number[key]) for row, held in enumerate(groups) for key in held], int)
    return binary_matrix(*cells.reshape(-1, 2).T, (len(groups), len(keys)))
