"""The work of a refresh: make the outdated lists of published fits again, and publish them."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import Connection

from jobs.serving.asking import ask
from jobs.serving.lists import ListMaker
from jobs.serving.shelves import ShelfMaker, shelves_of_night
from jobs.serving.store import FittedModel, ModelWriter, fit_model, load_model
from jobs.settings import RuleSettings, Settings
from warehouse.data.restrictions import Restrictions, read_restrictions
from warehouse.data.unit_songs import read_unit_songs
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError, BrokenModelError
from warehouse.results.change_log import stamp_changes
from warehouse.results.outdated import find_outdated
from warehouse.results.refreshed import NewLists, publish_refreshed
from warehouse.results.stored_models import Published, needs_files, published_fits

log = logging.getLogger(__name__)

_UNITS_AT_ONCE = 10_000


def catch_up(
    database: SqlDatabase, settings: Settings, fits: Sequence[Published]
) -> tuple[list[NewLists], list[str]]:
    """Return the lists that were published, and a sentence on each model that could make none."""
    stamp, models, failures = stamp_changes(database), {}, []
    for fit in fits:
        try:
            models[fit.fit_id, fit.unit] = _load_or_refit(database, settings, fit, stamp)
        except (BadInputError, BrokenModelError) as error:
            failures.append(f"{fit.model} is not stored, and could not be fitted again. {error}")
    with database.read() as connection:
        restrictions = read_restrictions(connection, playable=needs_files(fits))
        loaded = {
            fit: fitted
            for fit in published_fits(connection)
            if fit.stamp is not None and (fitted := models.get((fit.fit_id, fit.unit)))
        }
        made = [
            new for fit in loaded for new in _new_lists(connection, fit, loaded[fit], restrictions)
        ]
    if not publish_refreshed(database, [*loaded], made, stamp, restrictions.to_bytes()):
        log.info("What is published changed meanwhile, so nothing is refreshed.")
        made = []
    return made, failures


def _load_or_refit(
    database: SqlDatabase, settings: Settings, fit: Published, stamp: int
) -> FittedModel:
    """An erasure deletes the stored models, and an upgrade can leave them unreadable."""
    model = settings.registry.get(fit.model, **fit.params)
    with database.read() as connection:
        if stored := load_model(database, connection, fit, model):
            return stored
    log.info("%s is not stored for %ss, so it is fitted again.", fit.model, fit.unit)
    fitted = fit_model(database, fit.unit, model, fit.sample)
    ModelWriter(database, fit.run_id, fit.unit, stamp).write(fit.fit_id, model, fitted)
    return fitted


def _new_lists(
    connection: Connection, fit: Published, fitted: FittedModel, restrictions: Restrictions
) -> Iterator[NewLists]:
    """Yield the lists and shelves that replace the outdated ones, under the night's settings."""
    night = fit.settings
    maker = ListMaker(fitted, RuleSettings(**night["rules"]), night["run"]["top"], restrictions)
    shelver = ShelfMaker(maker, shelves_of_night(night) if fit.is_default else {}, fit.unit)
    outdated = find_outdated(connection, fit, restrictions, maker.rule_settings.avoid)
    ids = sorted(outdated.certain | outdated.possible)
    for start in range(0, len(ids), _UNITS_AT_ONCE):
        units = read_unit_songs(connection, fit.unit, ids[start : start + _UNITS_AT_ONCE])
        if not len(units.ids):
            continue
        asked = ask(connection, fitted.catalog, units, fit, restrictions)
        made = shelver.rows_to_store(asked, shelver.read_earlier(connection, fit.fit_id, asked.ids))
        has_gained = {
            row.unit_id for row in made if outdated.freed.intersection(row.song_ids.tolist())
        }
        rows = maker.rows_to_store(asked)
        is_certain = np.isin(rows.ids, [*outdated.certain, *has_gained])
        kept = rows.take(is_certain | np.isin(rows.song_ids, [*outdated.freed]).any(axis=1))
        if theirs := {*kept.ids.tolist()}:
            yield NewLists(fit, kept, [row for row in made if row.unit_id in theirs])
