"""Cut the data in time, into what was known and the songs that playlists or listeners took up next.

The evaluation tests at such a cut, and a model that learns its weights trains at earlier ones. Cuts
fall on Mondays, so that a night's test and its weights stay the same for a week.
"""

from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from jobs.models.parts.renumbering import renumbered_columns
from warehouse.data import DAY, MONDAY, WEEK
from warehouse.data.arrays import Booleans, Matrix, binary_matrix
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Heard, Listening
from warehouse.data.timeline import Fading, Timeline

Data = TypeVar("Data", Catalog, Listening)

WINDOW = 28 * DAY  # The time after a cut that holds its answers.
_LEAST_PAST = WEEK
_MOST_LEARNING_CUTS = 4


class Cut(NamedTuple, Generic[Data]):
    """The data as it was at some time, and what came next, in the numbers of `past`.

    `gained` is a matrix of units × songs. It has only songs that someone already had at the cut:
    any other is in the catalogue only because it is taken up later, which would give it away.
    """

    past: Data
    gained: Matrix


def is_tended(catalog: Catalog) -> bool:
    """Return whether any playlist or listener has gone on for more than a week."""
    if not catalog.timeline:
        return False
    ages = Fading(catalog.timeline, len(catalog.songs)).first_ages
    return bool(ages.max() * DAY >= _LEAST_PAST)


def latest_cut(timeline: Timeline) -> float:
    """Return the last Monday that a whole window follows."""
    return _monday_before(timeline.end + DAY) - WINDOW


def learning_cuts(timeline: Timeline) -> Iterator[float]:
    """Yield the times to learn at, the latest first. Its window may lack the last few days."""
    latest, first = _monday_before(timeline.end) + WEEK - WINDOW, timeline.times.min()
    cuts = (latest - earlier * WINDOW for earlier in range(_MOST_LEARNING_CUTS))
    return (cut for cut in cuts if cut >= first + _LEAST_PAST)


def cut_playlists(catalog: Catalog, cut: float, window: float = WINDOW) -> Cut[Catalog]:
    """A playlist that is empty at the cut has gained nothing, as there is nothing to go by."""
    past = catalog.before(cut)
    return Cut(past, _new_and_known(added_after(catalog, past, cut, window), past, past.is_used))


def added_after(catalog: Catalog, past: Catalog, cut: float, window: float) -> Matrix:
    """Return playlists × songs, with what was added within the window, in the numbers of `past`."""
    assert catalog.timeline is not None
    times = catalog.timeline.times
    later = catalog.timeline.where((times >= cut) & (times < cut + window))
    added = binary_matrix(later.rows, later.songs, catalog.entries.shape)
    return renumbered_columns(added, past.song_numbers(catalog.songs.ids))


def cut_listening(listening: Listening, cut: float, window: float = WINDOW) -> Cut[Listening]:
    """A listener gains a song by enjoying it."""
    past = listening.before(cut)
    later = heard_after(listening, past, cut, window)
    later = later.take(later.enjoyed(listening.scales))
    added = binary_matrix(later.listeners, later.songs, past.catalog.entries.shape)
    return Cut(past, _new_and_known(added, past.catalog, known_songs(past)))


def heard_after(listening: Listening, past: Listening, cut: float, window: float) -> Heard:
    """Return what listeners did within the window, in the song numbers of `past`."""
    times = listening.periods.times
    later = listening.periods.take((times >= cut) & (times < cut + window)).summed()
    return later.moved(listening.catalog, past.catalog)


def known_songs(listening: Listening) -> Booleans:
    """Return which of the catalogue's songs any listener or playlist has."""
    catalog, playlists = listening.catalog, listening.playlists
    return catalog.is_used | np.isin(catalog.songs.ids, playlists.songs.ids[playlists.is_used])


def _new_and_known(added: Matrix, past: Catalog, is_known: Booleans) -> Matrix:
    has_songs = np.diff(past.holdings.indptr) > 0
    rows, songs = (added > past.holdings).nonzero()
    kept = is_known[songs] & has_songs[rows]
    return binary_matrix(rows[kept], songs[kept], added.shape)


def _monday_before(time: float) -> float:
    return time - (time - MONDAY) % WEEK
