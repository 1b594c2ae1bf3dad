"""The kinds of song, listener and playlist that are measured apart. Training alone decides."""

from collections import Counter

import numpy as np

from warehouse.catalog import Booleans, Catalog, Integers
from warehouse.ratings import Ratings

NEW_SONG_USES = 2  # At most.
HEAD_SHARE = 0.2  # Of the songs in use. The rest are the long tail.
COLD_START_RATINGS = 19  # At most.
SHORT_PLAYLIST_SONGS = 14  # At most.
GREY_AGREEMENT = 0.2  # Below it a listener is a grey sheep, and below 0 a black one.
_RATINGS_TO_JUDGE_BY = 5
_GENRES = 10


def of_songs(catalog: Catalog) -> dict[str, Booleans]:
    popularity = catalog.popularity
    head = HEAD_SHARE * np.count_nonzero(popularity)
    return {
        "songs=new": popularity <= NEW_SONG_USES,
        "songs=long_tail": np.arange(len(popularity)) >= head,
    }


def of_song_genres(catalog: Catalog) -> dict[str, Booleans]:
    largest = np.argsort(-(catalog.genres @ catalog.popularity), kind="stable")[:_GENRES]
    members = catalog.genres[largest].toarray() > 0
    return {f"genre={g}": m for g, m in zip(catalog.genre_names[largest], members, strict=True)}


def of_playlists(catalog: Catalog, playlists: Integers) -> dict[str, Booleans]:
    genres = catalog.playlist_genres[playlists]
    commonest = Counter(sorted(filter(None, genres))).most_common(_GENRES)
    short = {"playlists=short": catalog.sizes[playlists] <= SHORT_PLAYLIST_SONGS}
    return short | {f"genre={genre}": genres == genre for genre, _ in commonest}


def of_listeners(ratings: Ratings) -> dict[str, Booleans]:
    """Agreement is Pearson's r between a listener's ratings and others' means for those songs."""
    listeners, songs, values, _ = ratings.rated.take(
        ratings.catalog.popularity[ratings.rated.songs] > 1
    )
    others = (np.bincount(songs, values)[songs] - values) / (ratings.catalog.popularity[songs] - 1)
    n, x, y, xx, yy, xy = (
        np.bincount(listeners, terms, len(ratings.listeners))
        for terms in (None, values, others, values**2, others**2, values * others)
    )
    spread = np.sqrt(((n * xx - x * x) * (n * yy - y * y)).clip(0))
    agreement = (n * xy - x * y) / np.where(spread > 1e-6, spread, np.inf)
    judged = n >= _RATINGS_TO_JUDGE_BY
    return {
        "listeners=cold_start": ratings.catalog.sizes <= COLD_START_RATINGS,
        "listeners=grey_sheep": judged & (agreement >= 0) & (agreement < GREY_AGREEMENT),
        "listeners=black_sheep": judged & (agreement < 0),
    }
