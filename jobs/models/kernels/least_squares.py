"""Kernels for latent factors: the equations of alternating least squares, and dot products."""

import numpy as np

from jobs.models.kernels import SparseRows, kernel, rows_of, vector_kernel
from jobs.models.kernels.prefetch import prefetch
from warehouse.data.arrays import NONE, Floats, Integers, Matrix

_STEPS, _CLOSE_ENOUGH = 6, 1e-4  # The latter is the squared residual, relative to the first.
_ROWS_AHEAD, _FLOATS_PER_LINE = 8, 16


def solve_rows(liking: Matrix, factors: Floats, confidence: float) -> Floats:
    """Solve (I + Σ α·x · v vᵀ) u = Σ (1 + α·x) · v for each row, by conjugate gradients.

    The sums are over the row's cells x, v is the column's row of `factors`, and α `confidence`.
    """
    solved = np.zeros((liking.shape[0], factors.shape[1]), np.float32)
    _solve_rows(rows_of(liking), (confidence * liking.data).astype(np.float32), factors, solved)
    return solved


def dots_at(tastes: Floats, factors: Floats, songs: Integers) -> Floats:
    """Return the dot product of each row of `tastes` with the factors of its shortlisted songs."""
    dots = np.zeros(songs.shape, np.float32)
    _dots_at(tastes, factors, songs, dots)
    return dots


@vector_kernel
def _dot(ones: Floats, one: int, others: Floats, other: int) -> np.float32:
    total = np.float32(0)
    for f in range(ones.shape[1]):
        total += ones[one, f] * others[other, f]
    return total


@kernel
def _add(ones: Floats, one: int, times: np.float32, others: Floats, other: int) -> None:
    for f in range(ones.shape[1]):
        ones[one, f] += times * others[other, f]


@kernel
def _prefetch_row(factors: Floats, row: int) -> None:
    for first in range(0, factors.shape[1], _FLOATS_PER_LINE):
        prefetch(factors, row * factors.shape[1] + first)


@kernel
def _solve_rows(rows: SparseRows, extras: Floats, factors: Floats, solved: Floats) -> None:
    residual, direction, image = np.zeros((3, 1, factors.shape[1]), np.float32)
    last = len(rows.columns) - 1
    for row in range(len(solved)):
        cells = range(rows.starts[row], rows.starts[row + 1])
        residual[:] = 0
        for i in cells:
            _prefetch_row(factors, np.int64(rows.columns[min(i + _ROWS_AHEAD, last)]).item())
            _add(residual, 0, np.float32(1) + extras[i], factors, rows.columns[i])
        direction[:] = residual
        error = first_error = _dot(residual, 0, residual, 0)
        for _ in range(_STEPS):
            if error <= _CLOSE_ENOUGH * first_error:
                break
            image[:] = direction
            for i in cells:
                along = _dot(direction, 0, factors, rows.columns[i])
                _add(image, 0, extras[i] * along, factors, rows.columns[i])
            step = error / _dot(direction, 0, image, 0)
            _add(solved, row, step, direction, 0)
            _add(residual, 0, -step, image, 0)
            before, error = error, _dot(residual, 0, residual, 0)
            direction *= error / before
            _add(direction, 0, np.float32(1), residual, 0)


@kernel
def _dots_at(tastes: Floats, factors: Floats, songs: Integers, dots: Floats) -> None:
    for row in range(len(songs)):
        for place in range(songs.shape[1]):
            _prefetch_row(factors, max(songs[row, min(place + _ROWS_AHEAD, songs.shape[1] - 1)], 0))
            if songs[row, place] != NONE:
                dots[row, place] = _dot(tastes, row, factors, songs[row, place])
