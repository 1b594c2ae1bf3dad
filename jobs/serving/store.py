"""The store of fitted models: fit one on the data as it is now, store it, and load it again."""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Connection
from xxhash import xxh3_128_hexdigest

from jobs.models.base import ListenerModel, Model, Parameters, Scorer
from jobs.models.shelves.stock import Stock
from jobs.serving.packing import Packer, PackingError, unpack
from warehouse.data.catalog import Catalog
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError
from warehouse.results.model_cache import cached, keep_copies
from warehouse.results.stored_models import (
    Published,
    published_digests,
    read_array,
    read_column,
    write_arrays,
    write_model,
)
from warehouse.units import Unit


class FittedModel(NamedTuple):
    """A scorer, the catalogue whose numbers it uses, and what shelves need. None ever changes."""

    scorer: Scorer
    catalog: Catalog
    stock: Stock | None = None


def fit_model(database: SqlDatabase, unit: Unit, model: Parameters, sample: int) -> FittedModel:
    """Fit the model on at most `sample` playlists or listeners, as they are now."""
    from warehouse.data import snapshot  # It loads DuckDB, which a stored model does without.

    if unit is Unit.PLAYLIST:
        assert isinstance(model, Model)
        if not (catalog := snapshot.take_snapshot(database, sample=sample)).holdings.nnz:
            raise BadInputError(snapshot.describe_lack("playlists"))
        return FittedModel(model.fit(catalog), catalog, Stock.of_playlists(catalog))
    assert isinstance(model, ListenerModel)
    if not (listening := snapshot.take_full_snapshot(database, sample=sample).listening):
        raise BadInputError(snapshot.describe_lack("listeners"))
    return FittedModel(
        model.fit_listening(listening), listening.catalog, Stock.of_listeners(listening)
    )


@dataclass
class ModelWriter:
    """Stores models that were fitted on one catalogue, under one run. They share their arrays.

    Their lists reflect the changes up to `stamp`, and obey `restrictions`. If that is None, they
    have made no lists yet.
    """

    database: SqlDatabase
    run_id: int
    unit: Unit
    stamp: int
    restrictions: bytes | None = None
    _shared_layouts: Any = field(default=None, init=False)
    _written: set[str] = field(default_factory=set, init=False)

    def write(self, fit_id: int, model: Parameters, fitted: FittedModel) -> None:
        """Store the fitted model, or else the reason why it cannot be stored."""
        packer = Packer(type(model).__module__)
        try:
            scorer_layout = packer.pack(fitted.scorer)
        except (PackingError, RecursionError) as error:
            circle = "its parts refer to each other in a circle"
            self.write_reason(fit_id, circle if isinstance(error, RecursionError) else str(error))
            return
        if self._shared_layouts is None:
            # Of the matrices that a catalogue caches, a request needs only this one.
            lean = replace(fitted.catalog, timeline=None)
            vars(lean)["artists"] = fitted.catalog.artists
            self._shared_layouts = packer.pack(lean), packer.pack(fitted.stock)
        new = {digest: packer.arrays[digest] for digest in packer.arrays.keys() - self._written}
        write_arrays(self.database, self.run_id, self.unit, new)
        self._written |= new.keys()
        layout = json.dumps(["tuple", [scorer_layout, *self._shared_layouts]])
        self._write_row(fit_id, layout=layout, digest=xxh3_128_hexdigest(layout.encode()))

    def write_reason(self, fit_id: int, reason: str) -> None:
        self._write_row(fit_id, reason=reason)

    def _write_row(self, fit_id: int, **columns: str) -> None:
        state = {"stamp": self.stamp, "restrictions": self.restrictions}
        write_model(self.database, fit_id, self.unit, **state, **columns)


def load_model(
    database: SqlDatabase, connection: Connection, fit: Published, model: Parameters
) -> FittedModel | None:
    """Return the stored model, or None if it is missing, damaged or from other code."""

    def from_database(digest: str) -> bytearray:
        if xxh3_128_hexdigest(array := read_array(connection, fit, digest)) != digest:
            raise PackingError("an array is missing or damaged")
        return array

    def read(digest: str, size: int) -> Any:
        if digest not in buffers:
            buffers[digest] = cached(database, digest, size, partial(from_database, digest))
        return buffers[digest]

    buffers: dict[str, Any] = {}
    keep_copies(database, published_digests(connection))
    layout = read_column(connection, fit, "layout") or ""
    if xxh3_128_hexdigest(layout.encode()) != fit.digest:
        return None
    try:
        return FittedModel(*unpack(json.loads(layout), read, type(model).__module__))
    except PackingError:
        return None
