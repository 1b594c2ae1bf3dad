"""The stages that one model goes through in a run. Each records its time and its results."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from time import perf_counter

import numpy as np

from jobs.evaluation.completion import complete, summarise
from jobs.evaluation.splits import CompletionSplit
from jobs.models.base import Lists, Model, Queries
from jobs.models.ranker import QUERIES_PER_BLOCK, rank_blocks
from warehouse.catalog import NONE, Catalog
from warehouse.lists import write_lists
from warehouse.runs import Run

log = logging.getLogger(__name__)

Progress = Callable[[str, float], None]  # What is being done, and the share of it that is done.
_SONGS_PER_WRITE = 100_000


def no_progress(doing: str, done: float) -> None:
    """For callers that show none."""


@dataclass(frozen=True)
class Fit:
    """One model's part in a run."""

    run: Run
    id: int
    name: str
    model: Model
    progress: Progress

    @classmethod
    def start(cls, run: Run, name: str, model: Model, progress: Progress) -> "Fit":
        return cls(run, run.add_fit(name, model.model_dump()), name, model, progress)

    def evaluate(self, split: CompletionSplit, k: int) -> None:
        self.progress(f"{self.name}: evaluating", 0)
        with self.run.timed("evaluate", self.name):
            outcomes = complete(self.model.fit(split.training), split, k)
            measurements = summarise(outcomes, len(split.training.songs), k)
            self.run.add_metrics(self.id, (each.as_row() for each in measurements))

    def make_lists(self, catalog: Catalog, top: int) -> None:
        """Fit on everything, then rank for every playlist, writing while more are ranked."""
        self.progress(f"{self.name}: fitting", 0)
        with self.run.timed("fit", self.name):
            scorer = self.model.fit(catalog)

        blocks = rank_blocks(scorer, Queries.of_playlists(catalog), top)
        blocks_per_write = max(_SONGS_PER_WRITE // (QUERIES_PER_BLOCK * top), 1)
        start, writing, done = perf_counter(), 0.0, 0
        while batch := list(islice(blocks, blocks_per_write)):
            lists = Lists.joined(batch)
            rows = slice(done, done + len(lists.songs))
            writing += self._write(catalog, rows, lists)
            done = rows.stop
            self.progress(f"{self.name}: ranking", done / len(catalog.playlists))
        self.run.add_timing("rank", self.name, perf_counter() - start - writing)
        self.run.add_timing("write", self.name, writing)
        log.info("%s: %s lists written", self.name, f"{done:,}")

    def _write(self, catalog: Catalog, rows: slice, lists: Lists) -> float:
        """Returns the seconds it took."""
        start = perf_counter()
        song_ids = np.where(lists.songs == NONE, NONE, catalog.songs.ids[lists.songs])
        playlist_ids = catalog.playlists.ids[rows]
        write_lists(
            self.run.database, self.id, playlist_ids, song_ids, lists.scores, lists.from_model
        )
        return perf_counter() - start
