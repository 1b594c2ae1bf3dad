"""How well known each song is: strength(y) = Σ over all listeners and playlists of ln(1 + uses).

A listener's uses are their dated listens. Any other song of a listener or playlist counts once.
"""

import numpy as np

from jobs.models.base import Queries
from jobs.models.parts.products import only_rows
from warehouse.data.arrays import Floats, Matrix
from warehouse.data.catalog import Catalog
from warehouse.data.timeline import Fading


def fading_of(catalog: Catalog) -> Fading:
    """Return the catalogue's timeline, with ages that count from its end."""
    assert catalog.timeline is not None
    return Fading(catalog.timeline, len(catalog.songs), catalog.timeline.end)


def uses_of(catalog: Catalog) -> Matrix:
    """Return a matrix of units × songs, with how often each has used each song."""
    return (
        catalog.entries.maximum(fading_of(catalog).counts) if catalog.timeline else catalog.entries
    )


def strength_of(uses: Matrix) -> Floats:
    return np.bincount(uses.indices, np.log1p(uses.data), uses.shape[1]) * 1.0


def faded_or_plain(queries: Queries, days: float) -> Matrix:
    """Return the queries' faded songs. In a query without dates, each liked song counts as new."""
    faded = queries.history.total(days)
    return faded + only_rows(queries.liked.sign(), np.diff(faded.indptr) == 0)
