"""The artists who share playlists with an artist.

similarity(a, b) = the playlists that hold both / √((those that hold a + 2) · (those with b + 2))

The 2 keeps a pair that met once from looking the most alike of all.
"""

import numpy as np

from jobs.models.parts.products import top_products, with_values
from warehouse.data.arrays import Booleans, Floats, Integers, Matrix, one_per_row

_SHRINKAGE = 2


class SimilarArtists:
    """`counts` is artists × playlists, or other sets. Blocked artists are never listed."""

    def __init__(self, counts: Matrix, is_blocked: Booleans) -> None:
        counts = counts.sorted_indices()
        self.postings = with_values(counts, np.ones(counts.nnz))
        self.playlists = np.diff(counts.indptr)
        self.holds = self.postings.T.tocsr()
        self.holds.data[is_blocked[self.holds.indices]] = 0
        self.holds.eliminate_zeros()

    def top(self, artists: Integers, n: int) -> tuple[Integers, Floats]:
        """Return the n artists most like each of these, padded with NONE, and their similarity."""
        norms, themselves = (
            self.playlists + float(_SHRINKAGE),
            one_per_row(artists, len(self.playlists)),
        )
        found, values = top_products(
            self.postings[artists], self.holds, n, themselves, binary=True, norms=norms
        )
        return found, np.sqrt(values / norms[artists, np.newaxis])
