"""The night: snapshot, evaluate, fit, rank, write, check, publish, prune."""

import logging
from collections.abc import Callable

from jobs import gate
from jobs.config import Config
from jobs.stages import Night, Progress, no_progress
from warehouse.baseline import paired_scores, published_counts
from warehouse.database import Database
from warehouse.errors import (
    BadInputError,
    DatabaseFailedError,
    ModelsFailedError,
    RunRejectedError,
    SegueError,
)
from warehouse.publishing import publish
from warehouse.retention import prune
from warehouse.runs import Run, only_night, start_run
from warehouse.snapshot import NO_PLAYLISTS, take_snapshot

log = logging.getLogger(__name__)


def run_night(
    database: Database,
    config: Config,
    progress: Progress = no_progress,
    *,
    force: bool = False,
    started: Callable[[int], object] = lambda run_id: None,
) -> int:
    """Publish every model's list for every playlist, and return the run's id.

    With `force`, the night is not compared with the last one.
    """
    shape = {"top": config.run.top, "default_model": config.run.default_model}
    with only_night(database):
        prune(database, config.run.keep)  # What a killed run left may be what fills the disk.
        with start_run(
            database, "nightly", config.model_dump(), seed=config.evaluation.seed, **shape
        ) as run:
            started(run.id)
            night = _read_catalogue(run, config, progress)
            failures = [failure for name in config.run.models if (failure := night.run_model(name))]
            if len(failures) == len(config.run.models):
                raise SegueError(f"Nothing was published: {'; '.join(failures)}.")
            night.store_popular_songs()
            if not force:
                _compare_with_last_night(night)
            publish(database, run.id, "; ".join(failures) or None)
        log.info("Run %d is published.", run.id)
        try:
            prune(database, config.run.keep)
        except DatabaseFailedError as error:
            log.warning("Old lists are left for the next run to prune. %s", error)
    if failures:
        raise ModelsFailedError(f"{'; '.join(failures)}. A failed model keeps its old lists.")
    return run.id


def _read_catalogue(run: Run, config: Config, progress: Progress) -> Night:
    progress("Reading the catalogue", 0)
    with run.timed("snapshot"):
        catalog = take_snapshot(run.database)
        run.describe(catalog)
    if not catalog.holdings.nnz:
        refusal = RunRejectedError if published_counts(run.database) else BadInputError
        raise refusal(NO_PLAYLISTS)
    log.info("Run %d: %s", run.id, catalog)
    return Night(run, config, catalog, progress)


def _compare_with_last_night(night: Night) -> None:
    run, limits, model = night.run, night.config.gate, night.config.run.default_model
    reasons = [
        gate.shrinkage(published_counts(run.database), night.catalog.counts, limits.max_shrink),
        gate.accuracy_drop(model, paired_scores(run.database, run.id, model), limits.max_drop),
    ]
    if any(reasons):
        raise RunRejectedError(
            f"Run {run.id} is rejected, and the last lists stay. {' '.join(filter(None, reasons))} "
            f"To publish it anyway: segue publish {run.id}. To rerun unchecked: segue run --force"
        )
