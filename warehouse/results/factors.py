"""Store a fit's song factors, so that other processes can reuse them."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, insert, select

from warehouse.catalog import Floats, Integers
from warehouse.db.database import Database
from warehouse.schema.results import factors, published

_VALUES_PER_ROW = 1 << 22  # This is 16 MB, far below either database's limit for a value.


class Factors(NamedTuple):
    song_ids: Integers
    values: Floats  # The shape is songs × factors.


def write_factors(
    database: Database,
    model: str,
    params: Mapping[str, object],
    fitted: Factors,
    *,
    fit_id: int | None = None,
    fingerprint: str | None = None,
) -> None:
    """Store song factors under a night's `fit_id`, or under the training data's `fingerprint`.

    Any earlier factors of this model that belong to no fit are deleted.
    """
    owner = {"model": model, "params": json.dumps(params), "fit_id": fit_id}
    step = max(_VALUES_PER_ROW // fitted.values.shape[1], 1)
    with database.write() as connection:
        connection.execute(delete(factors).filter_by(model=model, fit_id=None))
        for start in range(0, len(fitted.song_ids), step):
            ids, values = (array[start : start + step] for array in fitted)
            packed = {
                "song_ids": ids.astype("<i8").tobytes(),
                "nonzero": np.packbits(values != 0).tobytes(),
                "numbers": values[values != 0].astype("<f4").tobytes(),
            }
            row = owner | packed | {"fingerprint": fingerprint, "width": values.shape[1]}
            connection.execute(insert(factors), row)


def read_factors(
    database: Database, model: str, params: Mapping[str, object], fingerprint: Callable[[], str]
) -> Factors | None:
    """Return stored factors for this model and these parameters, or None if there are none.

    Prefer those of the published fit. Otherwise use any trained on data with this fingerprint.
    """
    wanted = (factors.c.model == model) & (factors.c.params == json.dumps(params))
    with database.read() as connection:
        return _read(
            connection, wanted & factors.c.fit_id.in_(select(published.c.fit_id))
        ) or _read(connection, wanted & (factors.c.fingerprint == fingerprint()))


def _read(connection: Connection, condition: ColumnElement[bool]) -> Factors | None:
    parts = []
    for row in connection.execute(select(factors).where(condition)):
        ids = np.frombuffer(row.song_ids, "<i8")
        values = np.zeros((len(ids), row.width), np.float32)
        nonzero = np.unpackbits(np.frombuffer(row.nonzero, np.uint8), count=values.size)
        values.ravel()[nonzero.view(bool)] = np.frombuffer(row.numbers, "<f4")
        parts.append((ids, values))
    return Factors(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
