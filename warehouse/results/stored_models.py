"""Store the nights' fitted models, each as a layout and the arrays that it names."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from warehouse.db.database import SqlDatabase, driver, fetch_all, is_sqlite
from warehouse.schema.experiments import arms, experiments
from warehouse.schema.operations import stored_arrays, stored_models
from warehouse.schema.results import fits, published
from warehouse.units import Unit

# Raise this with every change to how a model is packed, or to what its stored arrays mean.
FORMAT = "4"
_BYTES_PER_PART = 1 << 24  # This is far below either database's limit for a value.
# Every request reads this. With the time, a run is told from one that a restored backup replaced.
_PUBLISHED = f"""
    SELECT p.model, u.unit, CASE u.unit WHEN 'playlist' THEN p.served ELSE p.serves_listeners END,
           f.id, f.run_id, r.started_at, f.params, r.settings, m.stamp, m.digest, m.reason
    FROM published p
    JOIN fits f ON f.id = p.fit_id
    JOIN runs r ON r.id = f.run_id
    JOIN (SELECT 'playlist' AS unit UNION ALL SELECT 'listener') u
        ON CASE u.unit WHEN 'playlist' THEN f.for_playlists ELSE f.for_listeners END
    LEFT JOIN stored_models m ON m.fit_id = f.id AND m.unit = u.unit AND m.format = '{FORMAT}'
    ORDER BY u.unit DESC, p.model
"""


class Published(NamedTuple):
    """A model's published fit for playlists or for listeners.

    is_default  Whether it is the one served, outside any A/B test.
    stamp       The position in the log of changes up to which its lists are current.
    digest      A hash of the stored model. It is None if there is none that this Segue can read.
    reason      Why the night could not store the model, if it could not.
    """

    model: str
    unit: Unit
    is_default: bool
    fit_id: int
    run_id: int
    started_at: object
    params_json: str
    settings_json: str
    stamp: int | None
    digest: str | None
    reason: str | None

    @property
    def params(self) -> dict[str, Any]:
        return dict(json.loads(self.params_json))

    @property
    def settings(self) -> dict[str, Any]:
        """The settings of its night, by section."""
        return dict(json.loads(self.settings_json))

    @property
    def sample(self) -> int:
        """The most units that its night fitted a model on, or 0 if it had no limit."""
        return int(self.settings["run"].get("sample", 0))


def published_fits(connection: Connection) -> list[Published]:
    rows = fetch_all(connection, _PUBLISHED)
    return [Published(model, Unit(unit), *rest) for model, unit, *rest in rows]


def default_fit_id(fits: Iterable[Published], unit: Unit) -> int:
    """Return the id of the fit that is served outside any A/B test, or 0, which no fit has."""
    return next((fit.fit_id for fit in fits if fit.unit == unit and fit.is_default), 0)


def needs_files(fits: Iterable[Published]) -> bool:
    """Return whether the night of any of these fits kept lists to the songs that have a file."""
    return any(fit.settings.get("rules", {}).get("playable") for fit in fits)


def served_fits(connection: Connection) -> list[Published]:
    """Return the fits that someone is served: the default ones, and those of running A/B tests."""
    running = select(experiments.c.unit, arms.c.model).join(arms)
    armed = {*map(tuple, connection.execute(running.where(experiments.c.stopped_at.is_(None))))}
    return [f for f in published_fits(connection) if f.is_default or (f.unit, f.model) in armed]


def write_arrays(
    database: SqlDatabase, run_id: int, unit: Unit, arrays: Mapping[str, memoryview]
) -> None:
    """Store arrays under their digests, in place of any that the run has under the same ones."""
    marks = "?, ?, ?, ?, ?" if database.is_sqlite else "%s, %s, %s, %s, %b"
    statement = f"""
        INSERT INTO stored_arrays VALUES ({marks})
        ON CONFLICT (run_id, unit, digest, part) DO UPDATE SET bytes = excluded.bytes
    """
    parts = [
        (run_id, unit, digest, part, array[start : start + _BYTES_PER_PART])
        for digest, array in arrays.items()
        for part, start in enumerate(range(0, len(array), _BYTES_PER_PART))
    ]
    while parts:  # Each transaction is short, so that other writers need not wait.
        with database.write_unseen() as connection:
            written = 0
            while parts and written < _BYTES_PER_PART:
                row = parts.pop()
                driver(connection).execute(statement, row)
                written += len(row[-1])


def write_model(database: SqlDatabase, fit_id: int, unit: Unit, **columns: object) -> None:
    """Store a fit's row of `stored_models`, in place of any that it has."""
    key = {"fit_id": fit_id, "unit": unit}
    with database.write_unseen() as connection:
        connection.execute(delete(stored_models).filter_by(**key))
        connection.execute(insert(stored_models).values(**key, format=FORMAT, **columns))


def read_column(connection: Connection, fit: Published, column: str) -> Any:
    """Read the `layout` or the `restrictions` of a stored model."""
    query = select(stored_models.c[column]).filter_by(fit_id=fit.fit_id, unit=fit.unit)
    return connection.scalar(query)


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


def published_digests(connection: Connection) -> set[str]:
    """Return the digests of the arrays that the published models are made of."""
    shown = select(fits.c.run_id).join(published)
    query = select(stored_arrays.c.digest).where(stored_arrays.c.run_id.in_(shown))
    return set(connection.scalars(query))


def advance(connection: Connection, fit: Published, stamp: int, restrictions: bytes) -> None:
    """Record that the fit's lists reflect all changes up to this stamp, and these restrictions."""
    ours = update(stored_models).filter_by(fit_id=fit.fit_id, unit=fit.unit)
    connection.execute(ours.values(stamp=stamp, restrictions=restrictions))


def prune_models(connection: Connection) -> None:
    """Delete the models whose lists are pruned, and the arrays of runs that have no model left."""
    pruned = select(fits.c.id).where(~fits.c.has_lists)
    connection.execute(delete(stored_models).where(stored_models.c.fit_id.in_(pruned)))
    kept = select(fits.c.run_id).join(stored_models)
    connection.execute(delete(stored_arrays).where(stored_arrays.c.run_id.not_in(kept)))


def drop_models(connection: Connection, unit: Unit | None) -> None:
    """Delete every stored model for this unit, or for both."""
    for table in (stored_models, stored_arrays):
        connection.execute(delete(table).filter_by(unit=unit) if unit else delete(table))
