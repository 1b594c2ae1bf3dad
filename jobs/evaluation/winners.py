"""Adopt the winners of tuning."""

import logging

from jobs.models import RATING_MODELS
from jobs.settings import Config
from warehouse.db.database import Database
from warehouse.results.winners import newest_winners

log = logging.getLogger(__name__)


def with_winners(database: Database, config: Config) -> Config:
    """If `run.tuned`, each model's newest winner stands in for its defaults."""
    if not config.run.tuned:
        return config
    for_lists = newest_winners(database, config.tuning.listener_measure, ["listener"])
    winners = {name: for_lists[name] for name in for_lists.keys() - RATING_MODELS.keys()}
    winners |= newest_winners(database, config.tuning.rating_measure, ["prediction", "listener"])
    winners |= newest_winners(database, config.tuning.playlist_measure, ["playlist"])
    if not winners:
        log.warning("No model has a winner by the measures of [tuning] yet. Run `db.tune()`.")
    return config.with_defaults(winners)
