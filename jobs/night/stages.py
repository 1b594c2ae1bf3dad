"""The stages of the nightly run. Each records its duration and its results."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from jobs.compute import Progress
from jobs.compute.threads import in_turn
from jobs.compute.workers import timed
from jobs.evaluation.datasets import Dataset, ListenerData, PlaylistData
from jobs.evaluation.metrics.estimates import RMSE, Findings, as_rows
from jobs.evaluation.shelves import judge_shelves
from jobs.evaluation.splits.base import Split
from jobs.models import ALL_MODELS
from jobs.models.base import Parameters, Queries, Scorer, Weight
from jobs.models.popularity import Popularity
from jobs.night.listing import Everyone, Listed, ListWork, ShelfWork
from jobs.night.rests import RestKeeper
from jobs.night.sharding import Sharding, shard_size
from jobs.serving.asking import UnitQueries
from jobs.serving.lists import SPARE_SONGS, ListMaker
from jobs.serving.shelves import ShelfMaker
from jobs.serving.store import FittedModel, ModelWriter
from jobs.settings import Settings
from warehouse.data.arrays import NONE, Integers, empty_matrix
from warehouse.data.snapshot import Snapshot, describe_lack
from warehouse.errors import (
    BadInputError,
    ClusterFailedError,
    DatabaseFailedError,
    SegueError,
    explain,
    is_expected,
    is_interruption,
)
from warehouse.results.lists import add_counts, count_lists
from warehouse.results.runs import RunRecord
from warehouse.results.shards import Shard, shards_of
from warehouse.results.stored_models import default_fit_id, published_fits
from warehouse.schema.results import comparisons, fits, metrics, weights
from warehouse.schema.serving import popular_songs
from warehouse.text import counted
from warehouse.units import Unit

log = logging.getLogger(__name__)

SIMILARITY_MODELS = ("blend", "noisy_bayes")  # Similar songs come from the first that has run.
# Extra songs replace those that a newcomer already has, or that are blocked later.
_SPARE_POPULAR_SONGS = 100
_SPARE_FOR_FLAGS = 1000


class Night(NamedTuple):
    """What every stage of one nightly run works with."""

    run: RunRecord
    settings: Settings
    snapshot: Snapshot
    last_change: int  # The change log's position when the snapshot was taken.
    progress: Progress
    sharding: Sharding

    def list_maker(self, fitted: FittedModel) -> ListMaker:
        """Return a maker that uses one thread, as each shard does."""
        rules, top = self.settings.rules, self.settings.run.top
        return ListMaker(fitted, rules, top, self.snapshot.restrictions, in_turn)


class ModelResult(NamedTuple):
    """How one model's part of the night went.

    findings  What its test found, for each unit that has its lists. It is empty if none was made.
    scorer    The fitted model, only if similar songs may come from it. Others are let go.
    failure   What went wrong, if anything did.
    """

    name: str
    fit_id: int
    findings: dict[Unit, Findings]
    scorer: Scorer | None
    failure: str | None = None


@dataclass(frozen=True)
class UnitStages:
    """The stages that a night goes through for playlists, and again for listeners."""

    night: Night
    data: Dataset
    test: Split | None
    writer: ModelWriter
    keeper: RestKeeper
    _listed_fit_ids: list[int] = field(default_factory=list, init=False)

    @cached_property
    def everyone(self) -> Everyone:
        """The snapshot's queries are used if it has them all, unless workers read their own."""
        unit, catalog, snapshot = self.data.unit, self.data.catalog, self.night.snapshot
        if self.night.sharding.address or snapshot.is_sample(unit):
            return Everyone(unit, catalog, snapshot.restrictions, None)
        asked = UnitQueries.by_everyone(unit, self.data.queries(), catalog)
        asked = asked.with_feedback(catalog, snapshot.dismissed[unit], snapshot.restrictions)
        return Everyone(unit, catalog, snapshot.restrictions, asked)

    @cached_property
    def shards(self) -> list[Shard]:
        night, unit, catalog = self.night, self.data.unit, self.data.catalog
        songs = max(night.settings.run.top + SPARE_SONGS, catalog.holdings.nnz / len(catalog.units))
        with night.run.database.read() as connection:
            return shards_of(
                connection, unit, shard_size(night.snapshot.counts[unit.plural], songs)
            )

    def run_model(self, fit_id: int, name: str, model: Parameters) -> tuple[Findings, Scorer]:
        """Evaluate and fit a model, write its lists, and store it."""
        findings, scorer = self._evaluate_and_fit(fit_id, name, model)
        fitted, run = FittedModel(scorer, self.data.catalog, self.data.stock), self.night.run
        maker = self.night.list_maker(fitted)
        self._rank_and_write(fit_id, name, maker)
        if name == getattr(self.night.settings.run, self.data.unit.model_setting):
            with run.timed("shelves", name):
                self._write_shelves(fit_id, maker)
        with run.timed("store", name):
            run.add_rows(weights, (each._asdict() for each in scorer.learned), fit_id=fit_id)
            if name in self.night.settings.registry.objects and name not in ALL_MODELS:
                reason = "it was passed as an object, not by its import path"
                self.writer.write_reason(fit_id, reason)
            else:
                self.writer.write(fit_id, model, fitted)
        return findings, scorer

    def store_comparisons(self, results: Sequence[ModelResult]) -> None:
        """Store pairwise tests between the models on NDCG, and on RMSE where they have one."""
        tested = {r.fit_id: found for r in results if (found := r.findings.get(self.data.unit))}
        if len(tested) > 1:
            from jobs.evaluation.comparison import explore  # SciPy's functions load slowly.

            rows = explore(tested, [RMSE, self.data.main_key])
            self.night.run.add_rows(comparisons, rows, protocol=self.data.usual_protocol.name)

    def store_popular_songs(self) -> None:
        """Store the most popular songs, as the list for those who arrive after this night."""
        catalog, night = self.data.catalog, self.night
        is_plain = ~np.isin(catalog.songs.ids, [*night.snapshot.restrictions.flags])
        nobody = UnitQueries.by_nobody(Queries.of_cues(empty_matrix((1, len(catalog.songs)))))
        spare = _SPARE_POPULAR_SONGS + _SPARE_FOR_FLAGS * (not is_plain.all())
        fitted = FittedModel(Popularity().fit(catalog), catalog)
        ranked = night.list_maker(fitted).lists(nobody._replace(unit=self.data.unit), spare).songs
        songs = np.extract(ranked != NONE, ranked)
        # Go on until a newcomer who avoids every flag would get a full list too.
        plain_before: Integers = np.cumsum(is_plain[songs]) - is_plain[songs]
        ids = catalog.songs.ids[songs[plain_before < night.settings.run.top + _SPARE_POPULAR_SONGS]]
        rows = ({"rank": rank, "song_id": each} for rank, each in enumerate(ids.tolist(), 1))
        night.run.add_rows(popular_songs, rows, run_id=night.run.id, unit=self.data.unit)

    def _evaluate_and_fit(
        self, fit_id: int, name: str, model: Parameters
    ) -> tuple[Findings, Scorer]:
        night, parallel_map = self.night, self.night.sharding.parallel_map
        findings: Findings = {}
        learned: Sequence[Weight] = ()
        if self.test:
            night.progress(f"{name}: evaluating", 0)
            testing = partial(self.test.judge, model, night.settings.evaluation.k)
            (findings, learned), seconds = timed(testing, parallel_map)
            self._store_findings(fit_id, findings)
            night.run.add_timing("evaluate", name, seconds)
        night.progress(f"{name}: fitting", 0)
        scorer, seconds = timed(self.data.fitting(model, learned), parallel_map)
        night.run.add_timing("fit", name, seconds)
        return findings, scorer

    def _store_metrics(self, fit_id: int, findings: Findings) -> None:
        protocol = self.data.usual_protocol.name
        self.night.run.add_rows(metrics, as_rows(findings), fit_id=fit_id, protocol=protocol)

    def _store_findings(self, fit_id: int, findings: Findings) -> None:
        data, run, unit = self.data, self.night.run, self.data.unit
        self._store_metrics(fit_id, findings)
        rows = (
            {f"{unit}_source": source, f"{unit}_key": key, "ndcg": value}
            for (source, key), value in data.scores_by_key(findings).items()
        )
        cut = data.usual_protocol.cut
        when = None if cut is None else datetime.fromtimestamp(cut, UTC)
        run.add_rows(unit.scores, rows, fit_id=fit_id, k=data.main_key.k, cut=when)

    def _rank_and_write(self, fit_id: int, name: str, maker: ListMaker) -> None:
        """Rank and store every list, both at once."""
        night, run, unit, catalog = self.night, self.night.run, self.data.unit, self.data.catalog
        start, made, times = perf_counter(), [], np.zeros(len(catalog.songs), np.int64)

        def collect(listed: Listed) -> None:
            made.append(listed.lists)
            times[catalog.song_numbers(listed.song_ids)] += listed.times

        with run.database.read() as connection:
            keeper = self.keeper.for_model(connection, name, self._listed_fit_ids)
        work = ListWork(self.everyone, fit_id, maker, keeper)
        progress = partial(night.progress, f"{name}: ranking")
        writing = night.sharding.work_through(work, self.shards, progress, collect)
        if (stored := count_lists(run.database, unit.lists, fit_id)) != sum(made):
            raise SegueError(f"Only {stored:,} of {sum(made):,} {unit}s have a stored list.")
        with run.database.write_unseen() as connection:
            add_counts(connection, fit_id, unit, catalog.songs.ids, times)
        self._listed_fit_ids.append(fit_id)
        seconds = perf_counter() - start
        run.add_timing("rank", name, (1 - writing) * seconds)
        run.add_timing("write", name, writing * seconds)

    def _write_shelves(self, fit_id: int, maker: ListMaker) -> None:
        """Store everyone's shelves, and how well their kinds did at the night's cut in time."""
        night, unit = self.night, self.data.unit
        if not (shelver := ShelfMaker(maker, night.settings.shelves, unit)).kinds:
            return
        if maker.fitted.stock:
            with night.run.database.read() as connection:
                before = default_fit_id(published_fits(connection), unit)
            work = ShelfWork(self.everyone, fit_id, before, shelver)
            progress = partial(night.progress, "Filling the shelves")
            night.sharding.work_through(work, self.shards, progress)
        if self.test:
            self._store_metrics(fit_id, judge_shelves(self.data, self.test))


def prepare_stages(night: Night) -> list[UnitStages]:
    """Return the stages of each unit that has both data and models."""
    settings, snapshot, run = night.settings, night.snapshot, night.run
    datasets = [
        PlaylistData(settings, snapshot.catalog),
        ListenerData(settings, snapshot.listening),
    ]
    if not (usable := [data for data in datasets if data and data.usual_models]):
        raise BadInputError(describe_lack(next(data.kind for data in datasets if not data)))
    state, stages = (night.last_change, snapshot.restrictions.to_bytes()), []
    for data in usable:
        test = data.nightly_test() if settings.run.evaluate else None
        if settings.run.evaluate and not test:
            log.warning(data.why_untestable)
        elif test:
            data.announce_test(data.usual_protocol)
        writer = ModelWriter(run.database, run.id, data.unit, *state)
        with run.database.read() as connection:
            keeper = RestKeeper.of(connection, settings, data.unit)
        stages.append(UnitStages(night, data, test, writer, keeper))
    return stages


def run_models(night: Night, stages: Sequence[UnitStages]) -> list[ModelResult]:
    """Run each of the night's models for the units that it suits."""
    return [
        _run_model(night, name, suited)
        for name in night.settings.night_models
        if (suited := [each for each in stages if name in each.data.usual_models])
    ]


def _run_model(night: Night, name: str, stages: Sequence[UnitStages]) -> ModelResult:
    model, run, units = night.settings.registry.get(name), night.run, {s.data.unit for s in stages}
    flags = {unit.is_fitted.name: unit in units for unit in Unit}
    fit_id, findings, scorer = run.add_fit(name, model.model_dump(), **flags), {}, None
    try:
        for each in stages:
            findings[each.data.unit], scorer = each.run_model(fit_id, name, model)
    except Exception as error:
        run.update(fits, fit_id, error=(reason := survive(name, error)))
        return ModelResult(name, fit_id, {}, None, f"{name} failed ({reason})")
    run.update(fits, fit_id, has_lists=True)
    written = sum(night.snapshot.counts[each.data.unit.plural] for each in stages)
    log.info("%s: %s written", name, counted(written, "list"))
    return ModelResult(name, fit_id, findings, scorer if name in SIMILARITY_MODELS else None)


def survive(name: str, error: Exception) -> str:
    """Log and return what went wrong in one part of the night, or raise if no part can go on."""
    if isinstance(error, DatabaseFailedError | ClusterFailedError):
        raise error
    if is_interruption(error):
        raise KeyboardInterrupt from None
    log.error("%s failed: %s", name, explain(error), exc_info=not is_expected(error))
    return explain(error)
