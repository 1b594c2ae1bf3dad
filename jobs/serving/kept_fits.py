"""Keep a fitted model in memory, in step with the database's blocks and erasures."""

from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

import numpy as np

from jobs.config.settings import RuleSettings
from jobs.models.base import Queries, Scorer
from jobs.models.rules import Rules
from warehouse.blocking import BlocksInForce, read_blocks
from warehouse.catalog import Catalog, Integers
from warehouse.db.database import Database
from warehouse.results.changes import Version, read_version

Fitted = tuple[Scorer, Catalog, Queries]  # The queries are those of its playlists or listeners.


class Fit(NamedTuple):
    """A fitted model, with all that a request needs besides. It never changes."""

    scorer: Scorer
    catalog: Catalog
    rules: Rules
    version: Version
    stored: Queries  # A query for each playlist or listener of the catalogue.
    playlist_order: Integers  # What `numbers_of` would otherwise work out at every request.
    song_order: Integers


class KeptFit:
    """Holds one `Fit`, and replaces it when it is out of date. Threads may share it."""

    def __init__(
        self,
        database: Database,
        fit: Callable[[], Fitted],
        rules: RuleSettings,
        *,
        for_playlists: bool,
    ) -> None:
        self._database, self._fit, self._rules = database, fit, rules
        self._for_playlists = for_playlists
        self._lock = Lock()
        self._kept: Fit | None = None

    @property
    def is_fitted(self) -> bool:
        return self._kept is not None

    def at(self, version: Version) -> Fit:
        """Return a fit that follows the blocks and erasures of this version, or of a later one."""
        if (kept := self._kept) is None or kept.version != version:
            return self.update()
        return kept

    def update(self, *, refit: bool = False) -> Fit:
        """Read the blocks again. Fit the model anew if asked to, or if data has been erased."""
        with self._lock:
            # This is read before the catalogue, so a change during the fit is noticed next time.
            with self._database.read() as connection:
                version, blocks = read_version(connection), read_blocks(connection)
            kept = self._kept
            if refit or kept is None or kept.version.last_erasure != version.last_erasure:
                scorer, catalog, stored = self._fit()
                rules = self._rules_of(catalog, blocks)
                orders = np.argsort(catalog.playlists.ids), np.argsort(catalog.songs.ids)
                kept = Fit(scorer, catalog, rules, version, stored, *orders)
            elif kept.version != version:
                kept = kept._replace(rules=self._rules_of(kept.catalog, blocks), version=version)
            self._kept = kept
            return kept

    def _rules_of(self, catalog: Catalog, blocks: BlocksInForce) -> Rules:
        catalog = blocks.applied_to(catalog)
        if not self._for_playlists:
            catalog = replace(catalog, blocks=catalog.blocks.everywhere())
        return Rules.of(catalog, **self._rules.model_dump())
