"""The refresh: bring the served lists up to date between nights, with the night's fitted models."""

import logging
from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection

from jobs.settings import Settings
from warehouse.data.restrictions import read_restrictions
from warehouse.db.database import SqlDatabase
from warehouse.db.locks import try_lock
from warehouse.errors import LockHeldError, NightNeededError
from warehouse.results.change_log import changed_since, has_new_changes
from warehouse.results.publishing import require_lists
from warehouse.results.runs import is_night_running
from warehouse.results.stored_models import Published, needs_files, read_column, served_fits
from warehouse.text import counted
from warehouse.units import Unit
from warehouse.wording import call

log = logging.getLogger(__name__)


class Refreshed(NamedTuple):
    """How many lists a model has made for playlists or listeners, and the night that fitted it."""

    model: str
    unit: Unit
    run_id: int
    lists: int


def refresh(database: SqlDatabase, settings: Settings) -> list[Refreshed]:
    """Replace the served lists that changes to playlists, listeners or the rules have outdated."""
    with try_lock(database, "refresh") as taken:
        if not taken:
            raise LockHeldError("Another refresh is under way.")
        if is_night_running(database):
            log.info("A night is running, so nothing is refreshed.")
            return []
        with database.read() as connection:
            require_lists(connection, None)
            fits = [fit for fit in served_fits(connection) if _may_refresh(fit, settings)]
            if not (fits and _is_due(connection, fits)):
                return []
        from jobs.serving.catching_up import catch_up  # An idle refresh does not wait for SciPy.

        made, failures = catch_up(database, settings, fits)
    counts: Counter[Published] = Counter()
    for fit, rows, _ in made:
        counts[fit] += len(rows.ids)
    done = [Refreshed(fit.model, fit.unit, fit.run_id, count) for fit, count in counts.items()]
    if failures:
        others = [f"{each.model} has made {counted(each.lists, 'list')}." for each in done]
        raise NightNeededError(" ".join([*failures, f"A night is needed: {call('run')}.", *others]))
    return done


def _is_due(connection: Connection, fits: list[Published]) -> bool:
    if has_new_changes(connection):
        return True
    restrictions = read_restrictions(connection, playable=needs_files(fits)).to_bytes()
    return any(
        fit.stamp is None
        or changed_since(connection, fit.unit, fit.stamp)
        or read_column(connection, fit, "restrictions") != restrictions
        for fit in fits
    )


def _may_refresh(fit: Published, settings: Settings) -> bool:
    unnamed = None if settings.knows(fit.model) else "the settings do not name it"
    if reason := fit.reason or unnamed:
        log.warning("The lists of %s wait for the next night: %s.", fit.model, reason)
    return not reason
