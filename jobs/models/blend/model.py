"""The default model: a shortlist from several signals, and a score learned from the catalogue.

    sum(y)   = Σ over the signals' terms t and the query's contexts c of
               weight[t, c] · context[c] · term t of y
    score(y) = the softmax of sum(y) within the shortlist

The weights are those that best find the withheld songs of held-out playlists, given a few of their
songs, most of them, their start, or only their name. For a playlist whose entries have dates, they
are those that best found what playlists gained after earlier cuts. `signals/` has the terms.
"""

from collections.abc import Iterator

import numpy as np

from jobs.models.blend.base import Blended
from jobs.models.parts.holdout import HeldOut, OrderedCases

_MOST_PERCENT, _FEW = 70, 5


class Blend(Blended):
    # These are rounded from fits on the benchmarks' validation playlists, and at their earlier
    # cuts.
    shipped = {  # noqa: RUF012
        "cues": {
            "playlists": 0.5,
            "sure_song": 1,
            "relatives_song": 1,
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
            "like_dismissed": -3,
        },
        "dated": {
            "playlists": 0.25,
            "many_playlists": -0.4,
            "distinctive_song": 0.1,
            "beside_cues": 0.3,
            "same_artist": 0.1,
            "recent_artist": 0.15,
            "related_artists": 0.1,
            "distinctive_artist": 0.15,
            "related_songs": -0.4,
            "their_era": 0.2,
            "popular_artist": -0.1,
            "artist_depth": 0.7,
            "artist_lately": 0.2,
            "artist_favourite": 0.25,
            "neighbours_added": 0.6,
            "closest_added": 0.1,
            "kindred_have": 0.5,
            "kindred_artists": 0.35,
            "trails_neighbours": -0.2,
            "strength": 0.1,
            "reach": 0.1,
            "taken_up": 0.45,
            "in_rotation": 0.1,
            "just_arrived": 0.55,
            "rising_artist": -0.3,
            "artist_size": -0.25,
            "like_dismissed": -3,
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
