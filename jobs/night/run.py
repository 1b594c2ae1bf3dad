"""The nightly run: snapshot, evaluate, fit, rank, write, check, publish, prune."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jobs.compute import Progress, no_progress
from jobs.compute.threads import in_threads
from jobs.compute.workers import workers
from jobs.evaluation.winners import with_winners
from jobs.experiments.experiments import update_analysis
from jobs.models.kernels import starting_numba
from jobs.night import gate
from jobs.night.sharding import Sharding
from jobs.night.similar import store_similar
from jobs.night.stages import ModelResult, Night, UnitStages, prepare_stages, run_models
from jobs.serving.served import with_served_models
from jobs.settings import Settings
from jobs.settings.shelves import DISCOVER
from warehouse.activity import last_analysis
from warehouse.data.playable import warn_if_no_files
from warehouse.data.snapshot import Snapshot, describe_lack, take_full_snapshot
from warehouse.db.database import SqlDatabase
from warehouse.errors import (
    BadInputError,
    DatabaseFailedError,
    ModelsFailedError,
    RunRejectedError,
    SegueError,
)
from warehouse.experiments import assign_new_units, list_arms
from warehouse.libraries import describe_marks, mark_libraries
from warehouse.results.baseline import models_ahead, published_counts
from warehouse.results.change_log import stamp_changes
from warehouse.results.publishing import publish
from warehouse.results.retention import prune
from warehouse.results.runs import RunRecord, only_night, start_run
from warehouse.results.served import served_model
from warehouse.songs.store import count_songs, store_credits
from warehouse.text import listed, split_flags
from warehouse.units import Unit
from warehouse.wording import call

log = logging.getLogger(__name__)


def run_night(
    database: SqlDatabase,
    settings: Settings,
    progress: Progress = no_progress,
    *,
    force: bool = False,
    started: Callable[[int], object] = lambda run_id: None,
) -> int:
    """Publish every model's list for every playlist and listener, and return the run's id.

    With `force`, skip the checks that compare this night with the last published one.
    """
    settings = with_served_models(database, with_winners(database, settings))
    shape = settings.run.model_dump(include={"top", "default_model", "listener_model"})
    shape["avoid"] = "|".join(settings.rules.avoid) or None
    shape["other_versions"] = settings.rules.other_releases
    shape["playable"] = settings.rules.playable
    discover = settings.shelves[DISCOVER]
    shape |= {
        "discover_title": discover.title,
        "discover_size": discover.size if discover.enabled else 0,
    }
    with database.for_many_transactions() as database, only_night(database):
        prune(database, settings.run.keep)  # A killed run's leftovers may be filling the disk.
        with start_run(
            database, "nightly", settings.model_dump(), seed=settings.evaluation.seed, **shape
        ) as run:
            started(run.id)
            with workers(settings.run.dask, in_threads) as parallel_map:
                last_change = stamp_changes(database)
                snapshot = _read_catalogue(run, settings, progress)
                sharding = Sharding.of(run, parallel_map)
                night = Night(run, settings, snapshot, last_change, progress, sharding)
                _warn_of_idle_words(settings, snapshot)
                stages = prepare_stages(night)
                results = run_models(night, stages)
                failures = [result.failure for result in results if result.failure]
                if len(failures) == len(results):
                    raise SegueError(f"Nothing was published: {'; '.join(failures)}.")
                failures += filter(None, [store_similar(night, results)])
            for each in stages:
                each.store_comparisons(results)
                each.store_popular_songs()
            _keep_experiments_going(database, {result.name for result in results})
            if not force:
                _compare_with_last_night(night, stages, results)
            publish(database, run.id, "; ".join(failures) or None)
        log.info("Run %d is published.", run.id)
        _warn_of_better_models(run)
        _analyse_experiments(database)
        try:
            prune(database, settings.run.keep)
        except DatabaseFailedError as error:
            log.warning("Old lists are left for the next run to prune. %s", error)
    if failures:
        raise ModelsFailedError(
            f"{'; '.join(failures)}. A failed model keeps its old lists.", run_id=run.id
        )
    return run.id


def _read_catalogue(run: RunRecord, settings: Settings, progress: Progress) -> Snapshot:
    progress("Reading the catalogue", 0)
    with run.timed("snapshot"), starting_numba(count_songs(run.database)):
        snapshot = take_full_snapshot(
            run.database,
            if_names_changed=store_credits,
            playable=settings.rules.playable,
            sample=settings.run.sample,
        )
        run.describe(snapshot)
    if not (snapshot.catalog.holdings.nnz or snapshot.listening):
        refusal = RunRejectedError if published_counts(run.database) else BadInputError
        raise refusal(describe_lack("any"))
    log.info("Run %d: %s", run.id, snapshot)
    if notice := gate.thinness(snapshot.catalog):
        log.warning(notice)
    if settings.rules.playable:
        with run.database.read() as connection:
            warn_if_no_files(connection)
    if marked := mark_libraries(run.database, {*snapshot.libraries.tolist()}):
        log.warning("%s To undo that, set playlists.is_library to false.", describe_marks(marked))
    return snapshot


def _warn_of_idle_words(settings: Settings, snapshot: Snapshot) -> None:
    """Name the words that are avoided, or that filter a shelf, and that no song has."""
    catalog, listeners = snapshot.catalog, snapshot.listening.listeners
    genres = split_flags(*catalog.genre_names[np.diff(catalog.genres.indptr) > 0])
    avoided = split_flags(*{*settings.rules.avoid, *catalog.units.avoid, *listeners.avoid})
    if idle := avoided - genres - split_flags(*{*snapshot.restrictions.flags.values()}):
        log.warning(
            "No song has the flag or genre %s, so avoiding it has no effect.", listed(sorted(idle))
        )
    for name, shelf in settings.shelves.items():
        if idle := split_flags(*shelf.genres) - genres:
            log.warning(
                "No song has the genre %s, which the shelf %s asks for.", listed(sorted(idle)), name
            )


def _keep_experiments_going(database: SqlDatabase, ran: set[str]) -> None:
    """Assign new playlists and listeners to A/B arms, and warn of arms with older lists."""
    for experiment in assign_new_units(database):
        models = {arm.model for arm in experiment.arms}
        if models & ran and (stale := sorted(models - ran)):
            log.warning(
                "%s is in the experiment %s but not in this run, so its lists are older.",
                *(" and ".join(stale), experiment.name),
            )


def _analyse_experiments(database: SqlDatabase) -> None:
    """Analyse the running A/B tests, and the stopped ones whose events have changed."""
    arms: list[Any] = [*list_arms(database).values]
    for name, stopped_at in {arm.experiment: arm.stopped_at for arm in arms}.items():
        try:
            if not (stopped_at and last_analysis(database, name).is_current):
                update_analysis(database, name)
        except SegueError as error:  # The night is published already.
            log.warning("The A/B test %s keeps its last analysis. %s", name, error)


def _compare_with_last_night(
    night: Night, stages: Sequence[UnitStages], results: Sequence[ModelResult]
) -> None:
    run, limits = night.run, night.settings.gate
    reasons = [
        gate.shrinkage(published_counts(run.database), night.snapshot.counts, limits.max_shrink)
    ]
    for each in stages:
        model, pairs = gate.paired_scores(night, each.data, results)
        reasons.append(gate.accuracy_drop(model, pairs, limits.max_drop, each.data.unit))
    if any(reasons):
        raise RunRejectedError(
            f"Run {run.id} is rejected, and the last lists stay. "
            f"{' '.join(filter(None, reasons))} To publish it anyway, use "
            f"{call('publish', run.id)}. To run again without this check, use "
            f"{call('run', force=True)}.",
            run_id=run.id,
        )


def _warn_of_better_models(run: RunRecord) -> None:
    for unit in Unit:
        served = served_model(run.database, unit)
        if served and (ahead := models_ahead(run.database, run.id, served, unit)):
            log.warning(
                "The %ss are served %s, whose NDCG in this run is significantly behind that of %s. "
                "To serve another model, set run.%s.",
                *(unit, served, ", ".join(ahead), unit.model_setting),
            )
