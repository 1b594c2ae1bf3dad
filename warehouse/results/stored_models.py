"""Store the nights' fitted models, each as a layout and the arrays that it names."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, or_, select, update

from warehouse.db.database import Database, driver, is_sqlite
from warehouse.schema.experiments import arms, experiments
from warehouse.schema.refreshing import stored_arrays, stored_models
from warehouse.schema.results import fits, published, runs

# Raise this with every change to how a model is packed, or to what its stored arrays mean.
FORMAT = "1"
_BYTES_PER_PART = 1 << 24  # This is far below either database's limit for a value.


class Published(NamedTuple):
    """A model's published fit for playlists or for listeners.

    `stamp` is None if the fitted model is missing, or is of another format. `reason` says why the
    night could not store it.
    """

    model: str
    unit: str
    fit_id: int
    run_id: int
    params: dict[str, Any]
    settings: dict[str, Any]
    stamp: int | None
    reason: str | None


def write_model(
    database: Database, run_id: int, unit: str, arrays: Mapping[str, memoryview], **columns: object
) -> None:
    """Store a row of `stored_models`, after those of its arrays that the run has not stored yet."""
    with database.read() as connection:
        ours = select(stored_arrays.c.digest).filter_by(run_id=run_id, unit=unit)
        known = set(connection.scalars(ours))
    marks = "?, ?, ?, ?, ?" if database.is_sqlite else "%s, %s, %s, %s, %b"
    parts = [
        (run_id, unit, digest, part, arrays[digest][start : start + _BYTES_PER_PART])
        for digest in arrays.keys() - known
        for part, start in enumerate(range(0, len(arrays[digest]), _BYTES_PER_PART))
    ]
    while parts:  # Each transaction is short, so that other writers need not wait.
        with database.write_unseen() as connection:
            written = 0
            while parts and written < _BYTES_PER_PART:
                row = parts.pop()
                driver(connection).execute(f"INSERT INTO stored_arrays VALUES ({marks})", row)
                written += len(row[-1])
    with database.write_unseen() as connection:
        connection.execute(insert(stored_models).values(unit=unit, format=FORMAT, **columns))


def read_layout(connection: Connection, fit: Published) -> str | None:
    query = select(stored_models.c.layout).filter_by(fit_id=fit.fit_id, unit=fit.unit)
    layout: str | None = connection.scalar(query)
    return layout


def read_array(connection: Connection, fit: Published, digest: str) -> bytearray:
    query = (
        "SELECT bytes FROM stored_arrays WHERE run_id = ? AND unit = ? AND digest = ? ORDER BY part"
    )
    key, raw, whole = (fit.run_id, fit.unit, digest), driver(connection), bytearray()
    if is_sqlite(connection):
        parts = raw.execute(query, key)
    else:
        parts = raw.execute(query.replace("?", "%s"), key, binary=True)
    for (part,) in parts:
        whole += part
    return whole


def published_fit(connection: Connection, unit: str, model: str) -> Published | None:
    return next(iter(_published(connection, unit, [model])), None)


def served_fits(connection: Connection) -> list[Published]:
    """Return the fits that someone is served: the default ones, and those of running A/B tests."""
    found = []
    for unit, flag in {"playlist": "served", "listener": "serves_listeners"}.items():
        armed = select(arms.c.model).join(experiments).filter_by(unit=unit, stopped_at=None)
        served = select(published.c.model).where(
            or_(published.c[flag], published.c.model.in_(armed))
        )
        found += _published(connection, unit, connection.scalars(served).all())
    return found


def advance(connection: Connection, fit: Published, stamp: int) -> None:
    """Record that the fit's lists reflect all changes up to this stamp."""
    ours = update(stored_models).filter_by(fit_id=fit.fit_id, unit=fit.unit)
    connection.execute(ours.values(stamp=stamp))


def prune_models(connection: Connection) -> None:
    """Delete the models whose lists are pruned, and the arrays of runs that have no model left."""
    pruned = select(fits.c.id).where(~fits.c.has_lists)
    connection.execute(delete(stored_models).where(stored_models.c.fit_id.in_(pruned)))
    kept = select(fits.c.run_id).join(stored_models)
    connection.execute(delete(stored_arrays).where(stored_arrays.c.run_id.not_in(kept)))


def drop_models(connection: Connection, unit: str | None) -> None:
    """Delete every stored model for this unit, or for both."""
    for table in (stored_models, stored_arrays):
        connection.execute(delete(table).filter_by(unit=unit) if unit else delete(table))


def _published(connection: Connection, unit: str, models: Collection[str]) -> list[Published]:
    is_usable = (
        (stored_models.c.fit_id == fits.c.id)
        & (stored_models.c.unit == unit)
        & (stored_models.c.format == FORMAT)
    )
    query = (
        select(*fits.c["model", "id", "run_id", "params"], runs.c.settings)
        .add_columns(*stored_models.c["stamp", "reason"])
        .select_from(published.join(fits).join(runs).outerjoin(stored_models, is_usable))
        .where(published.c.model.in_(models), fits.c[f"for_{unit}s"])
        .order_by(fits.c.model)
    )
    return [
        Published(model, unit, fit_id, run_id, json.loads(params), json.loads(settings), *stored)
        for model, fit_id, run_id, params, settings, *stored in connection.execute(query)
    ]
