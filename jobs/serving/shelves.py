"""Make shelves: let each kind offer songs, and apply the same rules as to any list."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from jobs.compute.threads import in_threads
from jobs.models.base import Lists, Queries
from jobs.models.rules import Rules
from jobs.models.shelves import KINDS
from jobs.models.shelves.base import Filled, Kind, ShelfBatch, kind_named
from jobs.models.shelves.radio import Radio
from jobs.serving.asking import UnitQueries
from jobs.serving.lists import SPARE_SONGS, ListMaker
from jobs.serving.store import FittedModel
from jobs.settings.shelves import DISCOVER, Shelf
from warehouse.data.arrays import NONE, Booleans, Integers, Matrix, count_by_row, empty_matrix
from warehouse.data.catalog import Catalog
from warehouse.data.feedback import Marks
from warehouse.errors import BadInputError
from warehouse.results.shelves import ShelfRow
from warehouse.text import split_flags
from warehouse.units import Unit

_UNITS_PER_BLOCK = 1024


@dataclass(frozen=True)
class ShelfMaker:
    """Makes these shelves for playlists or listeners, from the model that they are served.

    `read_earlier` gives what a shelf, by its name, now holds for some units, by their ids.
    """

    maker: ListMaker
    shelves: Mapping[str, Shelf]
    fitted: FittedModel
    unit: Unit
    read_earlier: Callable[[str, list[int]], Marks]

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

    def rows_to_store(self, asked: UnitQueries) -> Iterator[list[ShelfRow]]:
        """Yield all shelves of these units in batches, each of which fits one short transaction."""
        if not (self.kinds and self.fitted.stock):
            return iter([])
        rules, count = self._rules(asked), len(asked.ids)
        filtered = {name: self._filtered(rules, name) for name in self.kinds}

        def make(block: tuple[slice, ShelfBatch]) -> list[ShelfRow]:
            rows, batch = block
            return [
                row
                for name, kind in self.kinds.items()
                for row in self._rows(
                    name, asked.ids[rows], kind.fill(batch, filtered[name][rows], SPARE_SONGS)
                )
            ]

        blocks = (slice(at, at + _UNITS_PER_BLOCK) for at in range(0, count, _UNITS_PER_BLOCK))
        return in_threads(
            make, ((at, self._batch(asked.queries[at], asked.ids[at])) for at in blocks)
        )

    def shelf(self, asked: UnitQueries, name: str) -> Filled:
        """Return one shelf of a single unit."""
        if name not in self.kinds:
            raise BadInputError(f"Only listeners have the shelf {name}.")
        if not self.fitted.stock:
            nothing = np.empty((1, 0), int)
            return Filled(Lists(nothing, nothing * 1.0, nothing > 0), [""], [], nothing)
        rules = self._filtered(self._rules(asked), name)
        return self.kinds[name].fill(self._batch(asked.queries, asked.ids), rules)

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
        rules = self.maker.rules(self.fitted.catalog, asked)
        return rules.barring(asked.resting) if asked.is_ignored else rules

    def _filtered(self, rules: Rules, name: str) -> Rules:
        return replace(
            rules, blocked=rules.blocked | ~passes(self.shelves[name], self.fitted.catalog)
        )

    def _batch(self, queries: Queries, ids: Integers) -> ShelfBatch:
        scorer, catalog, stock = self.fitted
        assert stock is not None
        earlier: dict[str, Matrix] = {}
        for name, kind in self.kinds.items():
            if kind.remembers and kind.name not in earlier:
                held = self.read_earlier(name, ids.tolist()).matrix(ids, catalog)
                earlier[kind.name] = empty_matrix(queries.cues.shape) if held is None else held
        files = partial(self.maker.files, catalog, self.unit, ids)
        return ShelfBatch(
            queries, stock, scorer, earlier, files if self.maker.rule_settings.playable else None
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
