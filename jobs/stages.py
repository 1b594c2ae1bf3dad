"""The stages of a night. Each records its time and its results."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from time import perf_counter

import numpy as np

from jobs.config import Config
from jobs.evaluation.completion import OVERALL, complete, summarise
from jobs.evaluation.splits import TOO_SMALL, CompletionSplit, split_for_completion
from jobs.gate import check_lists
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.popularity import Popularity
from jobs.models.ranker import QUERIES_PER_BLOCK, rank, rank_blocks
from jobs.models.rules import Rules
from warehouse.catalog import NONE, Catalog, binary_matrix
from warehouse.errors import DatabaseFailedError, SegueError, explain
from warehouse.lists import count_lists, write_lists
from warehouse.runs import Run
from warehouse.schema.results import fits, metrics, playlist_scores
from warehouse.schema.serving import popular_songs

log = logging.getLogger(__name__)

Progress = Callable[[str, float], None]  # What is being done, and the share of it that is done.
_SONGS_PER_WRITE = 100_000
_SPARE_POPULAR_SONGS = 100  # For those that a new playlist holds, or that are blocked later.


def no_progress(doing: str, done: float) -> None:
    """For callers that show none."""


@dataclass
class Night:
    """What the models of a run share."""

    run: Run
    config: Config
    catalog: Catalog
    progress: Progress

    def __post_init__(self) -> None:
        self.rules = Rules.of(self.catalog, **self.config.rules.model_dump())
        self.split = None
        if self.config.run.evaluate:
            testing = self.config.evaluation
            self.split = split_for_completion(self.catalog, testing.playlists, testing.seed)
            if self.split is None:
                log.warning(TOO_SMALL)

    def run_model(self, name: str) -> str | None:
        """Evaluate, fit, rank and write. Returns why the model failed, if it did."""
        model = self.config.model(name)
        fit_id = self.run.add_fit(name, model.model_dump())
        try:
            if self.split:
                self.progress(f"{name}: evaluating", 0)
                with self.run.timed("evaluate", name):
                    self._evaluate(fit_id, model.fit(self.split.training), self.split)
            self.progress(f"{name}: fitting", 0)
            with self.run.timed("fit", name):
                scorer = model.fit(self.catalog)
            self._rank_and_write(fit_id, name, scorer)
        except DatabaseFailedError:
            raise
        except Exception as error:  # Whatever it is, the other models can go on.
            log.error(
                "%s failed: %s", name, explain(error), exc_info=not isinstance(error, SegueError)
            )
            self.run.update(fits, fit_id, error=explain(error))
            return f"{name} failed ({explain(error)})"
        self.run.update(fits, fit_id, has_lists=True)
        log.info("%s: %s lists written", name, f"{len(self.catalog.playlists):,}")
        return None

    def store_popular_songs(self) -> None:
        """The list of a playlist without songs, for playlists that are made after this night."""
        songs, nothing = self.catalog.songs, np.empty(0, int)
        query = Queries.of_cues(binary_matrix(nothing, nothing, (1, len(songs))))
        depth = self.config.run.top + _SPARE_POPULAR_SONGS
        [popular] = rank(Popularity().fit(self.catalog), query, depth, self.rules).songs
        rows = (
            {"rank": place, "song_id": int(songs.ids[song]), "release_id": release_id}
            for place, song in enumerate(popular[popular != NONE], 1)
            for release_id in songs.ids[
                self.rules.recordings == self.rules.recordings[song]
            ].tolist()
        )
        self.run.add_rows(popular_songs, rows, run_id=self.run.id)

    def _evaluate(self, fit_id: int, scorer: Scorer, split: CompletionSplit) -> None:
        k, tested = self.config.evaluation.k, split.playlists
        outcomes = complete(scorer, split, k)
        measurements = summarise(outcomes, len(self.catalog.songs), k)
        self.run.add_rows(metrics, (each.as_row() for each in measurements), fit_id=fit_id)
        scores = zip(tested.sources, tested.keys, outcomes[OVERALL].values["ndcg"], strict=True)
        rows = (
            {"playlist_source": s, "playlist_key": key, "ndcg": ndcg} for s, key, ndcg in scores
        )
        self.run.add_rows(playlist_scores, rows, fit_id=fit_id, k=k)

    def _rank_and_write(self, fit_id: int, name: str, scorer: Scorer) -> None:
        """While one batch is checked and written, the next ones are ranked."""
        catalog, top = self.catalog, self.config.run.top
        queries = Queries.of_playlists(catalog)
        blocks = rank_blocks(scorer, queries, top, self.rules)
        blocks_per_write = max(_SONGS_PER_WRITE // (QUERIES_PER_BLOCK * top), 1)
        start, writing, done = perf_counter(), 0.0, 0
        while batch := list(islice(blocks, blocks_per_write)):
            began, lists = perf_counter(), Lists.joined(batch)
            rows = slice(done, done + len(lists.songs))
            check_lists(lists, queries[rows])
            song_ids = np.where(lists.songs == NONE, NONE, catalog.songs.ids[lists.songs])
            write_lists(
                self.run.database, fit_id, catalog.playlists.ids[rows], song_ids, *lists[1:]
            )
            writing, done = writing + perf_counter() - began, rows.stop
            self.progress(f"{name}: ranking", done / len(queries))
        if (stored := count_lists(self.run.database, fit_id)) != len(queries):
            raise SegueError(f"Only {stored:,} of {len(queries):,} playlists have a stored list.")
        self.run.add_timing("rank", name, perf_counter() - start - writing)
        self.run.add_timing("write", name, writing)
