"""The default model for listeners: `blend`'s two stages, on each listener's whole taste.

It has `blend`'s signals, for which listeners count as playlists, and those of `tastes/`. The
weights are those that best find songs which were withheld from some listeners' histories.
"""

from collections.abc import Sequence
from typing import ClassVar
from zlib import crc32

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from jobs.models.base import ListenerModel, Queries, Scorer
from jobs.models.blend import training
from jobs.models.blend.learner import Examples
from jobs.models.blend.weighing import Shipped, weigh
from jobs.models.parts.renumbering import numbered_as, renumbered_queries
from jobs.models.taste.crowd import Crowd
from jobs.models.taste.shortlist import TasteScorer, TasteShortlister
from warehouse.data.catalog import Booleans, Integers, binary_matrix
from warehouse.data.listening import Listening

MIN_SONGS, MIN_LISTENERS = 5, 50  # Learning takes so many listeners who enjoyed so many songs.
_MOST_LISTENERS, _WITHHELD_SHARE = 4000, 0.1


class Taste(ListenerModel):
    learn: bool = Field(default=True, description="Whether to learn weights, or use shipped ones")
    shortlist: int = Field(default=15, ge=1, le=500, description="How many songs a signal suggests")

    # Those of `tastes/` are rounded from fits on validation data, and the others follow `blend`'s.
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
            "unheard": -0.5,
        },
    }

    def fit_listening(self, listening: Listening) -> Scorer:
        # The sums of BLAS would depend on the number of its threads.
        with threadpool_limits(1, "blas"):
            found = _examples(listening, self.shortlist) if self.learn else None
            crowd = Crowd.of(listening)
            stage = TasteShortlister(crowd, self.shortlist)
            examples = found and _with_terms(*found, stage.terms)
            scorer = TasteScorer(stage, weigh(stage.signals, self.shipped, examples, {}))
        return numbered_as(listening.catalog.songs, scorer, crowd.catalog.songs)


def _examples(listening: Listening, each: int) -> tuple[Examples, list[str]] | None:
    """Fit the signals without some songs of some listeners, and shortlist for those listeners.

    Return the examples and the names of their terms, unless there is too little to learn from.
    """
    heard, enjoyed = listening.heard, listening.heard.enjoyed(listening.scales)
    if len(chosen := _learners(listening, enjoyed)) < MIN_LISTENERS:
        return None
    withheld = np.isin(heard.listeners, chosen)
    withheld[withheld] = np.random.default_rng(0).random(withheld.sum()) < _WITHHELD_SHARE
    seen = listening.take(~withheld)
    crowd = Crowd.of(seen)
    stage, catalog = TasteShortlister(crowd, each), crowd.catalog
    numbers = catalog.songs.numbers_of(seen.catalog.songs.ids)
    queries = renumbered_queries(Queries.of_listeners(seen)[chosen], numbers)
    sought = heard.take(withheld & enjoyed).moved(listening.catalog, catalog)
    wanted = binary_matrix(sought.listeners, sought.songs, seen.catalog.entries.shape)[chosen]
    blocks = training.examples_of(stage, queries, wanted, catalog.popularity > 0, stage.terms)
    examples = training.joined(blocks)
    return examples and (examples, stage.terms)


def _learners(listening: Listening, enjoyed: Booleans) -> Integers:
    """Choose listeners by a hash of their keys, so that the choice changes little by the night."""
    eligible = np.flatnonzero(np.bincount(listening.heard.listeners[enjoyed]) >= MIN_SONGS)
    hashes = [crc32(f"learning/{key}".encode()) for key in listening.listeners.keys[eligible]]
    return np.sort(eligible[np.argsort(hashes, kind="stable")[:_MOST_LISTENERS]])


def _with_terms(examples: Examples, own: Sequence[str], terms: Sequence[str]) -> Examples:
    """Add the terms of signals that only the whole data has material for, with the value 0."""
    if own == terms:
        return examples
    values = np.pad(examples.values, [(0, 0), (0, 1), (0, 0)])
    return examples._replace(values=values[:, [own.index(t) if t in own else -1 for t in terms]])
