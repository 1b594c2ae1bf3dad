"""Find the artists most like each artist."""

from collections.abc import Iterator

import numpy as np

from jobs.models.parts.similar_artists import SimilarArtists
from warehouse.data.catalog import NONE, Catalog, Integers
from warehouse.data.restrictions import Restrictions
from warehouse.results.similar import ArtistList

NEAREST = 20


def similar_artists(
    catalog: Catalog, restrictions: Restrictions, only: Integers | None = None, n: int = NEAREST
) -> Iterator[ArtistList]:
    """Yield the list of each artist who is in a playlist. No list has a blocked artist."""
    if (credits := catalog.credits) is None or not len(credits.names):
        return
    blocked = {name for playlist_id, name in restrictions.artists if playlist_id is None}
    model = SimilarArtists(catalog, np.array([name in blocked for name in credits.folded_names]))
    artists = np.flatnonzero(model.playlists) if only is None else only
    for artist, found, scores in zip(artists.tolist(), *model.top(artists, n), strict=True):
        name, folded, listed = credits.names[artist], credits.folded_names[artist], found != NONE
        yield ArtistList(artist, name, folded, found[listed].tolist(), scores[listed].tolist())
