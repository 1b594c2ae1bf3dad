"""What should play next, given the order so far.

It has the signals and the formula of `blend`. Its weights are those that best find the one new song
that follows a random start of a held-out playlist.
"""

from collections.abc import Iterator

import numpy as np

from jobs.models.blend.base import Blended
from jobs.models.parts.holdout import HeldOut, OrderedCases

_CUTS = 4


class NextSong(Blended):
    # These are rounded from fits on validation playlists of the benchmarks' catalogues.
    shipped = {  # noqa: RUF012
        "cues": {
            "playlists": 0.3,
            "near_cues": 0.2,
            "after_cues": 0.4,
            "right_after": 0.3,
            "follows_cues": 0.15,
            "follows_last": 0.3,
            "recent_style": 0.5,
            "playlists_in_style": 0.2,
            "same_artist": 0.2,
            "recent_artist": 0.4,
            "related_artists": 0.2,
            "their_era": 0.5,
            "same_genre": 0.3,
            "named_artist": 1,
            "like_dismissed": -3,
        },
        "no_cues": {"similar_name": 0.5, "shared_words": 0.5, "named_artist": 3, "late_song": -1},
    }

    def tasks(self, held: HeldOut, random: np.random.Generator) -> Iterator[OrderedCases]:
        for _ in range(_CUTS):
            yield held.first_cues(random.integers(1, held.sizes), withheld=1)
