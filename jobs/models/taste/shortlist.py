"""The two stages of `blend`, for listeners."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from jobs.models.base import Parts, Queries, Words
from jobs.models.blend.scorer import BlendScorer
from jobs.models.blend.shortlist import CUES, Shortlister, Shortlists
from jobs.models.blend.signals.base import Signal
from jobs.models.parts.products import favourites, only_rows
from jobs.models.taste import ease
from jobs.models.taste.crowd import MOST_SONGS, Crowd
from jobs.models.taste.factors import Factors
from jobs.models.taste.reception import Reception
from jobs.models.taste.sessions import Sessions
from jobs.models.taste.similar_songs import SimilarSongs, Skips
from warehouse.data.arrays import NONE, Booleans, Floats

_OLD_LIKING, _MOST_LIKING = 0.5, 3
_FEW_LISTENERS = 20  # With fewer, a model of listeners would only repeat them.
_FOR_A_LISTENER = {
    "listeners_lately": Words("lately taken up by listeners with your taste"),
    "similar_listeners": Words("liked by listeners with your taste"),
    "playlists_of_taste": Words("in playlists with songs that you like"),
    "known_artist": Words("by an artist you listen to", "by {}, whom you listen to", "artist"),
}


class TasteShortlister(Shortlister):
    def __init__(self, crowd: Crowd, each: int) -> None:
        songs = SimilarSongs(crowd)
        further: list[Signal] = [songs, Skips(crowd, songs), Reception(crowd)]
        if crowd.sessions and crowd.catalog.timeline:
            further.append(Sessions(crowd))
        # Latent factors and EASE add nothing where the dated signals apply.
        is_undated = crowd.catalog.sizes[: crowd.listeners] > 0
        if timeline := crowd.catalog.timeline:
            is_undated &= np.diff(timeline.starts)[: crowd.listeners] == 0
        if np.count_nonzero(is_undated) >= _FEW_LISTENERS:
            further.append(Factors(crowd))
            if crowd.listeners <= ease.MOST_LISTENERS:
                further.append(ease.Ease(crowd))
        super().__init__(crowd.catalog, 2 * each, each, further)
        self.listeners = crowd.listeners

    def _narrowed(self, queries: Queries, is_dated: Booleans) -> Queries:
        """Keep each listener's favourites. A history's are those that were played most lately."""
        liking = queries.liked
        if is_dated.any():
            lately = queries.history.total(45).sqrt()
            lately = lately.minimum(liking.sign() * _MOST_LIKING)
            halved = liking - _OLD_LIKING * only_rows(liking, is_dated)
            liking = (halved + lately).astype(np.float32).sorted_indices()
        liking = favourites(liking, MOST_SONGS)
        return replace(queries, cues=favourites(liking, CUES).astype(np.float64), liking=liking)


class TasteScorer(BlendScorer):
    stage: TasteShortlister

    @property
    def words(self) -> Mapping[str, Words]:
        return {**super().words, **_FOR_A_LISTENER}

    def _explain(self, lists: Shortlists, song: int, score: Floats) -> list[Parts]:
        """Give `blend`'s reasons as they apply to a listener. None names another listener."""
        amounts: dict[tuple[str, int], float] = defaultdict(float)
        for kind, which, amount in super()._explain(lists, song, score):
            amounts[self._for_a_listener(kind, int(which[0]))] += amount[0]
        return [
            Parts(kind, np.array([which]), np.array([amount]))
            for (kind, which), amount in amounts.items()
        ]

    def _for_a_listener(self, kind: str, which: int) -> tuple[str, int]:
        if kind == "similar_playlists":
            is_playlist = which >= self.stage.listeners
            return "playlists_of_taste" if is_playlist else "similar_listeners", NONE
        if kind == "neighbours_lately":
            return "listeners_lately", NONE
        return "known_artist" if kind == "same_artist" else kind, which
