"""Segments: the groups of songs, listeners and playlists whose metrics are reported separately.

Songs and listeners are assigned to segments from the training data alone.
"""

from collections import Counter

import numpy as np

from jobs.models.parts.products import top_products
from warehouse.data.arrays import Booleans, Floats, Integers, Matrix, empty_matrix, row_of_each_cell
from warehouse.data.catalog import Catalog

NEW_SONG_USES = 2  # A song is new if it has at most this many playlist entries or ratings.
HEAD_SHARE = 0.2  # The most popular fraction of the songs in use. The rest are the long tail.
COLD_START_RATINGS = 19  # A cold-start listener knows at most this many songs.
SHORT_PLAYLIST_SONGS = 14  # A short playlist has at most this many songs.
RELATIVE_SHARE = 0.15  # A close relative holds this share of a playlist's songs, and 3 or more.
GREY_AGREEMENT = 0.2  # A listener below this is a grey sheep, or a black sheep if below 0.
_RATINGS_TO_JUDGE_BY = 5
_GENRES = 10


def of_songs(catalog: Catalog) -> dict[str, Booleans]:
    """Return masks of the new (rarely used) songs and the long-tail songs."""
    popularity = catalog.popularity
    head = HEAD_SHARE * np.count_nonzero(popularity)
    return {
        "songs=new": popularity <= NEW_SONG_USES,
        "songs=long_tail": np.arange(len(popularity)) >= head,
    }


def of_song_genres(catalog: Catalog) -> dict[str, Booleans]:
    """Return a mask of the songs in each of the most used genres."""
    largest = np.argsort(-(catalog.genres @ catalog.popularity), kind="stable")[:_GENRES]
    members = catalog.genres[largest].toarray() > 0
    return {f"genre={g}": m for g, m in zip(catalog.genre_names[largest], members, strict=True)}


def of_playlists(catalog: Catalog, playlists: Integers) -> dict[str, Booleans]:
    """Return masks over `playlists` for the short ones and for each of their commonest genres."""
    genres = catalog.playlist_genres[playlists]
    commonest = Counter(sorted(filter(None, genres))).most_common(_GENRES)
    short = {"playlists=short": catalog.sizes[playlists] <= SHORT_PLAYLIST_SONGS}
    return short | {f"genre={genre}": genres == genre for genre, _ in commonest}


def of_relatives(playlists: Matrix, training: Catalog) -> dict[str, Booleans]:
    """Return masks of the test playlists that have a close relative in training, and the others."""
    nobody = empty_matrix((playlists.shape[0], len(training.playlists)))
    shared = top_products(playlists, training.postings, 1, nobody, binary=True)[1][:, 0]
    has_one = shared >= (RELATIVE_SHARE * np.diff(playlists.indptr)).clip(3)
    return {"playlists=close_relative": has_one, "playlists=no_close_relative": ~has_one}


def of_listeners(catalog: Catalog, ratings: Floats) -> dict[str, Booleans]:
    """Return masks of the cold-start, grey-sheep and black-sheep listeners.

    Sheep are defined by agreement, which is Pearson's r between a listener's ratings and the other
    listeners' mean ratings of the same songs. `ratings` has a rating, or a liking, for each entry.
    """
    is_shared = catalog.support[catalog.entries.indices] > 1
    listeners = row_of_each_cell(catalog.entries)[is_shared]
    songs, values = catalog.entries.indices[is_shared], ratings[is_shared]
    others = (np.bincount(songs, values)[songs] - values) / (catalog.support[songs] - 1)
    n, x, y, xx, yy, xy = (
        np.bincount(listeners, terms, len(catalog.units))
        for terms in (None, values, others, values**2, others**2, values * others)
    )
    spread = np.sqrt(((n * xx - x * x) * (n * yy - y * y)).clip(0))
    agreement = (n * xy - x * y) / np.where(spread > 1e-6, spread, np.inf)
    judged = n >= _RATINGS_TO_JUDGE_BY
    return {
        "listeners=cold_start": catalog.sizes <= COLD_START_RATINGS,
        "listeners=grey_sheep": judged & (agreement >= 0) & (agreement < GREY_AGREEMENT),
        "listeners=black_sheep": judged & (agreement < 0),
    }
