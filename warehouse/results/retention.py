"""Delete old lists that can no longer be served or rolled back to. Their metrics are kept."""

import logging
from collections import Counter

from sqlalchemy import Connection, Table, delete, exists, func, select, update

from warehouse.db.database import SqlDatabase
from warehouse.db.locks import publish_lock
from warehouse.db.postgres import SCHEMA
from warehouse.errors import DatabaseFailedError
from warehouse.results.change_log import prune_changes
from warehouse.results.publishing import STANDING_FITS
from warehouse.results.stored_models import prune_models
from warehouse.schema.operations import changes, stored_arrays
from warehouse.schema.results import (
    fits,
    listed_songs,
    listener_lists,
    lists,
    metrics,
    rests,
    runs,
    shelf_lists,
    similar_artist_lists,
    similar_song_lists,
)
from warehouse.schema.serving import popular_songs
from warehouse.units import Unit

log = logging.getLogger(__name__)

LISTS_PER_DELETE = 10_000
_LISTS = (
    *(lists, listed_songs, listener_lists, shelf_lists, rests),
    *(similar_song_lists, similar_artist_lists),
)
_OF_A_FIT = [unit.scores for unit in Unit]  # These small tables go when the fit's lists do.


def prune(database: SqlDatabase, keep: int) -> None:
    """Delete old lists, keeping each model's last `keep` published fits.

    The caller must hold the lock on nightly runs. Fits are first marked, so that no rollback can
    choose them, and their lists are then deleted in short transactions. If this is interrupted, the
    next call finishes the work.
    """
    with publish_lock(database) as connection:
        unwanted = fits.c.has_lists & fits.c.id.not_in(_fits_to_keep(connection, keep))
        connection.execute(update(fits).where(unwanted).values(has_lists=False))
        prunable = [
            (table, fit_id)
            for table in _LISTS
            for fit_id in connection.scalars(
                select(fits.c.id).where(
                    ~fits.c.has_lists, exists().where(table.c.fit_id == fits.c.id)
                )
            )
        ]
    for table, fit_id in prunable:
        _delete_lists(database, table, fit_id)
    _delete_related_rows(database)
    if not database.is_sqlite:
        _vacuum(database)


def _vacuum(database: SqlDatabase) -> None:
    """Make the deleted rows' space reusable. Do not truncate, because that would block readers.

    VACUUM runs outside a transaction, where the role's own `statement_timeout` applies.
    """
    # Statistics of the arrays would take long to gather, and no query filters on them.
    large = (f"{t} ({', '.join(t.primary_key.columns.keys())})" for t in (*_LISTS, stored_arrays))
    names = ", ".join(f"{SCHEMA}.{each}" for each in (*large, *_OF_A_FIT, popular_songs, changes))
    try:
        with database.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql(f"VACUUM (ANALYZE, TRUNCATE false) {names}")
    except DatabaseFailedError as error:
        log.warning("Reclaiming the space of old lists is left to autovacuum. %s", error)


def _fits_to_keep(connection: Connection, keep: int) -> list[int]:
    """Return the ids of the fits to keep: each model's last `keep` standing fits.

    The fits of the last published or rejected run are kept too, because a run that was rejected or
    rolled back may still be published.
    """
    wanted, seen = [], Counter[str]()
    for fit in connection.execute(STANDING_FITS):
        seen[fit.model] += 1
        if seen[fit.model] <= keep:
            wanted.append(fit.id)
    whole = fits.c.has_lists & runs.c.status.in_(["published", "rejected"])
    last = connection.scalar(select(func.max(runs.c.id)).join(fits).where(whole))
    return [*wanted, *connection.scalars(select(fits.c.id).where(fits.c.run_id == last))]


def _delete_lists(database: SqlDatabase, table: Table, fit_id: int) -> None:
    fit, unit_id, *_ = table.primary_key
    ours = fit == fit_id
    last = select(unit_id).where(ours).order_by(unit_id)
    while True:
        with database.write_unseen() as connection:
            bound = connection.scalar(last.offset(LISTS_PER_DELETE).limit(1))
            batch = ours if bound is None else ours & (unit_id < bound)
            connection.execute(delete(table).where(batch))
        if bound is None:
            return


def _delete_related_rows(database: SqlDatabase) -> None:
    """Delete the rows that belong with pruned lists, and the metrics of failed nights."""
    nightly = select(fits.c.id).join(runs).where(runs.c.kind == "nightly")
    pruned = nightly.where(~fits.c.has_lists)
    with database.write() as connection:
        for statement in (
            *(delete(table).where(table.c.fit_id.in_(pruned)) for table in _OF_A_FIT),
            delete(metrics).where(metrics.c.fit_id.in_(nightly.where(runs.c.status == "failed"))),
            delete(popular_songs).where(
                popular_songs.c.run_id.not_in(select(fits.c.run_id).where(fits.c.has_lists))
            ),
        ):
            connection.execute(statement)
    with database.write_unseen() as connection:
        prune_models(connection)
    with publish_lock(database) as connection:
        prune_changes(connection)
