"""The default model for listeners: `blend`'s two stages, on each listener's whole taste.

It has `blend`'s signals, for which listeners count as playlists, and those of this package. For a
listener with dated plays, the weights are those that best found what listeners took up after
earlier cuts. For any other, they are those that best find songs withheld from such listeners.
"""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import ClassVar

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from jobs.models.base import ListenerModel, Queries, Scorer
from jobs.models.blend import training
from jobs.models.blend.learner import Examples
from jobs.models.blend.weighing import Shipped, weigh
from jobs.models.parts.cuts import cut_listening
from jobs.models.parts.renumbering import numbered_as, renumbered_columns, renumbered_queries
from jobs.models.taste.crowd import Crowd
from jobs.models.taste.shortlist import TasteScorer, TasteShortlister
from warehouse.data.arrays import Integers, Matrix, binary_matrix
from warehouse.data.listening import Listening

MIN_SONGS, MIN_LISTENERS = 5, 50  # Learning takes so many listeners who enjoyed so many songs.
_MOST_LISTENERS, _WITHHELD_SHARE = 4000, 0.1
# The likeliest songs are hits by artists whom the listener barely plays. This much more weight on
# their current artists costs 1% of NDCG, and makes a list recognisably theirs.
_LOYALTY = 0.1


class Taste(ListenerModel):
    learn: bool = Field(default=True, description="Whether to learn weights, or use shipped ones")
    shortlist: int = Field(default=15, ge=1, le=500, description="How many songs a signal suggests")

    # These are rounded from fits on the benchmarks' validation data, and at their earlier cuts. The
    # dated ones were fitted on listeners both together and alone with a catalogue of playlists.
    shipped: ClassVar[Shipped] = {
        "cues": {
            "playlists": 0.15,
            "many_playlists": 0.15,
            "style": 0.6,
            "playlists_in_style": 0.1,
            "same_artist": 0.4,
            "artists_hit": 0.2,
            "related_artists": 0.3,
            "same_album": 0.2,
            "same_era": 0.2,
            "their_era": 0.5,
            "same_genre": 0.5,
            "log_similar_songs": 0.3,
            "factors": 0.4,
            "log_factors": 0.9,
            "log_ease": 0.2,
            "well_liked": 0.25,
            "like_skipped": -4,
            "skipped_artist": -4,
            "like_dismissed": -3,
        },
        "dated": {
            "playlists": 0.2,
            "many_playlists": -0.05,
            "best_playlists": -0.1,
            "distinctive_song": -0.05,
            "style": 0.2,
            "broad_style": 0.2,
            "same_artist": -0.05,
            "artists_hit": 0.1,
            "distinctive_artist": 0.2,
            "same_era": -0.1,
            "their_era": 0.1,
            "same_album": 0.2,
            "same_genre": 0.3,
            "popular": -0.05,
            "very_popular": -0.15,
            "popular_artist": -0.35,
            "artist_depth": 0.25,
            "artist_lately": 0.15,
            "artist_this_week": 0.1,
            "artist_known": 0.25,
            "artist_favourite": 0.05,
            "neighbours_added": -0.1,
            "closest_added": 0.2,
            "strength": 0.1,
            "reach": 0.7,
            "taken_up": 0.05,
            "in_rotation": -0.15,
            "just_arrived": -0.2,
            "rising_artist": 0.05,
            "similar_songs": -0.15,
            "log_similar_songs": 0.25,
            "well_liked": -0.05,
            "as_known": 0.25,
            "sessions": 0.3,
            "artist_sessions": 0.2,
            "like_skipped": -1,
            "skipped_artist": -1,
            "like_dismissed": -3,
        },
    }

    def fit_listening(self, listening: Listening) -> Scorer:
        # The sums of BLAS would depend on the number of its threads.
        with threadpool_limits(1, "blas"):
            crowd = Crowd.of(listening)
            stage = TasteShortlister(crowd, self.shortlist)
            examples = chain(
                _withheld_examples(listening, self.shortlist, stage.terms),
                _dated_examples(listening, self.shortlist, stage.terms),
            )
            found = training.joined(examples) if self.learn else None
            added = {("artist_lately", "dated"): _LOYALTY} if stage.knows_dates else {}
            weights = weigh(
                stage.signals, self.shipped, found, added, knows_dates=stage.knows_dates
            )
        return numbered_as(
            listening.catalog.songs, TasteScorer(stage, weights), crowd.catalog.songs
        )


def _dated_examples(listening: Listening, each: int, terms: list[str]) -> Iterator[Examples]:
    """Yield the shortlists that listeners had at earlier cuts, with the songs they took up next."""
    for cut, rows in training.lessons(listening.catalog, partial(cut_listening, listening)):
        yield from _examples(cut.past, rows, cut.gained, each, terms)


def _withheld_examples(listening: Listening, each: int, terms: list[str]) -> Iterator[Examples]:
    """Yield the shortlists of listeners without dated plays, made without some of their songs."""
    heard, enjoyed = listening.heard, listening.heard.enjoyed(listening.scales)
    counts = np.bincount(heard.listeners[enjoyed], minlength=len(listening.listeners))
    if timeline := listening.catalog.timeline:
        counts[np.diff(timeline.starts) > 0] = 0
    if len(eligible := np.flatnonzero(counts >= MIN_SONGS)) < MIN_LISTENERS:
        return
    chosen = training.learners(listening.listeners, eligible, _MOST_LISTENERS)
    withheld = np.isin(heard.listeners, chosen)
    withheld[withheld] = np.random.default_rng(0).random(withheld.sum()) < _WITHHELD_SHARE
    seen = listening.take(~withheld)
    sought = heard.take(withheld & enjoyed).moved(listening.catalog, seen.catalog)
    wanted = binary_matrix(sought.listeners, sought.songs, seen.catalog.entries.shape)
    yield from _examples(seen, chosen, wanted, each, terms)


def _examples(
    seen: Listening, rows: Integers, wanted: Matrix, each: int, terms: list[str]
) -> Iterator[Examples]:
    """Fit the signals on `seen`, and shortlist for these of its listeners."""
    crowd = Crowd.of(seen)
    numbers = crowd.catalog.song_numbers(seen.catalog.songs.ids)
    queries = renumbered_queries(Queries.of_listeners(seen)[rows], numbers)
    wanted = renumbered_columns(wanted[rows], numbers)
    return training.examples_of(TasteShortlister(crowd, each), queries, wanted, terms)
