"""Write a test as CSV tables, so that another library can be run and measured on the same data."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import repeat
from pathlib import Path
from typing import IO, Any

import numpy as np

from jobs.evaluation.datasets import Dataset
from jobs.evaluation.splits.base import Split
from jobs.evaluation.splits.listening import ListeningSplit
from jobs.evaluation.splits.ratings import RatingSplit
from jobs.models.base import Scorer
from warehouse.data.arrays import NONE, Integers, Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog, Keyed
from warehouse.data.sequences import Sequences
from warehouse.files.outputs import ProtectedFiles, make_folder, whole_file
from warehouse.files.spreadsheets import write_csv

WITHOUT_LISTS = ("paper", "one_plus_random")  # These protocols score given songs.
_PAIR = ("source", "key", "song_source", "song_key")
_DETAILS = {
    "playlists": ("position",),
    "listeners": ("listens", "skips", "liked", "saved", "rating", "time"),
    "ratings": ("rating", "time"),
}


class Export:
    """The open tables of one evaluation, by name."""

    def __init__(self, files: Mapping[str, IO[str]]) -> None:
        self._files = files

    def add_split(self, fold: int, split: Split) -> None:
        """Write what all models share: the training data, the cues and the answers."""
        catalog = split.catalog
        self._add("training", [fold], catalog.units, catalog.songs, *_training(split))
        for segment, test in split.list_tests().items():
            cues = _with_positions(test.queries.cues, test.queries.order)
            self._add("cues", [fold, segment], test.units, catalog.songs, *cues)
            answers = row_of_each_cell(test.withheld), test.withheld.indices
            self._add("answers", [fold, segment], test.units, catalog.songs, *answers)

    def add_model(self, fold: int, split: Split, label: str, scorer: Scorer, k: int) -> None:
        """Write the lists and the estimates by which a fitted model was measured."""
        for segment, test in split.list_tests().items():
            songs = test.measure(scorer, split.catalog, k).songs
            rows, places = np.nonzero(songs != NONE)
            listed = rows, songs[rows, places], places + 1
            self._add("lists", [fold, segment, label], test.units, split.catalog.songs, *listed)
        if isinstance(split, ListeningSplit | RatingSplit) and (found := split.estimating(scorer)):
            ratings, predictor = found
            listeners, songs, actual, _ = ratings.test
            estimates = predictor.on_scale(predictor.predict(listeners, songs).estimates, listeners)
            keyed = ratings.catalog.units, ratings.catalog.songs
            self._add("estimates", [fold, label], *keyed, listeners, songs, actual, estimates)

    def _add(
        self, table: str, shared: Iterable[object], units: Keyed, songs: Keyed, *columns: Any
    ) -> None:
        """Write rows. The first two columns hold the numbers of units and of songs."""
        whose, which, *details = columns
        pairs = units.sources[whose], units.keys[whose], songs.sources[which], songs.keys[which]
        cells = [*map(repeat, shared), *pairs, *map(_as_cells, details)]
        write_csv(self._files[table], zip(*cells, strict=False))


@contextmanager
def exporting(folder: Path, dataset: Dataset, protected: ProtectedFiles) -> Iterator[Export]:
    """Yield the tables, which replace those in the folder if the block succeeds.

    Every table is written, even without rows, so that none is left from an earlier export.
    """
    headers = {
        "training": ("fold", *_PAIR, *_DETAILS[dataset.kind]),
        "cues": ("fold", "segment", *_PAIR, "position"),
        "answers": ("fold", "segment", *_PAIR),
        "lists": ("fold", "segment", "model", *_PAIR, "rank"),
        "estimates": ("fold", "model", *_PAIR, "rating", "estimate"),
    }
    make_folder(folder, protected)
    with ExitStack() as stack:
        drafts = [stack.enter_context(whole_file(folder / f"{t}.csv", protected)) for t in headers]
        files = {
            table: stack.enter_context(draft.open("w", encoding="utf-8", newline=""))
            for table, draft in zip(headers, drafts, strict=True)
        }
        for table, header in headers.items():
            write_csv(files[table], [header])
        yield Export(files)


def _training(split: Split) -> tuple[Any, ...]:
    """Return the numbers of units and of songs, and then the columns in `_DETAILS`."""
    if isinstance(split, ListeningSplit):
        return split.training.heard
    if isinstance(split, RatingSplit):
        return split.training.rated
    catalog: Catalog = split.catalog
    return _with_positions(catalog.entries, catalog.order)


def _with_positions(held: Matrix, order: Sequences | None) -> tuple[Integers, Integers, Any]:
    """Return each cell's row and song, and the place from 1 at which the song first plays."""
    rows, songs = row_of_each_cell(held).astype(np.int64), held.indices
    positions = np.full(len(rows), None)
    if order:
        width, played = held.shape[1], order.rows
        cells = rows * width + songs, played * width + order.songs
        _, here, there = np.intersect1d(*cells, return_indices=True)
        positions[here] = there - order.starts[played[there]] + 1
    return rows, songs, positions


def _as_cells(values: Any) -> list[object]:
    """Return Python's own values. NaN becomes an empty cell, and a truth value 1 or 0."""
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), np.full(len(values), None), values)
    cells: list[object] = (values.astype(int) if values.dtype.kind == "b" else values).tolist()
    return cells
