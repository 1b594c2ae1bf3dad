"""The night: snapshot, evaluate, fit, rank, write, publish."""

import logging

from jobs.config import Config
from jobs.evaluation.splits import TOO_SMALL, split_for_completion
from jobs.stages import Fit, Progress, no_progress
from warehouse.database import Database
from warehouse.publishing import publish
from warehouse.runs import start_run
from warehouse.snapshot import take_snapshot

log = logging.getLogger(__name__)


def run_night(database: Database, config: Config, progress: Progress = no_progress) -> int:
    """Publish every model's list for every playlist, and return the run's id."""
    models = {name: config.model(name) for name in config.run.models}
    testing = config.evaluation

    with start_run(database, "nightly", testing.seed, config.model_dump()) as run:
        progress("Reading the catalogue", 0)
        with run.timed("snapshot"):
            catalog = take_snapshot(database)
            run.describe(catalog)
        log.info("Run %d: %s", run.id, catalog)

        split = None
        if config.run.evaluate:
            split = split_for_completion(catalog, testing.playlists, testing.seed)
            if split is None:
                log.warning(TOO_SMALL)

        for name, model in models.items():
            fit = Fit.start(run, name, model, progress)
            if split:
                fit.evaluate(split, testing.k)
            fit.make_lists(catalog, config.run.top)

        publish(run)
        log.info("Run %d is published.", run.id)
    return run.id
