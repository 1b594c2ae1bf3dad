"""Recent songs by the artists of a listener or playlist, and then by artists close to those.

interest(a) = a's share of Σ exp(−age / 180) over the plays or entries
              + for a listener, the same with 14 days
score(y)    = newness(y) · Σ over y's artists b of
              (interest(b) + 0.02 · Σ over the artists a of interest(a) · similarity(a, b))
"""

from jobs.models.blend.signals.base import shares
from jobs.models.parts.products import as_matrix, only_cells, top_products
from jobs.models.shelves.base import Kind, Offer, ShelfBatch
from warehouse.data.arrays import empty_matrix

_DAYS, _LATEST_DAYS, _RELATED = 180, 14, 0.02
_UNDATED = 0.1  # A song without a date counts as much as one that is about 14 months old.
_LEAST_CLOSENESS = 0.005
_DEPTH = 500  # So many songs of each part leave enough after a shelf's filters.


class NewReleases(Kind):
    title, least, for_playlists = "New releases", 1, True

    def offer(self, batch: ShelfBatch) -> Offer:
        stock, held = batch.stock, batch.queries.held
        if not stock.new.nnz:
            return Offer({"": empty_matrix(held.shape)})
        faded = batch.history.total(_DAYS)
        undated = (batch.queries.liked.sign() > faded.sign()) * _UNDATED
        songs = shares(faded + undated)
        if batch.queries.liking is not None:
            songs = songs + shares(batch.history.total(_LATEST_DAYS))
        interest = shares(songs @ stock.artists)
        close = interest @ stock.related
        close = only_cells(close, close.data >= _LEAST_CLOSENESS) * _RELATED
        own, related = (
            as_matrix(
                *top_products(artists, stock.new, max(_DEPTH, 2 * self.size), held), held.shape[1]
            )
            for artists in (interest, close)
        )
        beside = related.multiply(own > 0)
        return Offer(
            {"New from {artist}": own + beside, "New from a similar artist": related - beside}
        )
