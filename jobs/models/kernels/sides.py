"""Kernels that part each listener's artists into the sides of their taste.

Two artists are tied by how related they are, which has two thirds of the weight of all ties, and by
their genres. Groups are then joined, the best pair first, while that raises the modularity
(Clauset, Newman and Moore, 2004).
"""

import numpy as np

from jobs.models.kernels import SparseRows, kernel, rows_of, total_of
from warehouse.data.arrays import NONE, Floats, Integers, Matrix

_GENRES = 0.5  # The weight of all ties by genre, where those of related artists have 1.
_LEAST_SHARE = 0.02  # A side has at least this share of the listener's weight.


def find_sides(artists: Integers, related: Matrix, genres: Matrix) -> Integers:
    """Return for each of a row's `artists` the place of the first one on its side, or NONE."""
    sides = np.full(artists.shape, NONE, np.int32)
    ties = rows_of(related), related.data, rows_of(genres), genres.data, genres.shape[1]
    _find_sides(artists, *ties, sides)
    return sides


@kernel
def _find_sides(
    artists: Integers,
    related: SparseRows,
    similarities: Floats,
    genres: SparseRows,
    genre_weights: Floats,
    genre_count: int,
    sides: Integers,
) -> None:
    place_of, own_genres = np.full(len(related.starts), NONE, np.int32), np.zeros(genre_count)
    for row in range(len(artists)):
        count = 0
        while count < artists.shape[1] and artists[row, count] != NONE:
            place_of[artists[row, count]] = count
            count += 1
        ties, by_genre = np.zeros((count, count)), np.zeros((count, count))
        for a in range(count):
            artist = artists[row, a]
            for i in range(related.starts[artist], related.starts[artist + 1]):
                b = place_of[related.columns[i]]
                if b != NONE:
                    ties[min(a, b), max(a, b)] = similarities[i]
            own = range(genres.starts[artist], genres.starts[artist + 1])
            for i in own:
                own_genres[genres.columns[i]] = genre_weights[i]
            for b in range(a + 1, count):
                for i in range(genres.starts[artists[row, b]], genres.starts[artists[row, b] + 1]):
                    by_genre[a, b] += own_genres[genres.columns[i]] * genre_weights[i]
            for i in own:
                own_genres[genres.columns[i]] = 0
        scale = _GENRES * (total_of(ties) or 1.0) / (total_of(by_genre) or 1.0)
        for a in range(count):
            place_of[artists[row, a]] = NONE
            for b in range(a + 1, count):
                ties[a, b] += scale * by_genre[a, b]
        _join_groups(ties, sides[row])


@kernel
def _join_groups(ties: Floats, sides: Integers) -> None:
    """`ties` has its values above the diagonal. A group goes by the place of its first member."""
    count, total = len(ties), 2 * total_of(ties)
    degrees = np.zeros(count)
    for a in range(count):
        sides[a] = a
        for b in range(a + 1, count):
            degrees[a] += ties[a, b]
            degrees[b] += ties[a, b]
    while True:
        best, kept, gone = 0.0, 0, 0
        for a in range(count):
            if sides[a] == a:
                expected = degrees[a] / total
                for b in range(a + 1, count):
                    gain = ties[a, b] - expected * degrees[b]
                    if gain > best:
                        best, kept, gone = gain, a, b
        if best == 0:
            return
        for other in range(count):
            if other not in (kept, gone):
                ties[min(kept, other), max(kept, other)] += ties[min(gone, other), max(gone, other)]
            ties[min(gone, other), max(gone, other)] = 0
            if sides[other] == gone:
                sides[other] = kept
        degrees[kept], degrees[gone] = degrees[kept] + degrees[gone], 0


@kernel
def match_sides(
    sides: Integers, weights: Floats, songs: Floats, earlier: Floats, least_songs: int
) -> Integers:
    """Give the heaviest sides a mix each, and return the mix of each artist, or NONE.

    `earlier` is an array of mixes × rows × places, with the songs that each artist had in the mix.
    The side and the mix that share the most go together first. Other sides take the lowest left.
    """
    (count, rows, width), mixes = earlier.shape, np.full(sides.shape, NONE, np.int32)
    for row in range(rows):
        weight, size, shared = np.zeros(width), np.zeros(width), np.zeros((width, count))
        for place in range(width):
            side = sides[row, place]
            if side != NONE:
                weight[side] += weights[row, place]
                size[side] += songs[row, place]
                for mix in range(count):
                    shared[side, mix] += earlier[mix, row, place]
        order = np.argsort(-weight, kind="mergesort")
        is_enough = (size >= least_songs) & (weight >= _LEAST_SHARE * total_of(weight))
        chosen = order[is_enough[order]][:count]
        mix_of, is_taken = np.full(width + 1, NONE, np.int32), np.zeros(count, np.bool_)
        for _ in chosen:
            most, best_side, best_mix = -1.0, 0, 0
            for side in chosen:
                for mix in range(count):
                    if mix_of[side] == NONE and not is_taken[mix] and shared[side, mix] > most:
                        most, best_side, best_mix = shared[side, mix], side, mix
            mix_of[best_side], is_taken[best_mix] = best_mix, True
        for place in range(width):
            mixes[row, place] = mix_of[sides[row, place]]
    return mixes
