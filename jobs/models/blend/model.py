"""The default model: a shortlist from several signals, and a score learned from the catalogue.

    sum(y)   = Σ over the signals' terms t and the query's contexts c of
               weight[t, c] · context[c] · term t of y
    score(y) = the softmax of sum(y) within the shortlist

The weights are those that best find the withheld songs of held-out playlists, given a few of their
songs, most of them, their start, or only their name. `signals/` has the terms.
"""

from collections.abc import Iterator

import numpy as np

from jobs.models.blend.base import Blended
from jobs.models.parts.holdout import HeldOut, OrderedCases

_MOST_PERCENT, _FEW = 70, 5


class Blend(Blended):
    # These are rounded from fits on validation playlists of the benchmarks' three catalogues.
    shipped = {  # noqa: RUF012
        "cues": {
            "playlists": 0.5,
            "near_cues": 0.25,
            "after_cues": 0.03,
            "beside_cues": 0.1,
            "style": 0.6,
            "broad_style": 0.3,
            "recent_style": 0.3,
            "playlists_in_style": 0.3,
            "same_artist": 0.6,
            "artists_hit": 0.3,
            "related_artists": 0.4,
            "same_album": 0.4,
            "same_era": 0.2,
            "their_era": 0.6,
            "same_genre": 0.5,
            "popular": 0.15,
            "similar_name": 0.05,
            "names_artists": 0.1,
            "named_artist": 1.2,
        },
        "no_cues": {
            "similar_name": 0.5,
            "shared_words": 0.5,
            "names_artists": 0.3,
            "named_artist": 3,
            "popular": 0.2,
        },
    }

    def tasks(self, held: HeldOut, random: np.random.Generator) -> Iterator[OrderedCases]:
        sizes, entries = held.sizes, len(held.songs.songs)
        most = sizes * _MOST_PERCENT // 100
        few = np.minimum(random.integers(1, _FEW + 1, len(sizes)), sizes - 1)
        for counts in (most, few):
            yield held.random_cues(counts, random.permutation(entries))
        if held.training.order is not None:
            yield held.first_cues(most)
        if (held.training.playlists.names != "").any():
            yield held.random_cues(0, np.arange(entries))
