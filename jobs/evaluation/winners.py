"""Adopt the winners of tuning."""

import logging

from jobs.models import RATING_MODELS
from jobs.settings import Settings
from warehouse.db.database import SqlDatabase
from warehouse.results.winners import newest_winners
from warehouse.wording import call

log = logging.getLogger(__name__)


def with_winners(database: SqlDatabase, settings: Settings) -> Settings:
    """If `run.tuned`, each model's newest winner stands in for its defaults."""
    if not settings.run.tuned:
        return settings
    for_lists = newest_winners(database, settings.tuning.listener_measure, ["listener"])
    winners = {name: for_lists[name] for name in for_lists.keys() - RATING_MODELS.keys()}
    winners |= newest_winners(database, settings.tuning.rating_measure, ["prediction", "listener"])
    winners |= newest_winners(database, settings.tuning.playlist_measure, ["playlist"])
    if not winners:
        log.warning(f"No model has a winner by the measures of [tuning] yet. Run {call('tune')}.")
    return settings.with_defaults(winners)
