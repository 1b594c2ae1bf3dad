"""Approximate the leading singular vectors of the playlists × songs matrix.

An exact solver takes five times as long, and its vectors rank songs no better.
"""

import numpy as np

from jobs.models.parts.products import with_values
from warehouse.data.arrays import Floats, row_of_each_cell
from warehouse.data.catalog import Catalog

_ROUNDS, _DEGREE, _SHRINKAGE = 2, 3, 20
_NEGLIGIBLE = 1e-9


def song_vectors(catalog: Catalog, width: int) -> Floats:
    """Return songs × `width` right singular vectors of X / √(|h| · (pop + 20)), strongest first.

    This is subspace iteration from a fixed random start. Each round applies a Chebyshev polynomial
    of XᵀX, which damps the unwanted directions far more than a power of the same degree would.
    """
    used = np.union1d(0, np.flatnonzero(catalog.support))  # The other songs' vectors are 0.
    entries = catalog.entries[:, used] if len(used) < len(catalog.songs) else catalog.entries
    sizes, support = catalog.sizes[row_of_each_cell(entries)], catalog.support[used]
    scales = (sizes * (support[entries.indices] + _SHRINKAGE)).astype(np.float32) ** -0.5
    matrix = with_values(entries, scales)

    def applied(vectors: Floats) -> Floats:
        image: Floats = matrix.T @ (matrix @ vectors)
        return image

    vectors: Floats = np.random.default_rng(0).random((entries.shape[0], width), np.float32) - 0.5
    vectors = _orthonormal(applied(matrix.T @ vectors))
    for _ in range(_ROUNDS):
        image = applied(vectors)
        strengths = np.linalg.eigvalsh(vectors.T @ image)
        # Directions up to this strength are damped. The floor keeps the sums within float32.
        scale = np.float32(2 / max(strengths[0], strengths[-1] / 10, _NEGLIGIBLE))
        # Each step is in place, as these arrays are the largest of a fit.
        image *= scale
        image -= vectors
        for _ in range(_DEGREE - 1):
            following = applied(image)
            following *= scale
            following -= image
            following *= 2
            following -= vectors
            vectors, image = image, following
        vectors = _orthonormal(image)
    of_all = np.zeros((len(catalog.songs), width), np.float32)
    of_all[used] = vectors
    return of_all


def _orthonormal(vectors: Floats) -> Floats:
    """Return an orthonormal basis of the columns. Directions that they lack are left as zeros."""
    exact = vectors.astype(np.float64)
    strengths, directions = np.linalg.eigh(exact.T @ exact)
    scales = np.where(strengths > _NEGLIGIBLE * strengths[-1], strengths, np.inf) ** -0.5
    basis: Floats = vectors @ (directions * scales)[:, ::-1].astype(np.float32)
    return basis
