"""All that is known of listeners, in memory: plays, skips, likes, ratings and their own playlists.

These add up to one taste per listener. For each song that a listener knows:

    played   = (listens / the listener's mean)^¼ · recency / the listener's mean recency
    recency  = 0.25 + 0.75 · 2^(−days before the listener's latest song / 180)
    liking   = played · listens / (listens + skips / 2)
    skipping = (skips − 2 · listens − 1) / 3, kept between 0 and 1

A song in one of the listener's playlists has a liking of at least 1, and a liked song gets 0.5 on
top of that. A rating overrules all else. Below the middle of the scale it is a dislike, with a
liking of 0. From the middle up, the liking is 0.25 + the rating's place on the scale, squared.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from warehouse.data import DAY, HOUR, MONDAY, WEEK
from warehouse.data.arrays import Booleans, Floats, Integers, Matrix, binary_matrix, empty_matrix
from warehouse.data.catalog import Catalog, Units, if_dated
from warehouse.data.ratings import Rated, Ratings
from warehouse.data.timeline import Timeline

LIKE_FROM = 0.625  # A rating this far up its scale is a like: from 1 to 5, what rounds to 4 or 5.
_DAMPING = 0.25
_HALF_LIFE, _LEAST_RECENCY, _UNDATED = 180 * DAY, 0.25, 0.5
_LIKE_BONUS, _RATING_BONUS, _MIDDLE = 0.5, 0.25, 0.5


class Heard(NamedTuple):
    """What listeners did with songs, as parallel arrays.

    A pair of a listener and a song may have several rows, such as one for each week. `summed` joins
    them, and the other methods expect that.

    listens  How often the song was played and not skipped.
    skips    How often it was skipped.
    liked    Whether the listener has marked it as liked.
    saved    Whether it is in a playlist or library that the listener owns, or they have saved it.
    ratings  The rating, or NaN.
    times    The mean time of its plays, or else that of its rating, in seconds since 1970, or NaN.
    """

    listeners: Integers
    songs: Integers
    listens: Floats
    skips: Floats
    liked: Booleans
    saved: Booleans
    ratings: Floats
    times: Floats

    @classmethod
    def once(cls, listeners: Integers, songs: Integers) -> Self:
        """Return one undated listen for each pair."""
        ones, no = np.ones(len(songs), np.float32), np.zeros(len(songs), bool)
        unknown = np.full(len(songs), np.nan)
        return cls(listeners, songs, ones, 0 * ones, no, no, unknown, unknown)

    def take(self, which: Booleans | Integers) -> "Heard":
        return Heard._make(array[which] for array in self)

    def moved(self, old: Catalog, new: Catalog) -> "Heard":
        """Return the same, with song numbers converted from `old` to `new`."""
        numbers = new.songs.numbers_of(old.songs.ids).astype(np.int32)
        return self._replace(songs=numbers[self.songs])

    def sorted(self) -> "Heard":
        """Return the rows in the order of listeners, and then of songs."""
        pairs = self.listeners.astype(np.int64) << 32 | self.songs
        return self.take(np.argsort(pairs, kind="stable"))

    @property
    def pairs(self) -> Integers:
        """For each of these sorted rows, the number of its pair in `summed`."""
        is_new = (np.diff(self.listeners, prepend=-1) != 0) | (np.diff(self.songs, prepend=-1) != 0)
        pairs: Integers = is_new.cumsum() - 1
        return pairs

    def summed(self) -> "Heard":
        """Return one row for each pair, from sorted rows."""
        firsts = np.flatnonzero(np.diff(self.pairs, prepend=-1))
        if len(firsts) == len(self.songs):
            return self
        listeners, songs, listens, skips, liked, saved, ratings, times = self
        weights = (listens + skips).clip(1) * (np.isnan(ratings) & ~np.isnan(times)).astype(float)
        played = np.add.reduceat(weights * np.nan_to_num(times), firsts)
        weights = np.add.reduceat(weights, firsts)
        return Heard(
            listeners[firsts],
            songs[firsts],
            np.add.reduceat(listens, firsts),
            np.add.reduceat(skips, firsts),
            np.logical_or.reduceat(liked, firsts),
            np.logical_or.reduceat(saved, firsts),
            np.fmax.reduceat(ratings, firsts),
            np.where(weights > 0, played / weights.clip(1), np.fmax.reduceat(times, firsts)),
        )

    def timeline(self, scales: Floats) -> Timeline:
        """Return the dated listens, from sorted rows. Songs without any liking are left out."""
        kept = (self.listens > 0) & ~np.isnan(self.times)
        if kept.any():
            kept &= self.summed().liking(scales)[self.pairs] > 0
        listeners, songs, listens, *_, times = self.take(kept)
        return Timeline.of(len(scales), listeners, songs, times, listens)

    def idle_days(self) -> Floats:
        """Return for each pair, from sorted rows, the days for which it has surely not been played.

        They count back from the listener's latest play, and skips are plays. A row of several plays
        has only their mean time, so the last of them is taken to be at the end of that week.
        """
        plays = self.listens + self.skips
        times = np.where(plays > 0, self.times, np.nan)
        latest = np.full(self.listeners.max(initial=0) + 1, np.nan)
        np.fmax.at(latest, self.listeners, times)
        ends = np.where(plays > 1, times - (times - MONDAY) % WEEK + WEEK, times)
        idle, pairs = (latest[self.listeners] - ends).clip(0) / DAY, self.pairs
        least = np.full(pairs.max(initial=-1) + 1, np.nan)
        np.fmin.at(least, pairs, idle)
        return np.nan_to_num(least).astype(np.float32)

    @property
    def rated(self) -> Rated:
        given = ~np.isnan(self.ratings)
        return Rated(self.listeners, self.songs, self.ratings, self.times).take(given)

    @property
    def skipping(self) -> Floats:
        """How firmly the listener skips each song, from 0 to 1. A single skip means nothing."""
        is_chosen = self.liked | self.saved | ~np.isnan(self.ratings)
        firmness: Floats = ((self.skips - 2 * self.listens - 1) / 3).clip(0, 1) * ~is_chosen
        return firmness

    def liking(self, scales: Floats) -> Floats:
        """Return how much the listener likes each song. `scales` has a row for each listener."""
        _, _, listens, skips, liked, saved, ratings, _ = self
        played = self._relative(listens) ** _DAMPING * self._relative(self._recency(len(scales)))
        liking = played * listens / (listens + skips / 2).clip(1) * (self.skipping == 0)
        liking = np.maximum(liking, liked | saved) + _LIKE_BONUS * liked
        rated = np.where(self.disliked(scales), 0, _RATING_BONUS + self._places(scales) ** 2)
        return np.asarray(np.where(np.isnan(ratings), liking, rated), np.float32)

    def disliked(self, scales: Floats) -> Booleans:
        """Return which songs are rated below the middle of the listener's scale."""
        return self._places(scales) < _MIDDLE

    def enjoyed(self, scales: Floats, like: float | None = None) -> Booleans:
        """Return which songs a list should offer. `like` is the lowest rating that counts."""
        low, high = scales[self.listeners].T
        is_rated_up = self.ratings >= (low + LIKE_FROM * (high - low) if like is None else like)
        is_wanted = self.liked | self.saved | ((self.listens > 0) & (self.skipping == 0))
        return np.where(np.isnan(self.ratings), is_wanted, is_rated_up)

    def _places(self, scales: Floats) -> Floats:
        """Return each rating's place on its scale, from 0 to 1. A scale's only value is its top."""
        low, high = scales[self.listeners].T
        places = np.ones(len(low))
        np.divide(self.ratings - low, high - low, out=places, where=high > low)
        return places

    def _recency(self, listeners: int) -> Floats:
        times, latest = np.where(self.listens, self.times, np.nan), np.full(listeners, np.nan)
        np.fmax.at(latest, self.listeners, times)
        fresh = np.nan_to_num(np.exp2((times - latest[self.listeners]) / _HALF_LIFE), nan=_UNDATED)
        recency: Floats = _LEAST_RECENCY + (1 - _LEAST_RECENCY) * fresh
        return recency

    def _relative(self, values: Floats) -> Floats:
        """Divide by the listener's mean over the songs that they have listened to."""
        counts = self.listens > 0
        sums, songs = (np.bincount(self.listeners, each) for each in (values * counts, counts))
        relative: Floats = values / np.where(sums > 0, sums / songs.clip(1), 1)[self.listeners]
        return relative


@dataclass(frozen=True)
class Listening:
    """What a listener model learns from.

    catalog    Has a playlist for each listener, with every song that the listener knows: played,
               skipped, liked, saved or rated. A song's popularity is its number of listeners.
    heard      What they did, in the order of the stored cells of `catalog.entries`.
    scales     An array of listeners × 2, with the lowest and highest rating that each can give.
    playlists  The playlists that no listener owns. Its songs are numbered by its own popularity.
    periods    The rows that `heard` is the sum of. Recent plays have a row for each week.
    sessions   The songs that each listener played within one hour have the same time in this.
    cut        If the plays were summed apart at a time that is no week's start, that time.

    The catalogue's `timeline` has the dated listens.
    """

    catalog: Catalog
    heard: Heard
    scales: Floats
    playlists: Catalog
    periods: Heard
    sessions: Timeline | None = None
    cut: float | None = None

    @classmethod
    def of(
        cls,
        catalog: Catalog,
        periods: Heard,
        scales: Floats,
        playlists: Catalog,
        sessions: Timeline | None = None,
    ) -> Self:
        """Build from what the listeners in `catalog` did with its songs, which are renumbered."""
        shape = len(catalog.units), len(catalog.songs)
        entries = binary_matrix(periods.listeners, periods.songs, shape)
        held = replace(catalog, entries=entries, libraries=empty_matrix(shape))
        renumbered = replace(held, order=None, timeline=None).renumbered()
        periods = periods.moved(catalog, renumbered).sorted()
        renumbered = replace(renumbered, timeline=if_dated(periods.timeline(scales)))
        sessions = sessions and sessions.renumbered(renumbered.song_numbers(catalog.songs.ids))
        return cls(renumbered, periods.summed(), scales, playlists, periods, if_dated(sessions))

    @classmethod
    def of_ratings(cls, ratings: Ratings, playlists: Catalog) -> Self:
        listeners, songs, values, times = ratings.rated
        heard = Heard.once(listeners, songs)
        heard = heard._replace(listens=heard.skips, ratings=values, times=times)
        return cls(ratings.catalog, heard, ratings.scales, playlists, heard)

    def __len__(self) -> int:
        return len(self.heard.songs)

    @property
    def listeners(self) -> Units:
        return self.catalog.units

    @cached_property
    def ratings(self) -> Ratings:
        """The ratings alone, with the songs numbered by how often they were rated."""
        return Ratings.of(self.catalog, self.heard.rated, self.scales)

    @cached_property
    def liking(self) -> Matrix:
        """A matrix of listeners × songs: how much each likes a song. A usual song has about 1."""
        return self._matrix(self.heard.liking(self.scales))

    @cached_property
    def skipping(self) -> Matrix:
        """A matrix of listeners × songs, with the songs that each keeps skipping."""
        return self._matrix(self.heard.skipping)

    @cached_property
    def disliked(self) -> Matrix:
        """A binary matrix of listeners × songs, with those that each has rated low."""
        return self._matrix(self.heard.disliked(self.scales))

    @cached_property
    def idle(self) -> Matrix:
        """A matrix of listeners × songs, with the days since each last played a song, if any."""
        return self._matrix(self.periods.idle_days())

    def take(self, which: Booleans) -> Self:
        """Return a copy with only these pairs, and no sessions. Listeners keep their numbers."""
        periods = self.periods.take(which[self.periods.pairs])
        return self.of(self.catalog, periods, self.scales, self.playlists)

    def before(self, cut: float) -> Self:
        """Return all as it was at this time, which is the start of a week or else `self.cut`.

        What has no date may be newer, and is left out. Only undated ratings stay, because the
        models of ratings could not be fitted without any.
        """
        periods, sessions = self.periods, self.sessions
        is_past = (periods.times < cut) | (np.isnan(periods.times) & ~np.isnan(periods.ratings))
        sessions = sessions and sessions.where(sessions.times + HOUR <= cut)
        catalog, playlists = self.catalog.extrapolated(0), self.playlists.before(cut)
        past = self.of(catalog, periods.take(is_past), self.scales, playlists, sessions)
        return replace(past, catalog=past.catalog.extrapolated(self.catalog.unsampled_ratio))

    def of_source(self, source: str) -> Self:
        """Return a copy with only this source's listeners."""
        theirs = np.flatnonzero(self.listeners.sources == source)
        periods = self.periods.take(np.isin(self.periods.listeners, theirs))
        periods = periods._replace(listeners=np.searchsorted(theirs, periods.listeners))
        catalog = replace(self.catalog.extrapolated(0), units=self.listeners.take(theirs))
        sessions = self.sessions and self.sessions[theirs]
        own = self.of(catalog, periods, self.scales[theirs], self.playlists, sessions)
        return replace(own, cut=self.cut)

    def with_listeners(self, keys: Sequence[str], heard: Heard) -> Self:
        """Return a copy with placeholder listeners appended. `heard` numbers them from 0."""
        catalog = replace(self.catalog, units=self.listeners.with_placeholders(keys))
        theirs = heard._replace(listeners=heard.listeners + len(self.listeners))
        scales = np.vstack([self.scales, np.tile(self.scales[0], (len(keys), 1))])
        both = Heard._make(map(np.append, self.periods, theirs))
        sessions = self.sessions and self.sessions.padded(len(keys))
        return self.of(catalog, both, scales, self.playlists, sessions)

    def fingerprint(self) -> str:
        """Return a short hash of who knows which song, and of how much they like it."""
        digest = hashlib.sha256(self.catalog.fingerprint().encode())
        for values in (self.heard.listens, self.heard.skips, self.heard.liked, self.heard.saved):
            digest.update(values.astype("<f4").tobytes())
        return digest.hexdigest()[:8]

    def _matrix(self, values: Floats | Booleans) -> Matrix:
        entries = self.catalog.entries
        cells = values.astype(np.float32), entries.indices.copy(), entries.indptr.copy()
        matrix = csr_array(cells, shape=entries.shape)
        matrix.eliminate_zeros()
        return matrix
