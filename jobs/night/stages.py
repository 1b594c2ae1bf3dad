"""The stages of the nightly run. Each records its duration and its results."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import cast

import numpy as np

from jobs.compute.progress import Progress
from jobs.compute.tasks import timed_tasks
from jobs.compute.threads import ParallelMap
from jobs.evaluation.datasets import Audience, ListenerAudience, PlaylistAudience
from jobs.evaluation.metrics.estimates import RMSE, Findings, Tally, as_rows
from jobs.evaluation.splits.base import Testbed
from jobs.models import ALL_MODELS
from jobs.models.base import Parameters, Queries, Scorer
from jobs.models.popularity import Popularity
from jobs.serving.asking import Asked
from jobs.serving.lists import ListMaker
from jobs.serving.store import FittedModel, ModelWriter
from jobs.settings import Config
from warehouse.data.catalog import NONE, Integers, empty_matrix
from warehouse.data.snapshot import Snapshot
from warehouse.errors import (
    BadInputError,
    ClusterFailedError,
    DatabaseFailedError,
    SegueError,
    explain,
    is_expected,
    is_interruption,
)
from warehouse.results.lists import ListRows, count_lists, write_lists
from warehouse.results.runs import Run
from warehouse.results.song_counts import add_counts
from warehouse.schema.results import comparisons, fits, metrics, unit_scores, weights
from warehouse.schema.serving import popular_songs
from warehouse.text import counted

log = logging.getLogger(__name__)

SIMILARITY_MODELS = ("blend", "noisy_bayes")  # Similar songs come from the first that has run.
# Extra songs replace those that a new playlist already contains, or that are blocked later.
_SPARE_POPULAR_SONGS = 100
_SPARE_FOR_FLAGS = 1000


@dataclass
class Night:
    """The state that all models share during one nightly run."""

    run: Run
    config: Config
    snapshot: Snapshot
    progress: Progress
    parallel_map: ParallelMap
    stamp: int  # The change log's position when the snapshot was taken.

    def __post_init__(self) -> None:
        self.playlists = PlaylistAudience(self.config, self.snapshot.catalog)
        everyone = [self.playlists, ListenerAudience(self.config, self.snapshot.listening)]
        self.audiences = [each for each in everyone if each and each.usual_models]
        if not self.audiences:
            raise BadInputError(next(each.lacking for each in everyone if not each))
        self.models = [name for name in self.config.run.models if self._audiences_of(name)]
        self.findings: dict[str, dict[int, Findings]] = defaultdict(dict)
        self.tests: dict[str, Testbed] = {}
        self.playlists_fit: int | None = None  # The first fit that has lists for playlists.
        self.similarity_scorers: dict[str, Scorer] = {}
        config, restrictions = self.config, self.snapshot.restrictions
        self.maker = ListMaker(config.rules, config.run.top, restrictions, self.parallel_map)
        state = self.stamp, restrictions.to_bytes()
        self.writers = {
            each.unit: ModelWriter(self.run.database, self.run.id, each.unit, *state)
            for each in self.audiences
        }
        for audience in self.audiences if self.config.run.evaluate else ():
            if test := audience.nightly_test():
                self.tests[audience.name] = test
            else:
                log.warning(audience.too_small)

    def run_model(self, name: str) -> str | None:
        """Evaluate and fit a model, and write its lists. Return the reason if it fails."""
        model, audiences = self.config.parameters(name), self._audiences_of(name)
        served = {"for_playlists": False} | {f"for_{each.name}": True for each in audiences}
        fit_id = self.run.add_fit(name, model.model_dump(), **served)
        for audience in audiences:
            if error := attempt(name, partial(self._serve, fit_id, name, model, audience)):
                self.run.update(fits, fit_id, error=error)
                return f"{name} failed ({error})"
        self.run.update(fits, fit_id, has_lists=True)
        if self.playlists_fit is None and served["for_playlists"]:
            self.playlists_fit = fit_id
        written = sum(len(audience.catalog.playlists) for audience in audiences)
        log.info("%s: %s written", name, counted(written, "list"))
        return None

    def store_comparisons(self) -> None:
        """Store pairwise tests between the models on NDCG, and on RMSE where they have one."""
        for audience in self.audiences:
            if len(findings := self.findings[audience.name]) > 1:
                from jobs.evaluation.comparison import explore  # SciPy's statistics load slowly.

                rows = explore(findings, [RMSE, audience.main_key])
                self.run.add_rows(comparisons, rows, protocol=audience.protocols[0])

    def store_popular_songs(self) -> None:
        """Store the most popular songs, as the list for playlists created after this night."""
        if not self.playlists:
            return
        songs = self.playlists.catalog.songs
        versions = np.arange(len(songs)) if self.config.rules.other_releases else songs.recordings
        popular = self._most_popular(self.playlists)
        rows = (
            {"rank": place, "song_id": int(songs.ids[song]), "release_id": release_id}
            for place, song in enumerate(popular, 1)
            for release_id in songs.ids[versions == versions[song]].tolist()
        )
        self.run.add_rows(popular_songs, rows, run_id=self.run.id)

    def _serve(self, fit_id: int, name: str, model: Parameters, audience: Audience) -> None:
        fitted = FittedModel(
            self._evaluate_and_fit(fit_id, name, model, audience), audience.catalog
        )
        self._rank_and_write(fit_id, name, fitted, audience)
        with self.run.timed("store", name):
            self.run.add_rows(weights, (w._asdict() for w in fitted.scorer.learned), fit_id=fit_id)
            writer = self.writers[audience.unit]
            if name in self.config.object_names and name not in ALL_MODELS:
                writer.write_reason(fit_id, "it was passed as an object, not by its import path")
            else:
                writer.write(fit_id, model, fitted)
        if audience is not self.playlists:
            self._write_newcomers_list(fit_id, audience)
        elif name in SIMILARITY_MODELS:
            self.similarity_scorers[name] = fitted.scorer

    def _write_newcomers_list(self, fit_id: int, audience: Audience) -> None:
        """Store the most popular songs under id 0, for listeners who arrive after this night."""
        ids = audience.catalog.songs.ids[self._most_popular(audience)][np.newaxis]
        unscored = np.full(ids.shape, np.nan), np.zeros(ids.shape, bool)
        rows = ListRows(np.array([0]), ids, *unscored, top=ids.size)
        write_lists(self.run.database, audience.table, fit_id, rows)

    def _most_popular(self, audience: Audience) -> Integers:
        catalog, flags = audience.catalog, audience.catalog.songs.flags
        asked = Asked.by_nobody(Queries.of_cues(empty_matrix((1, len(catalog.songs)))))
        wanted = self.config.run.top + _SPARE_POPULAR_SONGS
        spare = _SPARE_POPULAR_SONGS + _SPARE_FOR_FLAGS * bool((flags != "").any())
        [(ranked, *_)] = self.maker.lists(
            FittedModel(Popularity().fit(catalog), catalog), asked, spare
        )
        songs = np.extract(ranked != NONE, ranked)
        # Go on until a newcomer who avoids every flag would get a full list too.
        unflagged_before = np.cumsum(flags[songs] == "") - (flags[songs] == "")
        return np.extract(unflagged_before < wanted, songs)

    def _audiences_of(self, model: str) -> list[Audience]:
        return [audience for audience in self.audiences if model in audience.usual_models]

    def _evaluate_and_fit(
        self, fit_id: int, name: str, model: Parameters, audience: Audience
    ) -> Scorer:
        test, k = self.tests.get(audience.name), self.config.evaluation.k
        evaluating = [partial(test.judge, model, k)] if test else []
        results = timed_tasks([*evaluating, audience.fitting(model)], self.parallel_map)
        if test:
            self.progress(f"{name}: evaluating", 0)
            findings, seconds = next(results)
            self._store_findings(fit_id, findings, audience)
            self.run.add_timing("evaluate", name, seconds)
        self.progress(f"{name}: fitting", 0)
        [(scorer, seconds)] = results
        self.run.add_timing("fit", name, seconds)
        return cast(Scorer, scorer)

    def _store_findings(self, fit_id: int, findings: Findings, audience: Audience) -> None:
        k, self.findings[audience.name][fit_id] = self.config.evaluation.k, findings
        self.run.add_rows(metrics, as_rows(findings), fit_id=fit_id, protocol=audience.protocols[0])
        if isinstance(ndcg := findings[audience.main_key], Tally):
            everyone = audience.catalog.playlists
            tested = everyone.take(everyone.numbers_of(ndcg.units))
            unit = audience.unit
            rows = (
                {f"{unit}_source": source, f"{unit}_key": key, "ndcg": value}
                for source, key, value in zip(
                    tested.sources, tested.keys, ndcg.numerators, strict=True
                )
            )
            self.run.add_rows(unit_scores[unit], rows, fit_id=fit_id, k=k)

    def _rank_and_write(
        self, fit_id: int, name: str, fitted: FittedModel, audience: Audience
    ) -> None:
        """Rank and store every list. Later batches are ranked while one is written."""
        catalog, target = audience.catalog, (self.run.database, audience.table, fit_id)
        asked = Asked.by_everyone(audience.unit, audience.queries, catalog)
        start, writing, done, listed = perf_counter(), 0.0, 0, []
        for rows in self.maker.rows_to_store(fitted, asked):
            began = perf_counter()
            write_lists(*target, rows)
            listed.append(np.unique(rows.listed, return_counts=True))
            writing, done = writing + perf_counter() - began, done + len(rows.ids)
            self.progress(f"{name}: ranking", done / len(asked.ids))
        if (stored := count_lists(*target)) != len(asked.ids):
            raise SegueError(
                f"Only {stored:,} of {len(asked.ids):,} {audience.name} have a stored list."
            )
        if audience is self.playlists:
            ids, counts = map(np.concatenate, zip(*listed, strict=True))
            ids, places = np.unique(ids, return_inverse=True)
            with self.run.database.write_unseen() as connection:
                add_counts(connection, fit_id, ids, np.bincount(places, counts).astype(int))
        self.run.add_timing("rank", name, perf_counter() - start - writing)
        self.run.add_timing("write", name, writing)


def attempt(name: str, work: Callable[[], None]) -> str | None:
    """Do one model's part of the night, and return the error if it fails, as the rest may go on."""
    try:
        work()
    except (DatabaseFailedError, ClusterFailedError):
        raise
    except Exception as error:
        if is_interruption(error):
            raise KeyboardInterrupt from None
        log.error("%s failed: %s", name, explain(error), exc_info=not is_expected(error))
        return explain(error)
    return None
