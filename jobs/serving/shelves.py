"""Make shelves: let each kind offer songs, and apply the same rules as to any list."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import Connection

from jobs.compute.threads import map_blocks
from jobs.models.base import Lists, Queries
from jobs.models.rules import Rules
from jobs.models.shelves import KINDS
from jobs.models.shelves.base import Filled, Kind, ShelfBatch, kind_named
from jobs.models.shelves.radio import Radio
from jobs.serving.asking import UnitQueries
from jobs.serving.lists import SPARE_SONGS, ListMaker
from jobs.serving.store import FittedModel
from jobs.settings.shelves import DISCOVER, Shelf
from warehouse.data.arrays import NONE, Booleans, Integers, count_by_row, empty_matrix
from warehouse.data.catalog import Catalog
from warehouse.data.feedback import Marks
from warehouse.errors import BadInputError
from warehouse.results.shelves import ShelfRow, read_shelf_songs
from warehouse.text import split_flags
from warehouse.units import Unit

_UNITS_PER_BLOCK = 1024


@dataclass(frozen=True)
class ShelfMaker:
    """Makes these shelves for playlists or listeners, from the model that they are served.

    Some kinds remember what they held. That is what `read_earlier` gives, and `earlier` takes.
    """

    maker: ListMaker
    shelves: Mapping[str, Shelf]
    unit: Unit

    @property
    def fitted(self) -> FittedModel:
        return self.maker.fitted

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """The kind of each shelf that this unit has, but for `discover`, which is its list."""
        kinds = {
            name: kind_named(shelf.kind, shelf.size or self.maker.top)
            for name, shelf in self.shelves.items()
            if shelf.enabled and name != DISCOVER
        }
        is_listener = self.unit is Unit.LISTENER
        return {name: kind for name, kind in kinds.items() if is_listener or kind.for_playlists}

    def read_earlier(self, connection: Connection, fit_id: int, ids: Integers) -> dict[str, Marks]:
        """Read what these units' shelves hold in this fit, for each kind that remembers."""
        earlier: dict[str, Marks] = {}
        for name, kind in self.kinds.items():
            if kind.remembers and kind.name not in earlier:
                earlier[kind.name] = read_shelf_songs(
                    connection, fit_id, self.unit, name, ids.tolist()
                )
        return earlier

    def rows_to_store(self, asked: UnitQueries, earlier: Mapping[str, Marks]) -> list[ShelfRow]:
        """Return all shelves of these units."""
        if not (self.kinds and self.fitted.stock and len(asked.ids)):
            return []
        rules = self._rules(asked)
        filtered = {name: self._filtered(rules, name) for name in self.kinds}

        def make(rows: slice) -> list[ShelfRow]:
            batch = self._batch(asked.queries[rows], asked.ids[rows], earlier)
            return [
                row
                for name, kind in self.kinds.items()
                for row in self._rows(
                    name, asked.ids[rows], kind.fill(batch, filtered[name][rows], SPARE_SONGS)
                )
            ]

        blocks = map_blocks(make, len(asked.ids), _UNITS_PER_BLOCK, self.maker.parallel_map)
        return [*chain.from_iterable(blocks)]

    def shelf(self, asked: UnitQueries, name: str, earlier: Mapping[str, Marks]) -> Filled:
        """Return one shelf of a single unit."""
        if name not in self.kinds:
            raise BadInputError(f"Only listeners have the shelf {name}.")
        if not self.fitted.stock:
            nothing = np.empty((1, 0), int)
            return Filled(Lists(nothing, nothing * 1.0, nothing > 0), [""], [], nothing)
        rules = self._filtered(self._rules(asked), name)
        return self.kinds[name].fill(self._batch(asked.queries, asked.ids, earlier), rules)

    def radio(self, asked: UnitQueries, seeds: Queries) -> Filled:
        """Return a radio from the seeds' songs, for a single listener."""
        assert self.fitted.stock is not None
        batch = ShelfBatch(asked.queries, self.fitted.stock, self.fitted.scorer)
        versions = self.fitted.catalog.songs.versions
        is_seed = np.isin(versions, versions[seeds.held.indices])
        rules = self._rules(asked)
        return Radio("radio", self.maker.top, seeds).fill(
            batch, replace(rules, blocked=rules.blocked | is_seed)
        )

    def _rules(self, asked: UnitQueries) -> Rules:
        rules = self.maker.rules(asked)
        return rules.barring(asked.resting) if asked.is_ignored else rules

    def _filtered(self, rules: Rules, name: str) -> Rules:
        return replace(
            rules, blocked=rules.blocked | ~passes(self.shelves[name], self.fitted.catalog)
        )

    def _batch(self, queries: Queries, ids: Integers, earlier: Mapping[str, Marks]) -> ShelfBatch:
        scorer, catalog, stock = self.fitted
        assert stock is not None
        held = {
            kind: empty_matrix(queries.cues.shape) if songs is None else songs
            for kind, marks in earlier.items()
            for songs in [marks.matrix(ids, catalog)]
        }
        files = partial(self.maker.files, self.unit, ids)
        return ShelfBatch(
            queries, stock, scorer, held, files if self.maker.rule_settings.playable else None
        )

    def _rows(self, name: str, ids: Integers, filled: Filled) -> Iterator[ShelfRow]:
        kind, own_title, place = (
            self.kinds[name],
            self.shelves[name].title,
            [*self.shelves].index(name) + 1,
        )
        if name not in KINDS:
            own_title = own_title or name.replace("_", " ").capitalize()
        lengths, reasons = count_by_row(filled.lists.songs != NONE), json.dumps(filled.reasons)
        song_ids = self.fitted.catalog.songs.ids[filled.lists.songs]
        digits = (filled.picks + ord("0")).astype(np.uint8)
        for row in np.flatnonzero(lengths).tolist():
            songs, picks = (
                song_ids[row, : lengths[row]],
                digits[row, : lengths[row]].tobytes().decode(),
            )
            title = own_title or filled.titles[row]
            yield ShelfRow(
                int(ids[row]), name, place, title, kind.size, kind.repeats, songs, reasons, picks
            )


def shelves_of_night(settings: Mapping[str, Any]) -> dict[str, Shelf]:
    """Return the shelves in a run's stored settings."""
    return {name: Shelf(**own) for name, own in settings.get("shelves", {}).items()}


def passes(shelf: Shelf, catalog: Catalog) -> Booleans:
    """Return which songs pass the shelf's filters."""
    is_passing = np.ones(len(catalog.songs), bool)
    if wanted := split_flags(*shelf.genres):
        genres = np.flatnonzero([name.strip().lower() in wanted for name in catalog.genre_names])
        is_passing &= catalog.genres[genres].sum(axis=0) > 0
    if shelf.years:
        is_passing &= (catalog.songs.years >= shelf.years[0]) & (
            catalog.songs.years <= shelf.years[1]
        )
    return is_passing
