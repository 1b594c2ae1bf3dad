"""The refresh: make lists for what has changed since the night, from the night's fitted models."""

import logging
from typing import NamedTuple

from jobs.config import Config
from warehouse.db.database import Database
from warehouse.db.locks import try_lock
from warehouse.errors import LockHeldError, NightNeededError
from warehouse.results.change_log import changed_since, has_new_changes, stamp_changes
from warehouse.results.publishing import require_lists
from warehouse.results.runs import is_night_running
from warehouse.results.stored_models import Published, served_fits
from warehouse.text import counted

log = logging.getLogger(__name__)


class Refreshed(NamedTuple):
    """How many lists a model has made for playlists or listeners, and the night that fitted it."""

    model: str
    unit: str
    run_id: int
    lists: int


def refresh(database: Database, config: Config) -> list[Refreshed]:
    """Replace the served lists of the playlists and listeners that are new or have changed."""
    with try_lock(database, "refresh") as taken:
        if not taken:
            raise LockHeldError("Another refresh is under way.")
        if is_night_running(database):
            log.info("A night is running, so nothing is refreshed.")
            return []
        with database.read() as connection:
            require_lists(connection, None)
            served = [fit for fit in served_fits(connection) if _may_refresh(fit, config)]
            stored = [fit for fit in served if fit.stamp is not None]
            is_due = has_new_changes(connection) or any(
                changed_since(connection, fit.unit, fit.stamp or 0) for fit in stored
            )
        done, unusable = _catch_up(database, config) if stored and is_due else ([], [])
    if lacking := sorted({fit.model for fit in served if fit not in stored} | {*unusable}):
        made = "".join(f" {each.model} has made {counted(each.lists, 'list')}." for each in done)
        raise NightNeededError(
            f"No usable fit of {' or '.join(lacking)} is stored, as happens after an upgrade or an "
            f"erasure, so a night is needed first: `db.run()`.{made}"
        )
    return done


def _catch_up(database: Database, config: Config) -> tuple[list[Refreshed], list[str]]:
    """Return what was refreshed, and the names of the models that could not be loaded."""
    # This loads NumPy and SciPy, which a refresh without changes does without.
    from jobs.serving.new_lists import make_lists
    from warehouse.results.refreshed import publish_refreshed

    stamp = stamp_changes(database)
    with database.read() as connection:
        stored = [
            fit
            for fit in served_fits(connection)
            if fit.stamp is not None and not _obstacle(fit, config)
        ]
        made = [make_lists(database, connection, config, fit) for fit in stored]
    ready = [each for each in made if each is not None]
    if not publish_refreshed(database, ready, stamp):
        log.info("What is published changed meanwhile, so nothing is refreshed.")
        ready = []
    done = [Refreshed(fit.model, fit.unit, fit.run_id, len(ids)) for fit, ids, *_ in ready]
    unusable = [fit.model for fit, each in zip(stored, made, strict=True) if each is None]
    return [each for each in done if each.lists], unusable


def _may_refresh(fit: Published, config: Config) -> bool:
    if reason := _obstacle(fit, config):
        log.warning("The lists of %s wait for the next night: %s.", fit.model, reason)
    return not reason


def _obstacle(fit: Published, config: Config) -> str | None:
    """A name in the database is not trusted to say which code to import."""
    if ":" in fit.model and fit.model not in config.named_models:
        return "the settings do not name it"
    return fit.reason
