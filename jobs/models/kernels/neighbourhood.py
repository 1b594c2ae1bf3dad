"""Estimate a cell as the weighted mean of the most similar rows' values in the same column.

The rows are either listeners or songs. A row's similarities are computed on demand, so the square
matrix of all similarities is never held in memory.
"""

from typing import Literal, NamedTuple

import numpy as np

from jobs.compute.threads import map_blocks
from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.kernels.heaps import offer
from warehouse.data.arrays import NONE, Floats, Integers, Matrix

Similarity = Literal["pearson", "cosine", "msd"]

_PEARSON, _COSINE, _MSD = range(3)
_CODES = {"pearson": _PEARSON, "cosine": _COSINE, "msd": _MSD}
_ROWS_PER_BLOCK = 64
_NEGLIGIBLE = 1e-9  # A covariance or variance up to this is rounding error, and counts as 0.


class Means(NamedTuple):
    """The result of `Neighbourhood.means`.

    values        Each pair's weighted mean, or 0 if it has no neighbours.
    neighbours    How many neighbours each mean combines.
    similarities  How many similarities were computed in all.
    """

    values: Floats
    neighbours: Integers
    similarities: int  # How many were computed.


class Table(NamedTuple):
    """A sparse matrix, stored both by row and by column.

    `averaged` holds a second value for each cell, in column order, from which the means are taken.
    """

    by_row: SparseRows
    row_values: Floats
    by_column: SparseRows
    column_values: Floats
    averaged: Floats


class Neighbourhood:
    """Finds each row's `size` nearest rows in `compared`, and averages their values in `averaged`.

    If `among_all`, a row's neighbours are chosen once, among all rows. Otherwise they are chosen
    for each column, among the rows that have a value there.
    """

    def __init__(
        self,
        compared: Matrix,
        averaged: Matrix,
        similarity: Similarity,
        shrinkage: float,
        size: int,
        *,
        among_all: bool = False,
    ) -> None:
        turned = compared.T.tocsr()
        self.table = Table(
            rows_of(compared), compared.data, rows_of(turned), turned.data, averaged.T.tocsr().data
        )
        self.choice = _CODES[similarity], float(shrinkage), min(size, compared.shape[0]), among_all

    def means(self, rows: Integers, columns: Integers) -> Means:
        """Return the neighbours' weighted mean for each pair of `rows[i]` and `columns[i]`."""
        order = np.argsort(rows, kind="stable")
        asked, firsts = np.unique(rows[order].astype(np.int64), return_index=True)
        starts, columns = np.append(firsts, len(rows)), columns.astype(np.int64, copy=False)
        values, neighbours = np.zeros(len(rows)), np.zeros(len(rows), np.int32)

        def block(part: slice) -> int:
            pairs = SparseRows(starts[part.start : part.stop + 1], order)
            return _means(self.table, self.choice, asked[part], pairs, columns, values, neighbours)

        return Means(values, neighbours, sum(map_blocks(block, len(asked), _ROWS_PER_BLOCK)))


@kernel
def _means(
    table: Table,
    choice: tuple[int, float, int, bool],
    asked: Integers,
    pairs: SparseRows,
    columns: Integers,
    means: Floats,
    neighbours: Integers,
) -> int:
    code, shrinkage, size, among_all = choice
    sums = np.empty((len(table.by_row.starts) - 1, 6))
    similarities = np.zeros(len(sums))
    nearest, weights = np.empty(size, np.int64), np.empty(size)
    computed = 0
    for number in range(len(asked)):
        _sum_shared(table, asked[number], sums)
        sums[asked[number], 0] = similarities[:] = 0
        for other in np.flatnonzero(sums[:, 0]):
            similarities[other] = _similarity(sums[other], code, shrinkage)
            computed += 1
        if among_all:
            _keep_nearest(similarities, nearest, weights)
        for pair in pairs.columns[pairs.starts[number] : pairs.starts[number + 1]]:
            means[pair], neighbours[pair] = _mean(
                table, columns[pair], similarities, nearest, weights
            )
    return computed


@kernel
def _mean(
    table: Table, column: int, similarities: Floats, nearest: Integers, weights: Floats
) -> tuple[float, int]:
    """Return the weighted mean of the nearest rows that have this column, and how many they are."""
    start, stop = table.by_column.starts[column], table.by_column.starts[column + 1]
    rows, values = table.by_column.columns[start:stop], table.averaged[start:stop]
    nearest[:], weights[:] = NONE, 0
    for i in range(len(rows)):
        if similarities[rows[i]] > weights[0]:
            offer(nearest, weights, i, similarities[rows[i]])
    total, weight, count = 0.0, 0.0, 0
    for place in range(len(nearest)):
        if nearest[place] != NONE:
            total += weights[place] * values[nearest[place]]
            weight += weights[place]
            count += 1
    return total / weight if count else 0.0, count


@kernel
def _sum_shared(table: Table, row: int, sums: Floats) -> None:
    """Compute n, Σx, Σy, Σx², Σy² and Σxy with each other row, over the columns that both have."""
    by_row, row_values, by_column, column_values, _ = table
    sums[:] = 0
    for i in range(by_row.starts[row], by_row.starts[row + 1]):
        column, x = by_row.columns[i], row_values[i]
        for j in range(by_column.starts[column], by_column.starts[column + 1]):
            other, y = by_column.columns[j], column_values[j]
            sums[other, 0] += 1
            sums[other, 1] += x
            sums[other, 2] += y
            sums[other, 3] += x * x
            sums[other, 4] += y * y
            sums[other, 5] += x * y


@kernel
def _similarity(sums: Floats, code: int, shrinkage: float) -> float:
    n, x, y, xx, yy, xy = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    if code == _MSD:
        similarity = 1 / (1 + (xx + yy - 2 * xy) / n)
    else:
        if code == _PEARSON:
            xx, yy, xy = n * xx - x * x, n * yy - y * y, n * xy - x * y
        similarity = xy / np.sqrt(xx * yy) if min(xx, yy, xy) > _NEGLIGIBLE else 0
    return float(similarity * (n - 1) / (n - 1 + shrinkage) if shrinkage else similarity)


@kernel
def _keep_nearest(similarities: Floats, nearest: Integers, weights: Floats) -> None:
    """Set all but the `len(nearest)` highest similarities to 0."""
    nearest[:], weights[:] = NONE, 0
    for other in range(len(similarities)):
        offer(nearest, weights, other, similarities[other])
    similarities[:] = 0
    for place in range(len(nearest)):
        if nearest[place] != NONE:
            similarities[nearest[place]] = weights[place]
