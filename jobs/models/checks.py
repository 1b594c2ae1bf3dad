"""Check what a model returns before compiled code reads it.

A kernel trusts every index. Given a matrix of the wrong shape or format, it would crash the process
or read the wrong cells.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix

from jobs.models.base import Lists
from warehouse.data.arrays import NONE, Matrix
from warehouse.errors import BrokenModelError

Shape = tuple[int | None, ...]  # None stands for any length.

_KINDS = {"booleans": "b", "integers": "iu", "numbers": "biuf"}


def check_layout(what: str, matrix: Any, shape: Shape) -> None:
    """Check that this is a CSR matrix of numbers with this shape. It reads none of the cells."""
    if not isinstance(matrix, csr_array | csr_matrix):
        raise BrokenModelError(
            f"{what} must be a SciPy matrix in CSR format, but is a {type(matrix).__name__}. "
            "Convert it with scipy.sparse.csr_array(...)."
        )
    _check_shape_and_type(what, matrix, shape, "numbers")


def check_matrix(what: str, matrix: Any, shape: Shape) -> Matrix:
    """Check the layout, the indices, and that all values are finite and ≥ 0. Return the matrix."""
    check_layout(what, matrix, shape)
    columns, starts = matrix.indices, matrix.indptr
    rows_are_sound = (
        len(starts) == matrix.shape[0] + 1
        and starts[0] == 0
        and starts[-1] <= len(columns) == len(matrix.data)
        and (starts[1:] >= starts[:-1]).all()
    )
    if not (rows_are_sound and _is_within(columns, 0, matrix.shape[1])):
        raise BrokenModelError(f"{what} has indices that lie outside its shape {matrix.shape}.")
    if not _is_within(matrix.data, 0, np.inf):
        raise BrokenModelError(f"{what} must hold only finite numbers that are not negative.")
    checked: Matrix = matrix
    return checked


def check_array(what: str, array: Any, shape: Shape, holds: str = "numbers") -> None:
    """Check an array's shape, and that it `holds` "numbers", "integers" or "booleans"."""
    if not isinstance(array, np.ndarray):
        raise BrokenModelError(f"{what} must be a NumPy array, but is a {type(array).__name__}.")
    _check_shape_and_type(what, array, shape, holds)


def check_scorer(scorer: Any) -> None:
    """Check that a model's `fit` returned something that can rank songs."""
    if not hasattr(scorer, "top"):
        raise BrokenModelError(
            f"A model's fit must return a Scorer, but returned a {type(scorer).__name__}. Keep "
            "what the model has learnt on a subclass of CellScorer, FactorScorer or Scorer."
        )


def check_top(what: str, lists: Any, queries: int, songs: int) -> None:
    """Check the result of `Scorer.top`, given the numbers of queries and of songs."""
    if not isinstance(lists, Lists):
        raise BrokenModelError(f"{what} must return Lists, but gave a {type(lists).__name__}.")
    check_array(f"The songs from {what}", lists.songs, (queries, None), "integers")
    check_array(f"The scores from {what}", lists.scores, lists.songs.shape)
    check_array(f"`from_model` from {what}", lists.from_model, lists.songs.shape, "booleans")
    check_numbers(f"The songs from {what}", lists.songs, songs)
    if not lists.songs.shape[1]:
        raise BrokenModelError(f"{what} must fill the empty places of a list with {NONE}.")


def check_numbers(what: str, numbers: Any, count: int) -> None:
    """Check that each number is from 0 to `count` − 1, or is NONE."""
    if not _is_within(numbers, NONE, count):
        raise BrokenModelError(
            f"{what} must be numbers from 0 to {count - 1:,}, or {NONE} for none."
        )


def _check_shape_and_type(what: str, values: Any, shape: Shape, holds: str) -> None:
    fits = values.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, values.shape, strict=True)
    )
    if not fits:
        wanted, found = (
            " × ".join("any" if length is None else f"{length:,}" for length in each)
            for each in (shape, values.shape)
        )
        raise BrokenModelError(f"{what} must have the shape {wanted}, but has {found}.")
    if values.dtype.kind not in _KINDS[holds]:
        raise BrokenModelError(f"{what} must hold {holds}, but has the type {values.dtype}.")


def _is_within(values: Any, low: float, beyond: float) -> bool:
    """Return whether low ≤ value < beyond for every value. A NaN makes this false."""
    return not values.size or bool(values.min() >= low and values.max() < beyond)
