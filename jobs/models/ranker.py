"""The one ranker: it turns any model's best songs into finished lists."""

from collections.abc import Iterator

import numpy as np

from jobs.models.base import Lists, Queries, Scorer
from jobs.models.kernels import Rows, kernel, rows_of
from jobs.models.parallel import map_blocks
from warehouse.catalog import NONE, Integers

QUERIES_PER_BLOCK = 256


def rank(scorer: Scorer, queries: Queries, n: int) -> Lists:
    """n songs per query, as far as there are any: the model's, then the most popular."""
    return Lists.joined(rank_blocks(scorer, queries, n))


def rank_blocks(scorer: Scorer, queries: Queries, n: int) -> Iterator[Lists]:
    """`rank`, a block of queries at a time. The next blocks are ranked while the caller works."""
    return map_blocks(lambda rows: _rank(scorer, queries[rows], n), len(queries), QUERIES_PER_BLOCK)


def _rank(scorer: Scorer, queries: Queries, n: int) -> Lists:
    best = scorer.top(queries, n)
    songs = np.full((len(queries), n), NONE, np.int32)
    places = songs.copy()
    _cut(best.songs, rows_of(queries.cues), queries.cues.shape[1], songs, places)
    scored = places != NONE
    return Lists(
        songs,
        np.where(scored, np.take_along_axis(best.scores, places, axis=1), np.nan),
        scored & np.take_along_axis(best.from_model, places, axis=1),
    )


@kernel
def _cut(best: Integers, cues: Rows, song_count: int, songs: Integers, places: Integers) -> None:
    """Fill `songs`, and `places` with where in `best` each one stood."""
    barred_in = np.full(song_count, NONE)
    depth = best.shape[1]
    for row in range(len(best)):
        for i in range(cues.starts[row], cues.starts[row + 1]):
            barred_in[cues.columns[i]] = row
        length = 0
        for place in range(depth + song_count):
            song = best[row, place] if place < depth else place - depth
            if song == NONE or barred_in[song] == row:
                continue
            barred_in[song] = row
            songs[row, length], places[row, length] = song, place if place < depth else NONE
            length += 1
            if length == songs.shape[1]:
                break
