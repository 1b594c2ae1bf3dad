"""Kernels that work out a value for each song of each query's shortlist.

A shortlist is a row of song numbers, padded with NONE. A padded place gets the value 0.
"""

import numpy as np

from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.kernels.heaps import empty_heaps, keep_best
from jobs.models.kernels.prefetch import prefetch
from jobs.models.kernels.products import read_cells
from jobs.models.parts.products import as_matrix
from warehouse.data.arrays import NONE, Floats, Integers, Matrix

ROWS_AHEAD = 8  # A row that lies anywhere in memory is prefetched so many rows before it is read.


def products_at(left: Matrix, right: Matrix, songs: Integers, *weights: Floats) -> Floats:
    """Return the cells of left · right at `songs`, as an array of 1 × queries × songs.

    Each of `weights` stands in for `left.data`, and gives a layer of the result.
    """
    layers = np.column_stack(weights or [left.data]).astype(np.float64, copy=False)
    values = np.zeros((layers.shape[1], *songs.shape), np.float32)
    _products_at(rows_of(left), layers, rows_of(right), right.data, right.shape[1], songs, values)
    return values


def places_in_rows(left: Matrix, right: Matrix, songs: Integers) -> SparseRows:
    """Return, for each cell of `left`, the shortlist's places that its row of `right` holds."""
    lengths = right.indptr[left.indices + 1] - right.indptr[left.indices]
    most = int(lengths.clip(max=songs.shape[1]).sum())
    places = SparseRows(np.zeros(left.nnz + 1, np.uint32), np.empty(most + 1, np.uint16))
    _find_places(rows_of(left), rows_of(right), right.shape[1], songs, places)
    return places


def sums_by_place(left: Matrix, places: SparseRows, weights: Floats, width: int) -> Floats:
    """Add the weight of each cell of `left` to its `places`, as an array of queries × places."""
    sums = np.zeros((left.shape[0], width), np.float32)
    _add_to_places(rows_of(left), places, weights.astype(np.float32), sums)
    return sums


def sums_over_traits(wanted: Matrix, traits: Matrix, songs: Integers) -> Floats:
    """Return Σ over t of wanted[q, t] · traits[s, t], for each song s of each query q."""
    values = np.zeros(songs.shape, np.float32)
    data = wanted.data.astype(np.float64, copy=False)
    _sums(rows_of(wanted), data, rows_of(traits), traits.data, traits.shape[1], songs, values)
    return values


def values_of(wanted: Integers, songs: Integers, values: Floats, width: int) -> Floats:
    """Return the value that each wanted song has in its row of `songs`, or else 0."""
    return read_cells(as_matrix(songs, values, width), wanted)


def merged(sources: Integers, songs: int) -> Integers:
    """Return each row without its repeats and gaps, padded to the same width."""
    distinct = np.full(sources.shape, NONE, np.int32)
    _merge(sources, songs, distinct)
    return distinct


def best_of(songs: Integers, scores: Floats, n: int) -> tuple[Integers, Floats]:
    """Return each row's n songs with the highest positive scores. Ties go to the lower number."""
    top_songs, top_scores = empty_heaps(len(songs), n)
    _best_of(songs.copy(), scores.copy(), top_songs, top_scores)
    return top_songs, top_scores


@kernel
def _products_at(
    left: SparseRows,
    layers: Floats,
    right: SparseRows,
    right_values: Floats,
    width: int,
    songs: Integers,
    values: Floats,
) -> None:
    place_of = np.full(width + 1, NONE, np.int32)  # NONE writes to the spare place at the end.
    for row in range(len(songs)):
        for place in range(songs.shape[1]):
            place_of[songs[row, place]] = place
        for i in range(left.starts[row], left.starts[row + 1]):
            coming = left.columns[min(i + ROWS_AHEAD, len(left.columns) - 1)]
            prefetch(right.columns, right.starts[coming])
            middle = left.columns[i]
            for j in range(right.starts[middle], right.starts[middle + 1]):
                place = place_of[right.columns[j]]
                if place != NONE:
                    for layer in range(layers.shape[1]):
                        values[layer, row, place] += layers[i, layer] * right_values[j]
        for place in range(songs.shape[1]):
            place_of[songs[row, place]] = NONE


@kernel
def _find_places(
    left: SparseRows, right: SparseRows, width: int, songs: Integers, places: SparseRows
) -> None:
    place_of = np.zeros(width + 1, np.uint16)  # It holds a song's place plus 1.
    count, last = 0, len(left.columns) - 1
    for row in range(len(songs)):
        for place in range(songs.shape[1]):
            place_of[songs[row, place]] = place + 1
        for i in range(left.starts[row], left.starts[row + 1]):
            prefetch(right.columns, right.starts[left.columns[min(i + ROWS_AHEAD, last)]])
            middle = left.columns[i]
            for j in range(right.starts[middle], right.starts[middle + 1]):
                found = place_of[right.columns[j]]
                places.columns[count] = found - 1  # The next one overwrites it, if it is none.
                count += found != 0
            places.starts[i + 1] = count
        for place in range(songs.shape[1]):
            place_of[songs[row, place]] = 0


@kernel
def _add_to_places(left: SparseRows, places: SparseRows, weights: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        own = sums[row]
        for i in range(left.starts[row], left.starts[row + 1]):
            for j in range(places.starts[i], places.starts[i + 1]):
                own[places.columns[j]] += weights[i]


@kernel
def _sums(
    wanted: SparseRows,
    wanted_values: Floats,
    traits: SparseRows,
    trait_values: Floats,
    width: int,
    songs: Integers,
    values: Floats,
) -> None:
    dense = np.zeros(width)
    for row in range(len(songs)):
        for i in range(wanted.starts[row], wanted.starts[row + 1]):
            dense[wanted.columns[i]] += wanted_values[i]
        for place in range(songs.shape[1]):
            song = songs[row, place]
            if song != NONE:
                for j in range(traits.starts[song], traits.starts[song + 1]):
                    values[row, place] += dense[traits.columns[j]] * trait_values[j]
        for i in range(wanted.starts[row], wanted.starts[row + 1]):
            dense[wanted.columns[i]] = 0


@kernel
def _merge(sources: Integers, songs: int, distinct: Integers) -> None:
    taken_by = np.full(songs, NONE, np.int32)
    for row in range(len(sources)):
        count = 0
        for song in sources[row]:
            if song != NONE and taken_by[song] != row:
                taken_by[song], distinct[row, count] = row, song
                count += 1


@kernel
def _best_of(songs: Integers, scores: Floats, top_songs: Integers, top_scores: Floats) -> None:
    for row in range(len(songs)):
        keep_best(songs[row].view(np.uint32), scores[row], top_songs[row], top_scores[row])
