"""Store a night's fitted model with its catalogue, and load both again."""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from jobs.models.base import Parameters, Scorer
from jobs.models.parts.packing import Packer, PackingError, unpack
from warehouse.catalog import Catalog
from warehouse.db.database import Database
from warehouse.results.model_cache import cached, drop_copies
from warehouse.results.publishing import published_runs
from warehouse.results.runs import Run
from warehouse.results.stored_models import Published, read_array, read_layout, write_model


@dataclass
class ModelStore:
    """Stores the models that one run fits for playlists, or for listeners."""

    run: Run
    unit: str
    catalog: Catalog
    stamp: int  # That of the last change which the catalogue includes.
    _catalog_layout: Any = field(default=None, init=False)

    def add(self, fit_id: int, model: Parameters, scorer: Scorer, obstacle: str | None) -> None:
        """Store the model, or else the reason why it cannot be. `obstacle` is a known one."""
        packer, target = Packer(type(model).__module__), (self.run.database, self.run.id, self.unit)
        write = partial(write_model, *target, fit_id=fit_id, stamp=self.stamp)
        try:
            if obstacle:
                raise PackingError(obstacle)
            layout = packer.pack(scorer)
        except (PackingError, RecursionError) as error:
            is_cycle = isinstance(error, RecursionError)
            write(
                {}, reason="its parts refer to each other in a circle" if is_cycle else str(error)
            )
            return
        if self._catalog_layout is None:
            # Of the matrices that a catalogue caches, a request needs only this one.
            lean = replace(self.catalog)
            vars(lean)["artists"] = self.catalog.artists
            self._catalog_layout = packer.pack(lean)
        write(packer.arrays, layout=json.dumps(["tuple", [layout, self._catalog_layout]]))


def load_model(
    database: Database, connection: Connection, fit: Published, model: Parameters
) -> tuple[Scorer, Catalog] | None:
    """Return the stored scorer and its catalogue, or None if this code cannot use them."""

    def read(digest: str, size: int) -> Any:
        if digest not in buffers:
            from_database = partial(read_array, connection, fit, digest)
            buffers[digest] = cached(database, fit.run_id, digest, size, from_database)
        if len(buffers[digest]) != size:
            raise PackingError("an array is missing")
        return buffers[digest]

    buffers: dict[str, Any] = {}
    drop_copies(database, but=published_runs(connection))
    if fit.stamp is None or (layout := read_layout(connection, fit)) is None:
        return None
    try:
        scorer, catalog = unpack(json.loads(layout), read, type(model).__module__)
    except PackingError:
        return None
    return scorer, catalog
