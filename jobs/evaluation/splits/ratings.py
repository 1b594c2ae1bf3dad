"""Divide ratings into training data and test data."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from jobs.evaluation.listener_lists import draw_pairs
from jobs.evaluation.prediction import RatingSplit
from jobs.evaluation.splits.draws import draw
from jobs.evaluation.splits.one_plus_random import OnePlusRandom
from jobs.evaluation.splits.protocols import Protocol
from warehouse.data.catalog import Integers, Keyed
from warehouse.data.ratings import Rated, Ratings


def split_ratings(
    ratings: Ratings, protocol: Protocol, like: float | None, sample: int
) -> Iterator[RatingSplit]:
    """Yield each fold that has both training ratings and test ratings."""
    rated = ratings.rated
    for withheld in protocol.tests(partial(draw_pairs, ratings.catalog), rated.times):
        if protocol.name == "one_plus_random":
            withheld &= rated.ratings == ratings.scales[rated.listeners, 1]
        # A rating without a time may be newer than the cut, so keep it out of training.
        seen = ~withheld & ~np.isnan(rated.times) if protocol.name == "time" else ~withheld
        if not (withheld.any() and seen.any()):
            continue
        training = ratings.take(seen)
        test = rated.take(withheld).moved(ratings.catalog, training.catalog)
        if protocol.name == "one_plus_random":
            yield OnePlusRandom(
                training, test, like, sample, int(draw(protocol.seed, ["rivals"])[0])
            )
        else:
            yield RatingSplit(training, test, like, sample)


def withhold(
    ratings: Ratings, given: Sequence[tuple[str, str, float]], like: float | None, sample: int
) -> RatingSplit:
    """Return a split that tests the given (listener key, song key, rating) triples.

    The ratings need not be stored, and those that are stored are removed from training. Unknown
    listeners and songs are tested like the rest.
    """
    latest = {(listener, song): value for listener, song, value in given}
    listener_keys, song_keys = zip(*latest, strict=True)
    ratings = ratings.with_placeholders(
        sorted(set(listener_keys) - set(ratings.listeners.keys)),
        sorted(set(song_keys) - set(ratings.catalog.songs.keys)),
    )
    listeners = _numbers(listener_keys, ratings.listeners, ratings.catalog.sizes)
    songs = _numbers(song_keys, ratings.catalog.songs, ratings.catalog.popularity)
    test = Rated(listeners, songs, np.array([*latest.values()]), np.full(len(songs), np.nan))

    width = len(ratings.catalog.songs)
    stored = ratings.rated.listeners.astype(np.int64) * width + ratings.rated.songs
    training = ratings.take(~np.isin(stored, listeners * width + songs))
    return RatingSplit(training, test.moved(ratings.catalog, training.catalog), like, sample)


def _numbers(keys: Sequence[str], known: Keyed, uses: Integers) -> Integers:
    """Return each key's number. If several sources share a key, pick the one with most ratings."""
    order = np.argsort(uses, kind="stable")
    number = dict(zip(known.keys[order], order.tolist(), strict=True))
    return np.array([number[key] for key in keys], np.int64)
