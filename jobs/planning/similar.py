"""Find the songs most like each song, and the artists most like each artist."""

from collections.abc import Collection, Iterator

import numpy as np

from jobs.compute.threads import ParallelMap
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.parts.similar_artists import SimilarArtists
from jobs.models.ranker import rank_blocks
from jobs.models.rules import Rules
from warehouse.catalog import NONE, Catalog, Integers, one_per_row
from warehouse.results.similar import ArtistList
from warehouse.sequences import Sequences

NEAREST = 20


def similar_songs(
    scorer: Scorer, catalog: Catalog, songs: Integers, rules: Rules, parallel_map: ParallelMap
) -> Iterator[Lists]:
    """Yield blocks of the lists that each of these songs gets as the only cue, less fallbacks."""
    order = Sequences.of(np.ones(len(songs), np.int32), songs)
    queries = Queries.of_cues(one_per_row(songs, len(catalog.songs)), order=order)
    for lists in rank_blocks(scorer, queries, NEAREST, rules, parallel_map):
        places = np.argsort(~lists.from_model, axis=1, kind="stable")
        kept = lists._replace(songs=np.where(lists.from_model, lists.songs, NONE))
        yield Lists._make(np.take_along_axis(each, places, axis=1) for each in kept)


def similar_artists(
    catalog: Catalog, blocked: Collection[str], only: Integers | None = None, n: int = NEAREST
) -> Iterator[ArtistList]:
    """Yield the list of each artist who is in a playlist. `blocked` holds folded names."""
    if (credits := catalog.credits) is None or not len(credits.names):
        return
    model = SimilarArtists(catalog, np.array([name in blocked for name in credits.folded_names]))
    artists = np.flatnonzero(model.playlists) if only is None else only
    for artist, found, scores in zip(artists.tolist(), *model.top(artists, n), strict=True):
        name, folded, listed = credits.names[artist], credits.folded_names[artist], found != NONE
        yield ArtistList(artist, name, folded, found[listed].tolist(), scores[listed].tolist())
