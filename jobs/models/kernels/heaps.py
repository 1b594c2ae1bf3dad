"""Select the n highest of many values, in compiled code."""

import numpy as np

from jobs.models.kernels import kernel
from warehouse.data.arrays import NONE, Floats, Integers

_BISECTIONS = 10
# Up to this many candidates, comparing all pairs with vector instructions beats a heap.
_MOST_TO_RANK_BY_COUNTING = 400


def empty_heaps(rows: int, n: int) -> tuple[Integers, Floats]:
    """Return a heap of n places for each row. An empty place has column NONE and value 0."""
    return np.full((rows, n), NONE, np.int32), np.zeros((rows, n))


@kernel
def keep_best(columns: Integers, values: Floats, top_columns: Integers, top_values: Floats) -> None:
    """Fill an empty heap with the best candidates, in order. The candidates are overwritten.

    The result is that of `offer` and `sort_heap`, but a heap spends its time on branches that the
    processor cannot predict. So this binary-searches a score threshold, and then ranks each
    candidate above it by counting those that beat it. docs/benchmarks.md measures the gain.
    """
    n, bits = len(top_columns), values.view(np.int64)  # Positive floats order as their bits do.
    threshold, count = _threshold(bits, n), 0
    for i in range(len(bits)):
        value = bits[i]
        columns[count], bits[count] = columns[i], value
        count += value >= threshold
    if count > min(4 * n, _MOST_TO_RANK_BY_COUNTING):  # Many tie, or the list is long.
        for i in range(count):
            offer(top_columns, top_values, columns[i], values[i])
        sort_heap(top_columns, top_values)
        return
    for i in range(count):
        place, column, value = 0, columns[i], bits[i]
        for j in range(count):
            place += bits[j] + (columns[j] < column) > value
        if place < n:
            top_columns[place], top_values[place] = column, values[i]


@kernel
def _threshold(bits: Integers, n: int) -> int:
    """Return a positive value that at least n candidates reach, and if possible few more."""
    low, high = np.iinfo(np.int64).max, 0
    for i in range(len(bits)):
        high = max(high, bits[i])
    for i in range(len(bits)):
        low = min(low, bits[i] if bits[i] else high)
    low, reaching = max(low, 1), len(bits)
    for _ in range(_BISECTIONS):
        if reaching <= n + n // 8 + 4:
            break
        middle, count = low + (high - low + 1) // 2, 0
        for i in range(len(bits)):
            count += bits[i] >= middle
        if count >= n:
            low, reaching = middle, count
        else:
            high = middle
    return low


@kernel
def offer(columns: Integers, values: Floats, column: int, value: float) -> None:
    """Keep a positive value if it is among the best so far: the highest, then the lowest column.

    The arrays are a heap with the worst at the root, so `values[0]` is the value to beat.
    """
    if _worse(values[0], columns[0], value, column):
        _sink(columns, values, len(columns), column, value)


@kernel
def sort_heap(columns: Integers, values: Floats) -> None:
    """Put what `offer` kept in order, best first."""
    for last in range(len(columns) - 1, 0, -1):
        column, value = columns[last], values[last]
        columns[last], values[last] = columns[0], values[0]
        _sink(columns, values, last, column, value)


@kernel
def _sink(columns: Integers, values: Floats, size: int, column: int, value: float) -> None:
    """Replace the root of a heap, and move the new value down to its place."""
    at, child = 0, 1
    while child < size:
        if child + 1 < size:
            child += _worse(values[child + 1], columns[child + 1], values[child], columns[child])
        if not _worse(values[child], columns[child], value, column):
            break
        columns[at], values[at] = columns[child], values[child]
        at, child = child, 2 * child + 1
    columns[at], values[at] = column, value


@kernel
def _worse(value: float, column: int, other_value: float, other_column: int) -> bool:
    return (value < other_value) | ((value == other_value) & (column > other_column))
