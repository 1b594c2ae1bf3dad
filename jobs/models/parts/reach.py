"""Limit the number of playlists that a model reads for one cue.

Without a limit, a model that goes from cues through playlists to songs takes Σ pop(s)² steps in a
nightly run, which grows with the square of the catalogue's size.
"""

from typing import Annotated
from zlib import crc32

import numpy as np
from pydantic import Field

from warehouse.data.arrays import Matrix
from warehouse.data.catalog import Catalog

REACH = 5000  # No song is in this many playlists in Art of the Mix, the paper's data set.
Reach = Annotated[
    int, Field(ge=0, description="The most playlists to read for each cue, or 0 for all")
]


def within_reach(postings: Matrix, catalog: Catalog, reach: int) -> Matrix:
    """Keep at most `reach` playlists in each row, chosen by a hash of their keys. 0 keeps all.

    Every row prefers the same playlists, so a playlist that holds two popular cues is still seen to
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
