"""A bound on the playlists that one cue reads.

Without it, a model that goes from cues through playlists to songs costs Σ pop(s)² a night, which
grows with the square of the catalogue.
"""

from typing import Annotated
from zlib import crc32

import numpy as np
from pydantic import Field

from warehouse.catalog import Catalog, Matrix

REACH = 5000  # Above the commonest song of Art of the Mix, the data of the paper.
Reach = Annotated[int, Field(ge=0, description="Playlists read per cue, at most; 0 for all")]


def within_reach(postings: Matrix, catalog: Catalog, reach: int) -> Matrix:
    """Up to `reach` playlists of each row, by a hash of their keys.

    Every row prefers the same playlists, so that one which holds two common cues is still seen to
    hold both, and the choice hardly changes from night to night.
    """
    starts = postings.indptr
    long_rows = np.flatnonzero(np.diff(starts) > reach)
    if not (reach and len(long_rows)):
        return postings
    hashes = np.fromiter(map(crc32, map(str.encode, catalog.playlists.keys)), np.uint32)
    kept = postings.copy()
    for row in long_rows:
        order = np.argsort(hashes[postings.indices[starts[row] : starts[row + 1]]], kind="stable")
        kept.data[starts[row] + order[reach:]] = 0
    kept.eliminate_zeros()
    return kept
